"""The personality paper's single split into training, validation and test rows."""

import numpy as np

from toeboard_core.arrays import Rows
from toeboard_training.comparison import TrainingData

PARTS = ("training", "validation", "test")
SHARES = (0.7, 0.15, 0.15)


def split_rows(data: TrainingData, seed: int) -> list[Rows]:
    """Whole clusters in random order, or by their first date; with few, a part can be empty."""
    _, cluster_of_row = np.unique(data.clusters, return_inverse=True)
    order = np.random.default_rng(seed).permutation(cluster_of_row.max() + 1)
    if data.times is not None:
        by_date = cluster_of_row[data.times.argsort(kind="stable")]
        order = np.unique(by_date, return_index=True)[1].argsort()
    sizes = np.bincount(cluster_of_row)[order]
    held_out = np.round(np.array(SHARES[1:]) * len(data))
    edges = len(data) - held_out[::-1].cumsum()[::-1]
    part_of_cluster = np.empty_like(order)
    part_of_cluster[order] = np.searchsorted(edges, sizes.cumsum() - sizes / 2)
    return [np.flatnonzero(part_of_cluster[cluster_of_row] == part) for part in range(len(PARTS))]
