"""Finding the published figure that, taken from another, would leave a small group's own.

A region made of one large site and one of three people is such a case: the region's share less
the large site's is the three people's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.association import tally
from toeboard_analysis.privacy import SMALLEST_GROUP
from toeboard_analysis.survey.bands import Positions
from toeboard_analysis.survey.groups import Grouping


@dataclass(frozen=True, eq=False)
class Comparison:
    positions: Positions
    inside: NDArray[np.bool_]
    rows: tuple[int, int]

    @property
    def sides(self) -> NDArray[np.bool_]:
        """The bands on each side. A missing answer is on neither."""
        return np.array([[*self.inside, False], [*~self.inside, False]])


def discloses(
    comparisons: Sequence[Comparison], answered: NDArray[np.bool_], grouping: Grouping | None
) -> Iterator[bool]:
    """For each in turn: is a side only a few people off whole groups, or off an earlier side?"""
    groups = grouping.among(answered) if grouping else None

    @cache
    def people(index: int, side: int) -> NDArray[np.uint8]:
        comparison = comparisons[index]
        return np.packbits(comparison.sides[side][comparison.positions] & answered)

    shown: list[tuple[int, int, int]] = []
    for index, comparison in enumerate(comparisons):
        gaps = [
            int(np.bitwise_count(people(index, side) ^ people(other, other_side)).sum())
            for side, rows in enumerate(comparison.rows)
            for other, other_side, other_rows in shown
            if abs(rows - other_rows) < SMALLEST_GROUP
        ]
        if groups:
            gaps += _gaps_to_whole_groups(comparison, answered, groups)
        unsafe = any(0 < gap < SMALLEST_GROUP for gap in gaps)
        if not unsafe:
            shown += [(index, side, rows) for side, rows in enumerate(comparison.rows)]
        yield unsafe


def _gaps_to_whole_groups(
    comparison: Comparison, answered: NDArray[np.bool_], groups: Grouping
) -> list[int]:
    rows = slice(None) if answered.all() else answered
    shape = len(groups.labels), len(comparison.inside) + 1
    counts = tally(groups.positions[rows], comparison.positions[rows], shape)
    on_side = counts @ comparison.sides.T
    off_side = counts.sum(axis=1, keepdims=True) - on_side
    return [int(gap) for gap in np.minimum(on_side, off_side).sum(axis=0)]
