"""Clusters of items that measure one thing, in the manner of Revelle's (1979) ICLUST."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from toeboard_core.arrays import Floats
from toeboard_stats.psychometrics import cronbach_alpha, pairwise_correlation

LEAST_ALPHA = 0.7
_LEAST_CORRELATION = 0.3
_DISTINCT_BELOW = 0.85
_FEWEST_PAIRS = 30


def item_clusters(answers: Floats) -> list[list[int]]:
    """The largest branches of an average-linkage tree that would pass as a scale.

    Such a branch has an alpha that is high and above each half's, and no two parts that the
    heterotrait-monotrait ratio tells apart (Henseler, Ringle and Sarstedt, 2015).
    """
    if answers.shape[1] < 2:
        return []
    given = np.isfinite(answers).astype(np.float32)
    pairs = given.T @ given
    # Questions that were put to different people cannot stand in for each other.
    larger = np.maximum.outer(pairs.diagonal(), pairs.diagonal())
    is_known = pairs >= np.maximum(larger / 2, _FEWEST_PAIRS)
    correlation = np.where(is_known, np.nan_to_num(pairwise_correlation(answers)[0]), 0)
    likeness = np.minimum(np.abs(correlation), 1)
    np.fill_diagonal(likeness, 1)
    tree = hierarchy.linkage(squareform(1 - likeness, checks=False), "average")

    def alpha(items: list[int]) -> float:
        return cronbach_alpha(likeness[np.ix_(items, items)]) or 0.0

    def within(items: list[int]) -> float:
        return float((likeness[np.ix_(items, items)].sum() / len(items) - 1) / (len(items) - 1))

    def are_distinct(left: list[int], right: list[int]) -> bool:
        if min(len(left), len(right)) < 2:
            return False
        across, inside = likeness[np.ix_(left, right)].mean(), np.sqrt(within(left) * within(right))
        noise = 2 / np.sqrt(max(pairs[np.ix_(left, right)].min(), 1))
        return bool(across < min(_DISTINCT_BELOW * inside, inside - noise))

    # Each branch's items while they are still one thing, and the scales found in it so far.
    members: list[list[int]] = [[item] for item in range(len(likeness))]
    scales: list[list[list[int]]] = [[] for _ in members]
    for first, second, distance, _ in tree:
        left, right = members[int(first)], members[int(second)]
        is_one = left and right and 1 - distance >= _LEAST_CORRELATION
        items = left + right if is_one and not are_distinct(left, right) else []
        is_scale = items and alpha(items) >= max(LEAST_ALPHA, alpha(left), alpha(right)) - 1e-9
        members.append(items)
        scales.append([sorted(items)] if is_scale else scales[int(first)] + scales[int(second)])
    return sorted(scales[-1])
