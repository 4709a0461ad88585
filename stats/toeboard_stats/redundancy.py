"""Columns that restate one another, such as a code and its label. They are never a finding."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from toeboard_stats.factor import Factor, cross, sampled

MOST_LEVELS = 500
# A column is fixed by another when that removes this share of the errors in guessing it
# (Goodman and Kruskal's lambda). The slack allows for slips in typing.
FIXED_LAMBDA = 0.99
FEWEST_ERRORS = 30
FEWEST_CASES_PER_LEVEL = 5


@dataclass(frozen=True)
class Ties:
    fixes: frozenset[tuple[str, str]] = frozenset()
    """Pairs in which the first column's answer settles the second's."""
    twins: dict[str, str] = field(default_factory=dict)
    """Each column that repeats another, and the more readable one that stands for both."""

    def tied_pairs(self) -> set[frozenset[str]]:
        """Pairs where one column fixes the other, or a third fixes both."""
        families: dict[str, set[str]] = {}
        for source, fixed in self.fixes:
            families.setdefault(source, {source}).add(fixed)
        return {frozenset(p) for family in families.values() for p in combinations(family, 2)}


def find_ties(fields: Sequence[Factor], prefer: Collection[str] = ()) -> Ties:
    """A column in `prefer` stands for its twins, however it reads."""
    sample = sampled([each for each in fields if len(each.levels) <= MOST_LEVELS])
    fixes: set[tuple[str, str]] = set()
    twins: dict[str, str] = {}
    sample.sort(key=lambda each: (each.name in prefer, _readability(each)), reverse=True)
    for first, second in combinations(sample, 2):
        counts = cross(first, second)
        # A label is often blank where its code is 0, so a blank is tried as a level too.
        views = [(_settles(view), _settles(view.T)) for view in (counts, counts[1:, 1:])]
        if any(forward for forward, _ in views):
            fixes.add((first.name, second.name))
        if any(backward for _, backward in views):
            fixes.add((second.name, first.name))
        if all(views[0]) and first.name not in twins:
            twins.setdefault(second.name, first.name)
    return Ties(frozenset(fixes), twins)


def _settles(counts: NDArray[np.intp]) -> bool:
    """Whether the row of a cross-table tells its column."""
    cases = counts.sum()
    if not cases or cases < FEWEST_CASES_PER_LEVEL * np.count_nonzero(counts.any(axis=1)):
        return False
    blind_errors = cases - counts.sum(axis=0).max()
    errors = cases - counts.max(axis=1).sum()
    return bool(blind_errors >= FEWEST_ERRORS and errors <= (1 - FIXED_LAMBDA) * blind_errors)


def _readability(column: Factor) -> tuple[float, int]:
    """Words before codes; then the column that leaves a blank where the other writes 0."""
    letters = [sum(map(str.isalpha, label)) for label in column.labels]
    return sum(letters) / max(len(letters), 1), -int(column.counts.sum())
