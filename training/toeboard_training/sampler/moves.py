"""Slime-mould moves, centred on the leader and driven by ranks."""

from collections.abc import Callable

import numpy as np

from .cube import Cube, Floats
from .published import weights

Moves = Callable[[Cube, Floats, Floats, np.random.Generator], Floats]
AMP = (0.15, 2.5)
RESTART = 0.05
KEEP = 0.5
JUMP = 0.15
BIAS = 2


def mould_moves(cube: Cube, leaders: Floats, agents: Floats, rng: np.random.Generator) -> Floats:
    """One move from each leader, made with agents that are sorted best first."""
    count, dimensions = leaders.shape
    q_a, q_b, size, share, kind = rng.random((5, count, 1))
    r, vb, chance, anywhere = rng.random((4, count, dimensions))
    q_a = q_a**BIAS
    x_a = agents[(q_a[:, 0] * len(agents)).astype(np.intp)]
    x_b = agents[(q_b[:, 0] ** BIAS * len(agents)).astype(np.intp)]
    a = AMP[0] * (AMP[1] / AMP[0]) ** size
    w = weights(q_a, q_a < 0.5, r)
    moved = leaders + a * (2 * vb - 1) * (w * (x_a - leaders) - (x_b - leaders))
    bound = moved > 1
    moved = np.where(bound | (moved < 0), bound + (leaders - bound) * anywhere**2, moved)
    p = (1 / dimensions) ** share
    if cube.categorical.any():
        moved = np.where(cube.categorical, np.where(r < 0.5, x_a, anywhere), moved)
        p = np.where(cube.categorical, p / 2, p)
    moved = np.where(kind > 1 - JUMP, anywhere, moved)
    moved = np.where(chance <= np.maximum(p, chance.min(axis=1, keepdims=True)), moved, leaders)
    return np.where(kind < RESTART, anywhere, moved)
