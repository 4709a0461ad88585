"""What sets each latent class apart (paper 003, Tables 6 and 7)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.logs.factors import is_vague
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_stats.factor import Factor, cross

MARKS, NAMING_MARKS = 5, 2
SMALLEST_MARK_RATIO = 1.2


@dataclass(frozen=True)
class Mark:
    """A level that is commoner in a class than in the whole log."""

    column: str
    label: str
    in_class: int
    in_log: int
    answered_in_class: int

    @property
    def probability(self) -> float:
        """Of the class's cases that answer the column, the share at this level."""
        return self.in_class / self.answered_in_class

    @property
    def captured(self) -> float:
        """Of the log's cases at this level, the share in this class."""
        return self.in_class / self.in_log


@dataclass(frozen=True)
class Profile:
    number: int
    cases: int
    share: float
    marks: Sequence[Mark]

    @property
    def name(self) -> str:
        return _in_words(self.marks[:NAMING_MARKS])

    @property
    def words(self) -> str:
        return _in_words(self.marks)


def _in_words(marks: Sequence[Mark]) -> str:
    labels: dict[str, list[str]] = {}
    for mark in marks:
        labels.setdefault(mark.column, []).append(f"“{mark.label}”")
    parts = [f"{column} {' or '.join(each)}" for column, each in labels.items()]
    return "; ".join(parts) or "much like the log as a whole"


def profile_classes(fields: Sequence[Factor], classes: Factor) -> list[Profile]:
    """A level ranks by its part in the class's divergence from the whole log."""
    ranked: list[list[tuple[float, Mark]]] = [[] for _ in classes.levels]
    for column in fields:
        counts = cross(classes, column)[1:, 1:]
        in_log, answered = counts.sum(axis=0), counts.sum(axis=1)
        for place, level in np.argwhere(counts >= SMALLEST_GROUP):
            numbers = int(counts[place, level]), int(in_log[level]), int(answered[place])
            mark = Mark(column.name, column.labels[level], *numbers)
            ratio = mark.probability * in_log.sum() / mark.in_log
            if ratio >= SMALLEST_MARK_RATIO and not is_vague(mark.label):
                ranked[place].append((mark.in_class * np.log(ratio), mark))
    return [
        Profile(
            number=place + 1,
            cases=int(cases),
            share=float(cases / classes.counts.sum()),
            marks=[mark for _, mark in sorted(marks, key=lambda pair: -pair[0])[:MARKS]],
        )
        for place, (cases, marks) in enumerate(zip(classes.counts, ranked, strict=True))
        if cases >= SMALLEST_GROUP
    ]
