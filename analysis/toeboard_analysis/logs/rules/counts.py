"""Respondents' counts of what they saw, and paper 002's cleaning of them by z-score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.logs.factors import find_name
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.codebook import Variable
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_validation.dataset import Dataset

MOST_CASES = 10_000_000


@dataclass(frozen=True)
class Cleaning:
    z_limit: float
    cases_before: int
    removed: dict[str, int]
    """The cases removed from each column that lost any."""
    counts_removed: int
    respondents_affected: int

    @property
    def cases_removed(self) -> int:
        return sum(self.removed.values())

    @property
    def can_be_itemised(self) -> bool:
        """Otherwise a column's removed cases could be read as one respondent's answer."""
        return self.respondents_affected >= SMALLEST_GROUP

    @property
    def summary(self) -> str:
        people = self.respondents_affected if self.can_be_itemised else f"under {SMALLEST_GROUP}"
        return (
            f"Cleaning at z above {self.z_limit:g} removed {self.cases_removed:,} of "
            f"{self.cases_before:,} cases ({self.cases_removed / max(self.cases_before, 1):.1%}), "
            f"from {people} respondents. "
            "High counts may be the worst sites and not mistakes: compare a run without it."
        )


def count_columns(wanted: Sequence[str], variables: Sequence[Variable]) -> list[Variable]:
    names = [variable.name for variable in variables]
    chosen: set[str] = set()
    for name in wanted:
        stem = spelling_key(name.removesuffix("*"))
        matches = [each for each in names if spelling_key(each).startswith(stem)]
        chosen.update(matches if name.endswith("*") and matches else [find_name(name, names)])
    return [variable for variable in variables if variable.name in chosen]


def read_counts(dataset: Dataset, variables: Sequence[Variable]) -> NDArray[np.int64]:
    """A row per respondent and a column per variable. An empty cell is no case."""
    columns = []
    for variable in variables:
        given = numbers = dataset.values[variable.name]
        if variable.is_categorical:
            numbers = pd.to_numeric(given.map(dict(enumerate(variable.levels))), errors="coerce")
        if (given.notna() & ~((numbers >= 0) & (numbers % 1 == 0))).any():
            raise DataError(f'"{variable.name}" must hold counts: whole numbers, 0 or more.')
        columns.append(numbers.fillna(0))
    counts = np.column_stack(columns)
    if counts.sum() > MOST_CASES:
        raise DataError(f"The counts add up to more than {MOST_CASES:,} cases, which is the limit.")
    return counts.astype(np.int64)


def clean(
    counts: NDArray[np.int64], names: Sequence[str], z_limit: float
) -> tuple[NDArray[np.int64], Cleaning]:
    """Drops each count that lies more than `z_limit` standard deviations from its column's mean."""
    outlying = np.abs(counts - counts.mean(axis=0)) > z_limit * counts.std(axis=0)
    removed = counts * outlying
    cleaning = Cleaning(
        z_limit=z_limit,
        cases_before=int(counts.sum()),
        removed={name: int(n) for name, n in zip(names, removed.sum(axis=0), strict=True) if n},
        counts_removed=int(np.count_nonzero(removed)),
        respondents_affected=int(removed.any(axis=1).sum()),
    )
    return counts - removed, cleaning
