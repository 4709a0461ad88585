"""Redundant columns, such as a code and its label. Their association is never a finding."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toeboard_stats.factor import Factor, cross, sampled

MOST_LEVELS = 500
# Short of 1, to allow for slips in typing.
FIXED_LAMBDA = 0.99
# A feature that predicts a target this well is more likely a record of it than a cause.
RESTATEMENT_LAMBDA = 0.94
FEWEST_ERRORS = 30
FEWEST_CASES_PER_LEVEL = 5


def determines(
    table: Any,
    least_lambda: float,
    *,
    fewest_errors: int = 1,
    leave_one_out: bool = False,
    is_ordered: bool = False,
) -> bool:
    """Whether the row of a cross-table predicts its column, by Goodman and Kruskal's lambda.

    Lambda is the share of the errors in guessing the column that knowing the row removes. A nearly
    constant column is predicted by chance, so there must be `fewest_errors` to remove.
    `leave_one_out` keeps a variable with many levels from predicting by memory, and `is_ordered`
    then says that its rows are in order. Without those two, the table may be sparse.
    """
    if not (rows := table.sum()):
        return False
    blind_errors = rows - table.sum(axis=0).max()
    errors = rows - table.max(axis=1).sum()
    if leave_one_out:
        errors += _held_out_errors(table[table.any(axis=1)], is_ordered)
    return bool(blind_errors >= fewest_errors and errors <= (1 - least_lambda) * blind_errors)


def _held_out_errors(table: NDArray[Any], is_ordered: bool) -> int:
    """The further errors when each case is predicted without itself."""
    guesses, classes = table.argmax(axis=1), table.sum(axis=0)
    # A case that is alone at its level can only be given the commonest class.
    errors = int(((table.max(axis=1) == 1) & (guesses != classes.argmax())).sum())
    if not is_ordered:
        return errors
    # In order, it can take its neighbours' class instead; each needless switch is then an error.
    switches = np.count_nonzero(np.diff(guesses)) - (len(np.unique(guesses)) - 1)
    return min(errors, int(switches + (classes == 1).sum()))


@dataclass(frozen=True)
class Redundancy:
    fixes: frozenset[tuple[str, str]] = frozenset()
    """Pairs in which the first column's answer determines the second's."""
    repeats: dict[str, str] = field(default_factory=dict)
    """Each column that repeats another, and the more readable one that stands for both."""

    def dependent_pairs(self) -> set[frozenset[str]]:
        """Pairs where one column fixes the other, or a third fixes both."""
        families: dict[str, set[str]] = {}
        for source, fixed in self.fixes:
            families.setdefault(source, {source}).add(fixed)
        return {frozenset(p) for family in families.values() for p in combinations(family, 2)}


def find_redundancy(fields: Sequence[Factor], prefer: Collection[str] = ()) -> Redundancy:
    """A column in `prefer` stands for its repeats, however it reads."""
    sample = sampled([each for each in fields if len(each.levels) <= MOST_LEVELS])
    fixes: set[tuple[str, str]] = set()
    repeats: dict[str, str] = {}
    sample.sort(key=lambda each: (each.name in prefer, _readability(each)), reverse=True)
    for first, second in combinations(sample, 2):
        counts = cross(first, second)
        # A label is often blank where its code is 0, so a blank is tried as a level too.
        views = [(_fixes(view), _fixes(view.T)) for view in (counts, counts[1:, 1:])]
        if any(forward for forward, _ in views):
            fixes.add((first.name, second.name))
        if any(backward for _, backward in views):
            fixes.add((second.name, first.name))
        if all(views[0]) and first.name not in repeats:
            repeats.setdefault(second.name, first.name)
    return Redundancy(frozenset(fixes), repeats)


def _fixes(table: NDArray[np.intp]) -> bool:
    has_enough = table.sum() >= FEWEST_CASES_PER_LEVEL * np.count_nonzero(table.any(axis=1))
    return bool(has_enough) and determines(table, FIXED_LAMBDA, fewest_errors=FEWEST_ERRORS)


def _readability(column: Factor) -> tuple[float, int]:
    """Words before codes; then the column that leaves a blank where the other writes 0."""
    letters = [sum(map(str.isalpha, label)) for label in column.labels]
    return sum(letters) / max(len(letters), 1), -int(column.counts.sum())
