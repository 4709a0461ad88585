"""Choosing the next trial: the mould forages on the surrogate, and its best find is run."""

import numpy as np

from .conditions import learn_conditions, mask_unused
from .cube import Floats
from .history import History
from .moves import Moves
from .promise import Promise

ROUNDS = 3
MOVES = 96
AGENTS = 24
ELITE = 12
OTHER = 0.2


def propose(
    history: History,
    fixed: Floats,
    pending: Floats,
    population: int,
    moves: Moves,
    rng: np.random.Generator,
) -> Floats:
    cube = history.cube
    conditions = learn_conditions(cube, history.points)
    probe = rng.random(len(cube))

    def fingerprints(points: Floats) -> Floats:
        return (np.fmax(points, -2) * probe).sum(axis=1)

    taken = np.sort(fingerprints(np.vstack([history.points, pending])))

    def settle(points: Floats):
        points = np.where(np.isnan(fixed), cube.snap(points), fixed)
        used = mask_unused(conditions, points)
        marks = fingerprints(used)
        return points, used, taken.take(np.searchsorted(taken, marks), mode="clip") != marks

    def anywhere(count: int) -> Floats:
        points, _, fresh = settle(rng.random((count, len(cube))))
        return points[fresh.argmax()]

    if len(history) + len(pending) < population or history.scored.sum() < 3:
        return anywhere(MOVES)

    promise = Promise(history, pending, rng)
    ranked = history.points[history.ranking]
    absent = np.isnan(ranked)
    agents = ranked[: max(AGENTS, min(len(history.front), 64))]
    if absent.any():
        donors = ranked[absent.argmin(axis=0), np.arange(len(cube))]
        agents = np.where(np.isnan(agents), np.where(np.isnan(donors), probe, donors), agents)
    agents = np.clip(agents, 0, 1)
    pick = rng.integers(min(len(history.front), len(agents)), size=MOVES)
    others = int(OTHER * MOVES)
    pick[:others] = rng.random(others) ** 2 * len(agents)
    leaders = agents[pick]
    found, scores = np.empty((0, len(cube))), np.empty(0)
    for _ in range(ROUNDS):
        points, used, fresh = settle(moves(cube, leaders, agents, rng))
        found = np.vstack([found, points])
        scores = np.concatenate([scores, np.where(fresh, promise(used), -np.inf)])
        best = np.argsort(-scores, kind="stable")[:ELITE]
        found, scores = found[best], scores[best]
        leaders = found[(rng.random(MOVES) ** 3 * len(found)).astype(np.intp)]
    return found[0] if scores[0] > -np.inf else anywhere(2048)
