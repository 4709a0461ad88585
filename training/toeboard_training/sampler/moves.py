"""Slime-mould moves, centred on the leader and driven by ranks."""

from collections.abc import Callable

import numpy as np

from .cube import Cube, Floats
from .published import weights

Moves = Callable[[Cube, Floats, Floats, np.random.Generator], Floats]

RESTART = 0.12  # z: the share of moves that land anywhere
JUMP = 0.2  # the share that redraw only some coordinates
AMPLITUDES = (0.15, 2.5)  # the range of a


def mould_moves(cube: Cube, leaders: Floats, agents: Floats, rng: np.random.Generator) -> Floats:
    """One move from each leader, made with agents that are sorted best first.

    The symbols are those of `published`. Each move draws its own a and p, where the paper takes
    them from the clock and the objective's scale; the screening picks those that suit.
    """
    count, dimensions = leaders.shape
    size, share, kind = rng.random((3, count, 1))
    r, swing, chance, anywhere = rng.random((4, count, dimensions))
    q = rng.random((2, count)) ** 2
    x_a, x_b = agents[(q * len(agents)).astype(np.intp)]

    # A category has no direction to move in: it is copied from an agent or drawn anew.
    moved = np.where(r < 0.5, x_a, anywhere)
    if not cube.categorical.all():
        smallest, largest = AMPLITUDES
        vb = smallest * (largest / smallest) ** size * (2 * swing - 1)
        w = weights(q[0, :, None], q[0, :, None] < 0.5, r)
        x = leaders + vb * (w * (x_a - leaders) - (x_b - leaders))
        # An overshoot lands between the leader and the bound: clipping would pile trials on it.
        bound = x > 1
        x = np.where(bound | (x < 0), bound + (leaders - bound) * anywhere**2, x)
        moved = np.where(cube.categorical, moved, x)

    p = (1 / dimensions) ** share / (1 + cube.categorical)
    moved = np.where(kind > 1 - JUMP, anywhere, moved)
    moved = np.where(chance <= np.maximum(p, chance.min(axis=1, keepdims=True)), moved, leaders)
    return np.where(kind < RESTART, anywhere, moved)
