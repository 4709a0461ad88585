"""The slime mould algorithm as Li, Chen, Wang, Heidari and Mirjalili (2020) give it."""

import math

import numpy as np

from .cube import Flags, Floats
from .history import History

RESTART = 0.03  # z


def weights(q: Floats, better_half: Flags, r: Floats) -> Floats:
    """W, from an agent's place q between the best (0) and the worst (1)."""
    w: Floats = 1 + np.where(better_half, r, -r) * np.log10(1 + q)
    return w


def published_move(
    history: History, number: int, population: int, n_trials: int, rng: np.random.Generator
) -> Floats:
    """Trial `number` is agent `number % population` at step `number // population`."""
    t, agent = divmod(number, population)
    earlier = history.first(int(np.searchsorted(history.numbers, t * population)))
    dimensions = len(history.cube)
    if not earlier.scored.any() or rng.random() < RESTART:
        return rng.random(dimensions)

    # The equations are in the parameters' own coordinates, so they pull towards their zero.
    origin = history.cube.origin
    x = (
        np.where(np.isnan(earlier.points), rng.random(earlier.points.shape), earlier.points)
        - origin
    )
    ranking = earlier.ranking
    several = earlier.losses.shape[1] > 1
    if several or earlier.constraints.size:
        s = np.argsort(ranking).astype(float)
    else:
        s = np.where(earlier.scored, earlier.losses[:, 0], np.nanmax(earlier.losses))
    if several:
        # MOSMA: the archive's best survive, and any agent on the first front may lead.
        agents = ranking[:population]
        leader = rng.choice(earlier.front)
    else:
        agents = np.arange(len(earlier))[-population:]
        leader = ranking[0]

    me = agents[agent % len(agents)]
    q = (s[me] - s[agents].min()) / (np.ptp(s[agents]) or 1)
    w = weights(q, (s[agents] < s[me]).sum() < len(agents) / 2, rng.random(dimensions))
    # Past the planned end the last step repeats: at b = 0 no agent would move again.
    steps = max(math.ceil(n_trials / population), 2)
    b = 1 - min(t, steps - 1) / steps
    vb = math.atanh(b) * rng.uniform(-1, 1, dimensions)
    vc = b * rng.uniform(-1, 1, dimensions)
    x_a, x_b = x[rng.choice(agents, (2, dimensions)), np.arange(dimensions)]
    approach = rng.random(dimensions) < math.tanh(abs(s[me] - s[leader]))
    moved = np.where(approach, x[leader] + vb * (w * x_a - x_b), vc * x[me])
    point: Floats = np.clip(moved + origin, 0, 1)
    return point
