"""Choosing the next trial: the mould forages on the surrogate, and its best find is run."""

import numpy as np

from .acquisition import Acquisition
from .conditions import learn_conditions, mask_unused
from .cube import Flags, Floats
from .history import History
from .moves import Moves
from .surrogate_cache import SurrogateCache

MOVES = 96  # tried in each round
MOST_ROUNDS = 5
AGENTS = 48  # the best trials, whose differences make the moves
FINDS = 12  # the best moves so far, which lead the next round
FOLLOWERS = 20  # first-round moves led by any good agent; the others are led from the front
SCOUTING = 0.25  # the share of trials sent to the least visited branch of a conditional space
LAST_DRAWS = 4096  # random points searched for an untried one before a trial is repeated


class Screening:
    """One choice. `fixed` holds the trial's parameters so far and `pending` the running trials."""

    def __init__(
        self, history: History, fixed: Floats, pending: Floats, rng: np.random.Generator
    ) -> None:
        self._history, self._cube, self._rng = history, history.cube, rng
        self._fixed, self._pending = fixed, pending
        # A failed trial may have stopped before it asked for all its parameters.
        self._conditions = learn_conditions(self._cube, history.points[history.scored])
        self._tried = np.concatenate([history.points, pending])
        self._mixing = rng.random(len(self._cube))
        self._taken = np.sort(self._fingerprints(self._tried))

    def choose(self, population: int, moves: Moves, surrogates: SurrogateCache) -> Floats:
        """The next point. It repeats a trial only when no untried point can be found."""
        history = self._history
        if len(self._tried) < population or len(history) < min(population, 3) or history.flat:
            return self._spread(population)

        agents = self._agents()
        for fixed in (*self._branch_to_scout(), self._fixed):
            acquisition = Acquisition(history, fixed, self._pending, surrogates, self._rng)
            point = self._forage(fixed, agents, moves, acquisition)
            if point is not None:
                return point
        draws = self._rng.random((LAST_DRAWS, len(self._cube)))
        points, _, fresh = self._settle(draws, self._fixed)
        choice: Floats = points[fresh.argmax()] if fresh.any() else agents[0]
        return choice

    def _spread(self, population: int) -> Floats:
        """Like a Latin hypercube, a point at a time: in the least used slices of each axis."""
        # Points near the bounds are far from most of the space, so the first few keep off them.
        width = np.where(self._cube.stepped | (len(self._tried) >= population), 1, 0.8)
        draws = 0.5 + width * (self._rng.random((MOVES, len(self._cube))) - 0.5)
        points, used, fresh = self._settle(draws, self._fixed)
        slices = np.minimum(self._cube.levels, population)
        recent = np.floor(self._tried[-MOVES:] * slices)
        clashes = (np.floor(used * slices)[:, None] == recent).sum(axis=1) @ slices
        clashes /= np.maximum((~np.isnan(used)).sum(axis=1), 1)
        best: Floats = points[np.lexsort((clashes, ~fresh))[0]]
        return best

    def _forage(
        self, fixed: Floats, agents: Floats, moves: Moves, acquisition: Acquisition
    ) -> Floats | None:
        """The most promising untried point after some rounds of moves, if there is one."""
        rng, front = self._rng, self._history.front
        picks = rng.random(MOVES) * min(len(front), len(agents))
        picks[:FOLLOWERS] = rng.random(FOLLOWERS) ** 2 * len(agents)
        leaders = agents[picks.astype(np.intp)]
        breadth = self._cube.breadth(self._history.points[front[0]])
        finds, scores = agents[:0], np.empty(0)
        for _ in range(min(1 + int(breadth / 3), MOST_ROUNDS)):
            points, used, fresh = self._settle(moves(self._cube, leaders, agents, rng), fixed)
            finds = np.concatenate([finds, points])
            scores = np.concatenate([scores, np.where(fresh, acquisition(used), -np.inf)])
            # Rounded, so that rounding error does not choose between equals.
            best = np.argsort(-scores.round(6), kind="stable")[:FINDS]
            finds, scores = finds[best], scores[best]
            leaders = finds[(rng.random(MOVES) ** 3 * FINDS).astype(np.intp)]
        return finds[0] if scores[0] > -np.inf else None

    def _agents(self) -> Floats:
        """The best trials. One that lacks a parameter borrows it from the best that has it."""
        ranked = self._history.points[self._history.ranking]
        agents, absent = ranked[:AGENTS], np.isnan(ranked)
        if absent.any():
            donors = ranked[absent.argmin(axis=0), np.arange(len(self._cube))]
            agents = np.where(absent[:AGENTS], np.nan_to_num(donors, nan=0.5), agents)
        return agents.clip(0, 1)

    def _branch_to_scout(self) -> list[Floats]:
        """Now and then, a fork fixed to its rarest branch: one bad trial should not bury it."""
        forks = [c.parent for c in self._conditions if c.levels is not None]
        forks = [axis for axis in forks if np.isnan(self._fixed[axis])]
        if not forks or self._rng.random() > SCOUTING:
            return []
        axis = forks[self._rng.integers(len(forks))]
        count = int(self._cube.levels[axis])
        visits = (np.floor(self._tried[:, axis, None] * count) == np.arange(count)).sum(axis=0)
        fixed = self._fixed.copy()
        fixed[axis] = ((visits + self._rng.random(count)).argmin() + 0.5) / count
        return [fixed]

    def _settle(self, points: Floats, fixed: Floats) -> tuple[Floats, Floats, Flags]:
        """The points on the grid; the same without unused parameters; and which are untried."""
        points = np.where(np.isnan(fixed), self._cube.snap(points), fixed)
        used = mask_unused(self._conditions, points)
        marks = self._fingerprints(used)
        return points, used, self._taken.take(self._taken.searchsorted(marks), mode="clip") != marks

    def _fingerprints(self, points: Floats) -> Floats:
        """A number per point, equal only for equal points."""
        # The factor is irrational so that no grid's points lie where the rounding tips over.
        cells = np.rint(np.fmax(points, -2) * (np.pi * 1e11), order="C")
        marks: Floats = np.einsum("ij,j->i", cells, self._mixing)
        return marks
