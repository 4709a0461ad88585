"""The acquisition function: the gain expected at a point, times its chance of being feasible."""

import numpy as np

from .cube import Flags, Floats
from .history import History
from .surrogate_cache import ObjectiveModel, SurrogateCache

EXPLORATION = 0.55  # the scale of the logistic error, in standard deviations
OPTIMISM = (0.1, 0.6)  # the range of standard deviations taken off each of several objectives
RAYS = 32
EDGE = 0.05  # the share of an axis, at each end, that counts as its bound
PILE_COST = 200  # of adding to the trials at a bound, when the surrogate predicts nothing
LIMIT_STEEPNESS = 2.5  # log odds of breaking a limit, per standard deviation beyond it
SPECIALISING = 0.15  # with three objectives or more, the share of trials that pursue just one


class Acquisition:
    """Scores points on a log scale. The higher, the more worth a trial."""

    def __init__(
        self,
        history: History,
        fixed: Floats,
        pending: Floats,
        surrogates: SurrogateCache,
        rng: np.random.Generator,
    ) -> None:
        self._cube = history.cube
        self._limits = None if history.feasible.all() else surrogates.limits(history)
        self._gain: Improvement | HypervolumeGain | None = None
        self._edge_cost: Floats = np.zeros(len(self._cube))
        self._pile_cost = self._edge_cost
        if not history.feasible.any():
            return

        model = surrogates.objectives(history, fixed, pending)
        objectives = history.losses.shape[1]
        # With many objectives the ends of the front hold little volume, yet users want them.
        if objectives == 1 or (objectives > 2 and rng.random() < SPECIALISING):
            self._gain = Improvement(model, int(rng.integers(objectives)))
        else:
            self._gain = HypervolumeGain(model, history, rng)
        # A chance slope in noise leads to a bound, so a pile there needs a surrogate that predicts.
        excess = _at_bounds(history.points[model.rows]).mean(axis=0) - 2 * EDGE
        self._edge_cost = model.unexplained**4 * ~self._cube.categorical
        self._pile_cost = PILE_COST * self._edge_cost * excess.clip(0)

    def __call__(self, points: Floats) -> Floats:
        x = self._cube.features(points)
        score: Floats = np.zeros(len(x)) if self._gain is None else self._gain(x)
        if not self._cube.categorical.all():
            score -= _at_bounds(points) @ self._pile_cost
            score -= np.square(np.square(np.fmax(np.square(2 * points - 1), 0))) @ self._edge_cost
        if self._limits is not None:
            mean, sd = self._limits.predict(x)
            score -= np.logaddexp(0, LIMIT_STEEPNESS * mean / sd).sum(axis=1)
        return score


class Improvement:
    """Expected improvement under a logistic error, for which it is a softplus."""

    def __init__(self, model: ObjectiveModel, objective: int) -> None:
        self._surrogate, self._objective = model.surrogate, objective
        self._best = model.incumbents[:, objective].min()

    def __call__(self, x: Floats) -> Floats:
        mean, sd = self._surrogate.predict(x)
        scale = EXPLORATION * sd[:, self._objective]
        z = (self._best - mean[:, self._objective]) / scale
        # Far below zero the log of a softplus is z itself, which does not underflow.
        bounded = np.maximum(z, -30)
        score: Floats = np.log(scale * np.logaddexp(0, bounded)) + (z - bounded)
        return score


class HypervolumeGain:
    """The volume that an optimistic prediction would add to the front.

    It is measured along random rays from a reference point, so its cost grows only in
    proportion to the number of objectives.
    """

    def __init__(self, model: ObjectiveModel, history: History, rng: np.random.Generator) -> None:
        self._surrogate = model.surrogate
        self._optimism = OPTIMISM[0] * (OPTIMISM[1] / OPTIMISM[0]) ** rng.random()

        # Volume is in the objectives' own units, so predictions are unwarped by interpolation.
        warped, lifted = np.sort(model.warped, axis=0), np.sort(model.lifted, axis=0)
        middle = len(lifted) // 2
        slope = (lifted[middle] + 1e-9) / (warped[middle] - warped[0] + 1e-9)
        # Many objectives have a floor, such as zero error: half the trials believe in no record.
        record = 10 * slope * (rng.random() > 0.5)
        self._warped = np.vstack([warped[0] - 10, warped, warped[-1] + 10]).T.copy()
        self._lifted = np.vstack([lifted[0] - record, lifted, lifted[-1] + 10 * slope]).T.copy()

        on_front = np.zeros(len(history), dtype=bool)
        on_front[history.front] = True
        front = model.lifted[on_front[model.rows]]
        ideal = front.min(axis=0)
        # The reference lies beyond most trials too, or a small front would never widen.
        nadir = np.maximum(front.max(axis=0), lifted[int(0.7 * len(lifted))])
        self._reference = (nadir + 0.25 * np.maximum(nadir - ideal, 0.1))[:, None]
        rays = np.abs(rng.standard_normal((len(ideal), RAYS))) + 1e-3
        rays *= (self._reference - ideal[:, None]) / np.linalg.norm(rays, axis=0)
        self._per_unit = 1 / rays[:, None, :]
        self._best = np.maximum(self._ray_lengths(model.incumbents).max(axis=0), 0)

    def __call__(self, x: Floats) -> Floats:
        mean, sd = self._surrogate.predict(x)
        lead = self._ray_lengths(mean - self._optimism * sd) - self._best
        # A ray stands for a cone, which widens with its length.
        added = lead.clip(0, 2)
        gain = (added * (self._best + added / 2) ** min(mean.shape[1] - 1, 4)).sum(axis=1)
        # Points that would add nothing rank last, by how near they come.
        score: Floats = np.where(gain > 0, np.log(gain + 1e-8), 10 * lead.max(axis=1) - 20)
        return score

    def _ray_lengths(self, warped: Floats) -> Floats:
        """How far along each ray the region that each point dominates extends."""
        lifted = np.array([*map(np.interp, warped.T, self._warped, self._lifted)])
        lengths: Floats = ((self._reference - lifted)[:, :, None] * self._per_unit).min(axis=0)
        return lengths


def _at_bounds(points: Floats) -> Flags:
    return (points < EDGE) | (points > 1 - EDGE)
