"""A categorical column: its levels, and each row's position among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Mask, Rows
from toeboard_stats.contingency import by_group, tally

LevelCodes = NDArray[np.signedinteger[Any]]
"""Of any width, since a large table is far smaller in narrow integers."""
MISSING = -1
SAMPLE_CASES = 20_000
THE_REST = "(the rest)"


@dataclass(frozen=True, eq=False)
class Factor:
    name: str
    levels: tuple[str, ...]
    """As the file spells them."""
    labels: tuple[str, ...]
    codes: LevelCodes
    """Each row's position in `levels`, or `MISSING`."""
    is_ordered: bool = False

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    @property
    def rows(self) -> list[Rows]:
        """The rows at each level."""
        return by_group(np.arange(len(self.codes)), self.codes + 1, len(self.levels) + 1)[1:]

    def where(self, rows: Mask) -> Self:
        """The other rows become missing answers."""
        return replace(self, codes=np.where(rows, self.codes, MISSING))

    def fill_missing(self, label: str) -> Self:
        """Missing answers become a last level of their own."""
        codes = np.where(self.codes == MISSING, len(self.levels), self.codes)
        levels, labels = (*self.levels, label), (*self.labels, label)
        return replace(self, levels=levels, labels=labels, codes=codes, is_ordered=False)

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, codes=self.codes[rows])

    def regroup(self, groups: Sequence[int] | NDArray[Any], names: Sequence[str]) -> Self:
        """Level i becomes `names[groups[i]]`, or a missing answer where that is `MISSING`."""
        codes = np.append(groups, MISSING).astype(np.int32)[self.codes]
        return replace(self, levels=tuple(names), labels=tuple(names), codes=codes)

    def keep(self, wanted: NDArray[np.bool_]) -> Self:
        """Answers at any other level become missing."""
        kept = np.flatnonzero(wanted)
        groups = np.where(wanted, np.cumsum(wanted) - 1, MISSING)
        narrowed = self.regroup(groups, [self.levels[level] for level in kept])
        return replace(narrowed, labels=tuple(self.labels[level] for level in kept))

    def pool(self, most: int, fewest: int = 1) -> Self:
        """At most this many levels: the commonest, then the rest. None has under `fewest` cases."""
        sizes = self.counts
        if np.count_nonzero(sizes) <= most and (sizes[sizes > 0] >= fewest).all():
            return self.keep(sizes > 0)
        nameable = np.where(np.array(self.labels) == THE_REST, 0, sizes)
        order = np.argsort(-nameable, kind="stable")
        named = min(most - 1, int(np.count_nonzero(nameable >= fewest)))
        if named and sizes[order[named:]].sum() < fewest:
            named -= 1
        kept = np.sort(order[:named])
        groups = np.full(len(self.levels), named)
        groups[kept] = np.arange(named)
        pooled = self.regroup(groups, [*(self.labels[level] for level in kept), THE_REST])
        return replace(pooled, is_ordered=False)


def factor_from(name: str, answers: pd.Categorical) -> Factor:
    levels = tuple(map(str, answers.categories))
    return Factor(name, levels, levels, np.asarray(answers.codes, np.int32))


def sampled(fields: Sequence[Factor]) -> list[Factor]:
    """Few enough cases to cross every pair of fields quickly."""
    cases = len(fields[0].codes) if fields else 0
    rows = np.random.default_rng(0).choice(cases, min(cases, SAMPLE_CASES), replace=False)
    return [each.take(rows) for each in fields]


def cross(first: Factor, second: Factor) -> NDArray[np.intp]:
    """Cases at each pair of levels. The first row and column count the missing answers."""
    shape = len(first.levels) + 1, len(second.levels) + 1
    return tally(first.codes + 1, second.codes + 1, shape).astype(np.intp)
