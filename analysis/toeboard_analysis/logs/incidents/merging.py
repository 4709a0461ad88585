"""Merges the levels of a field whose cases have a like mix of severities (Greenacre, 1988)."""

from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from toeboard_stats.factor import MISSING, Factor, cross

MERGED_LEVELS = 5


def like_levels(column: Factor, target: Factor) -> list[list[int]]:
    """Joins, step by step, the two groups whose joining loses least chi-square.

    An ordered field only joins neighbours. A level with no case is in no group.
    """
    counts = cross(column, target)[1:, 1:].astype(float)
    counts = counts[:, counts.any(axis=0)]
    shares = counts.sum(axis=0) / max(counts.sum(), 1)
    groups = [[level] for level in np.flatnonzero(counts.any(axis=1)).tolist()]
    while len(groups) > MERGED_LEVELS:
        totals = np.array([counts[group].sum(axis=0) for group in groups])
        sizes = totals.sum(axis=1)
        profiles = totals / sizes[:, np.newaxis]
        places = range(len(groups))
        pairs = pairwise(places) if column.is_ordered else combinations(places, 2)
        first, second = np.array(list(pairs)).T
        distances = (profiles[first] - profiles[second]) ** 2 @ (1 / shares)
        best = (distances / (1 / sizes[first] + 1 / sizes[second])).argmin()
        groups[first[best]] += groups.pop(second[best])
    return groups


def merged(column: Factor, target: Factor, rows: NDArray[np.intp]) -> Factor:
    """The whole field, with its levels merged as these rows suggest."""
    groups = like_levels(column.take(rows), target.take(rows))
    places = np.full(len(column.levels), MISSING)
    for place, group in enumerate(groups):
        places[group] = place
    return column.regroup(places, [f"Group {n + 1}" for n in range(MERGED_LEVELS)])
