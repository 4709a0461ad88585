"""The personality paper's single split into training, validation and test rows."""

import numpy as np

from toeboard_core.arrays import Rows
from toeboard_training.problem import Problem

PARTS = ("training", "validation", "test")
SHARES = (0.7, 0.15, 0.15)


def split_rows(problem: Problem, seed: int) -> list[Rows]:
    """Whole units in random order, or by their first date; a part can be empty if they are few."""
    _, unit_of_row = np.unique(problem.units, return_inverse=True)
    order = np.random.default_rng(seed).permutation(unit_of_row.max() + 1)
    if problem.times is not None:
        by_date = unit_of_row[problem.times.argsort(kind="stable")]
        order = np.unique(by_date, return_index=True)[1].argsort()
    sizes = np.bincount(unit_of_row)[order]
    held_out = np.round(np.array(SHARES[1:]) * len(problem))
    edges = len(problem) - held_out[::-1].cumsum()[::-1]
    part_of_unit = np.empty_like(order)
    part_of_unit[order] = np.searchsorted(edges, sizes.cumsum() - sizes / 2)
    return [np.flatnonzero(part_of_unit[unit_of_row] == part) for part in range(len(PARTS))]
