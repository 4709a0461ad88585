"""Ranking on one or several objectives: non-dominated sorting, crowding and the archive."""

import numpy as np

from .cube import Floats, Indices

ARCHIVE = 200


def best_first(losses: Floats) -> Indices:
    """Rows by front, the least crowded first. Only the best `ARCHIVE` are in exact order."""
    if losses.shape[1] == 1:
        # Of equals the newest leads, so that the search drifts across a plateau.
        return len(losses) - 1 - np.argsort(losses[::-1, 0], kind="stable")
    # Sorting is quadratic, so a long study passes through the archive a block at a time.
    archive = np.arange(0)
    dropped: list[Indices] = []
    for start in range(0, len(losses), ARCHIVE):
        rows = np.concatenate([archive, np.arange(start, min(start + ARCHIVE, len(losses)))])
        front = fronts(losses[rows])
        rows = rows[np.lexsort((-crowding(losses[rows], front), front))]
        archive = rows[:ARCHIVE]
        dropped.append(rows[ARCHIVE:])
    return np.concatenate([archive, *reversed(dropped)])


def fronts(losses: Floats, depth: int = ARCHIVE) -> Indices:
    """0 for rows that nothing dominates, 1 for those that only these dominate, up to `depth`."""
    no_worse = np.ones((len(losses), len(losses)), dtype=bool)
    for column in np.ascontiguousarray(losses.T):
        no_worse &= column[:, None] <= column
    dominates = no_worse & ~no_worse.T
    front = np.zeros(len(losses), dtype=np.intp)
    behind = dominates.any(axis=0)
    for _ in range(depth):
        if not behind.any():
            break
        front += behind
        behind = dominates[behind].any(axis=0)
    return front


def crowding(losses: Floats, front: Indices) -> Floats:
    """The gap between each row's neighbours on its front, summed over the objectives."""
    distance = np.zeros(len(losses))
    for column in losses.T:
        order = np.lexsort((column, front))
        values, fronts_in_order = column[order], front[order]
        gap = np.full(len(losses), np.inf)
        inner = fronts_in_order[2:] == fronts_in_order[:-2]
        gap[1:-1][inner] = (values[2:] - values[:-2])[inner] / (np.ptp(values) or 1)
        distance[order] += gap
    return distance
