"""A variable's answers in a few bands, none of which is a small group.

Every part of the report uses the same bands, so no two of its tables differ by a few people.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.suppression import SMALLEST_GROUP, withheld
from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Variable
from toeboard_core.languages import mentions
from toeboard_stats.binning import bin_codes, quantile_edges
from toeboard_stats.factor import MISSING, Factor

MOST_BANDS = 30
_MOST_BINS = 8
_ROWS_PER_BIN = 10
# Feet and inches are no range.
_RANGE = re.compile(r"(?P<low>\d+)(?:[^\d.,'’′]{1,5}(?P<high>\d+))?(?P<unit>\D*)")


@dataclass(frozen=True, eq=False)
class Bands:
    variable: Variable
    values: Floats
    cells: Factor
    """Each row's level, or bin of a number, before any pooling."""
    members: Sequence[Sequence[int]]
    """The cells that make up each band. A cell that nobody chose is in none."""
    bins: Sequence[tuple[float, float]] = ()
    """For a number, the least and greatest value in each cell."""

    @property
    def is_ordered(self) -> bool:
        return self.variable.kind != "nominal"

    @cached_property
    def answered(self) -> Mask:
        return self.cells.codes > MISSING

    @cached_property
    def pooling(self) -> Floats:
        """Bands by cells: 1 where the band holds the cell."""
        matrix = np.zeros((len(self.members), len(self.cells.counts)))
        for band, cells in enumerate(self.members):
            matrix[band, list(cells)] = 1
        return matrix

    @cached_property
    def sizes(self) -> Floats:
        return self.pooling @ self.cells.counts

    @property
    def ranks(self) -> Floats:
        """Each band's middle rank, from 0 to 1."""
        middles: Floats = (self.sizes.cumsum() - self.sizes / 2) / self.sizes.sum()
        return middles

    @cached_property
    def factor(self) -> Factor:
        """Each row's band."""
        band_of = np.full(len(self.cells.counts) + 1, MISSING, self.cells.codes.dtype)
        for band, cells in enumerate(self.members):
            band_of[list(cells)] = band
        labels = tuple(self.labels)
        codes = band_of[self.cells.codes]
        return Factor(self.variable.wording, labels, labels, codes, self.is_ordered)

    @cached_property
    def labels(self) -> list[str]:
        return [self.describe(band, band) for band in range(len(self.members))]

    @cached_property
    def can_be_shown(self) -> bool:
        return bool(self.members) and bool(self.sizes.min() >= SMALLEST_GROUP)

    def describe(self, first: int, last: int) -> str:
        """The answers from one band to another, in words."""
        cells = [cell for band in self.members[first : last + 1] for cell in band]
        if self.bins:
            return self._describe_bins(cells[0], cells[-1])
        names = [self.variable.labels[cell] for cell in cells]
        if len(names) == 1:
            return names[0]
        if not self.is_ordered:
            return self._describe_pool(cells)
        is_open = "+" in names[-1] or mentions(names[-1], "bands.above")
        start, end = _RANGE.fullmatch(names[0]), _RANGE.fullmatch(names[-1])
        if start and is_open and start["unit"] in names[-1] and not _is_bound(start["unit"]):
            return f"{start['low']}{start['unit']} or more"
        if start and end and end["high"] and start["unit"] == end["unit"] and _rises(start, end):
            return f"{start['low']} to {end['high']}{end['unit']}"
        ends = [name if name.isdigit() else f"“{name}”" for name in (names[0], names[-1])]
        return (" or " if len(names) == 2 else " to ").join(ends)

    def _describe_pool(self, cells: Sequence[int]) -> str:
        """An answer that makes up most of the pool is named, unless it is itself a small group."""
        counts = self.cells.counts[list(cells)]
        if counts.max() < max(SMALLEST_GROUP, counts.sum() / 2):
            return "all other answers"
        return f"{self.variable.labels[cells[int(counts.argmax())]]} or a rarer answer"

    def _describe_bins(self, first: int, last: int) -> str:
        # The outer ends are left open: the greatest value is one person's answer.
        least, greatest = self.bins[first][0], self.bins[last][1]
        if least == greatest:
            return _edge(least)
        if last == len(self.bins) - 1:
            return f"{_edge(least)} or more" if first else "any value"
        below = f"under {_edge(self.bins[last + 1][0])}"
        return f"{_edge(least)} to {below}" if first else below


def band(variable: Variable, values: Floats) -> Bands:
    """If too few differ from the rest to make two bands, none is pooled and none can be shown."""
    missing = np.isnan(values)
    bins = () if variable.is_categorical else _bins(values[~missing])
    width = len(variable.levels) if variable.is_categorical else len(bins)
    places = bin_codes(values, np.array([least for least, _ in bins[1:]])) if bins else values
    codes = np.where(missing, MISSING, places).astype(np.min_scalar_type(-width - 2))
    names = tuple(map(str, range(width)))
    cells = Factor(variable.name, names, names, codes)
    counts = cells.counts
    members = _pool_rare(counts) if variable.kind == "nominal" else _join_neighbours(counts)
    if len(members) < 2:
        members = [[int(cell)] for cell in np.flatnonzero(counts)]
    return Bands(variable, values, cells, members, bins)


def _bins(values: Floats) -> tuple[tuple[float, float], ...]:
    """A bin for each value if they are few; else an even number, so one cut is near the median."""
    if not len(values):
        return ()
    distinct = np.unique(values)
    edges = quantile_edges(distinct, _MOST_BINS**2)  # Every gap, if they are few.
    if len(edges) >= _MOST_BINS:
        count = int(np.clip(len(values) // (2 * _ROWS_PER_BIN) * 2, 2, _MOST_BINS))
        edges = quantile_edges(values, count)
    bins = np.split(distinct, np.searchsorted(distinct, edges))
    return tuple((float(each[0]), float(each[-1])) for each in bins)


def _pool_rare(counts: NDArray[np.intp]) -> list[list[int]]:
    pooled = withheld(counts)
    if (~pooled & (counts > 0)).sum() > MOST_BANDS:
        pooled[np.argsort(-counts, kind="stable")[MOST_BANDS - 1 :]] = True
    rare = np.flatnonzero(pooled & (counts > 0)).tolist()
    return [[int(cell)] for cell in np.flatnonzero(~pooled & (counts > 0))] + [rare] * bool(rare)


def _join_neighbours(counts: NDArray[np.intp]) -> list[list[int]]:
    members: list[list[int]] = []
    for cell in np.flatnonzero(counts).tolist():
        if members and counts[members[-1]].sum() < SMALLEST_GROUP:
            members[-1].append(cell)
        else:
            members.append([cell])
    if len(members) > 1 and counts[members[-1]].sum() < SMALLEST_GROUP:
        members[-2:] = [members[-2] + members[-1]]
    return members


def _is_bound(words: str) -> bool:
    return mentions(words, "bands.below", "bands.above")


def _rises(start: re.Match[str], end: re.Match[str]) -> bool:
    return int(start["low"]) < int(end["low"])


def _edge(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
