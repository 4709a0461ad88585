"""Scale scores and outcomes by site or group, with small groups pooled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.association import Estimate, by_group, design_effect, share_among
from toeboard_analysis.privacy import SMALLEST_GROUP, withheld, withheld_answers
from toeboard_analysis.survey.bands import Bands, Positions
from toeboard_analysis.survey.splits import target_splits
from toeboard_core.parsing import Floats
from toeboard_core.variable import Variable

Rows = NDArray[np.intp]

POOL = "Other groups, together"
_NOT_GIVEN = "Not given"


@dataclass(frozen=True, eq=False)
class Grouping:
    """Every row is in one group. The last, which may be empty, pools those too small to show."""

    title: str
    labels: Sequence[str]
    positions: Positions

    @classmethod
    def of(cls, title: str, groups: pd.Categorical) -> Self:
        codes = np.where(groups.codes < 0, len(groups.categories), groups.codes)
        return cls._pooled(title, [*map(str, groups.categories), _NOT_GIVEN], codes)

    @classmethod
    def of_bands(cls, bands: Bands) -> Self:
        return cls._pooled(bands.variable.wording, [*bands.labels, _NOT_GIVEN], bands.positions)

    @classmethod
    def _pooled(cls, title: str, labels: list[str], positions: Positions) -> Self:
        whole = cls(title, [*labels, POOL], positions.astype(np.intp))
        return whole.among(np.ones(len(positions), dtype=bool))

    def among(self, answered: NDArray[np.bool_]) -> Self:
        """Pooled further, so that no group is small among these rows either."""
        sizes = np.bincount(self.positions[answered], minlength=len(self.labels))
        return self.without((sizes == 0) | withheld(sizes))

    def rows(self, among: NDArray[np.bool_]) -> list[Rows]:
        """Each group's places among these rows."""
        return by_group(np.arange(among.sum()), self.positions[among], len(self.labels))

    def without(self, hidden: NDArray[np.bool_]) -> Self:
        """With these groups in the pool."""
        kept = ~hidden
        kept[-1] = False
        places = np.where(kept, kept.cumsum() - 1, kept.sum())
        labels = [label for label, keep in zip(self.labels, kept, strict=True) if keep]
        return type(self)(self.title, [*labels, POOL], places[self.positions])


@dataclass(frozen=True)
class GroupScore:
    group: str
    rows: int
    estimate: Estimate


@dataclass(frozen=True)
class Breakdown:
    """The mean of a number, or the share of a categorical target that has its `outcome`."""

    variable: Variable
    outcome: str | None
    everyone: GroupScore
    groups: Sequence[GroupScore]


def break_down(
    bands: Bands, values: Floats, units: Rows, grouping: Grouping | None
) -> Breakdown | None:
    """None where even the figure for everyone would describe a small group."""
    variable, answered = bands.variable, ~np.isnan(values)
    if not bands.can_be_shown or (variable.is_categorical and len(bands.members) < 2):
        return None
    numbers, units, outcome = values[answered], units[answered], None
    if variable.is_categorical:
        splits = target_splits(bands)
        numbers = splits.inside[bands.positions[answered], 0].astype(np.float64)
        outcome = splits.labels[0][0]
    everyone = _score(variable, "Everyone", numbers, units)
    if grouping is None:
        return Breakdown(variable, outcome, everyone, [])
    grouping = grouping.among(answered)
    grouping = grouping.without(withheld_answers([numbers[r] for r in grouping.rows(answered)]))
    groups = [
        _score(variable, label, numbers[rows], units[rows])
        for label, rows in zip(grouping.labels, grouping.rows(answered), strict=True)
        if len(rows) >= SMALLEST_GROUP
    ]
    return Breakdown(variable, outcome, everyone, groups if len(groups) > 1 else [])


def _score(variable: Variable, group: str, numbers: Floats, units: Rows) -> GroupScore:
    rows = len(numbers)
    if variable.is_categorical:
        return GroupScore(group, rows, share_among(numbers, units))
    error = math.sqrt(numbers.var(ddof=1) * design_effect(numbers, units) / rows)
    estimate = Estimate.student(float(numbers.mean()), error, rows - 1)
    return GroupScore(group, rows, estimate.within(*variable.bounds or (-math.inf, math.inf)))
