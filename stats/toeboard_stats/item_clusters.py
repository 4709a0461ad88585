"""Clusters of items that measure one thing, in the manner of Revelle's (1979) ICLUST."""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from toeboard_core.arrays import Floats
from toeboard_stats.psychometrics import cronbach_alpha, pairwise_correlation

LEAST_ALPHA = 0.7
_LEAST_CORRELATION = 0.3
_FEWEST_PAIRS = 30


def item_clusters(answers: Floats) -> list[list[int]]:
    """The largest branches of an average-linkage tree that would pass as a scale.

    Such a branch has one eigenvalue above 1, and an alpha that is high and above each half's.
    """
    if answers.shape[1] < 2:
        return []
    given = pd.notna(answers).astype(np.float32)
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

    def is_scale(node: hierarchy.ClusterNode) -> bool:
        if node.dist > 1 - _LEAST_CORRELATION:
            return False
        items, halves = node.pre_order(), (node.left.pre_order(), node.right.pre_order())
        if alpha(items) < max(LEAST_ALPHA, *map(alpha, halves)) - 1e-9:
            return False
        return bool(np.linalg.eigvalsh(likeness[np.ix_(items, items)])[-2] < 1)

    found, waiting = [], [hierarchy.to_tree(tree)]
    while waiting:
        if (node := waiting.pop()).is_leaf():
            continue
        if is_scale(node):
            found.append(sorted(node.pre_order()))
        else:
            waiting += [node.left, node.right]
    return sorted(found)
