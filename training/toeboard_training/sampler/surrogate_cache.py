"""Surrogates of a study's objectives and limits, with kernels refitted now and then."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .cube import Flags, Floats, Indices
from .history import History
from .surrogate import Kernel, Surrogate, fit_kernel
from .warping import RELUCTANCE, WARPS, lift, limit_margins, warp

Fit = tuple[Kernel, Indices]
"""A kernel, and the warp chosen for each output."""

LONGEST_REFIT_GAP = 32  # trials; before that, a tenth to a fifth of the study so far
MOST_REMEMBERED = 128  # trials in the surrogate, and twice as many in a long study
LONG_STUDY = 300


@dataclass(frozen=True)
class ObjectiveModel:
    """The surrogate of the objectives, with the trials it was made from."""

    surrogate: Surrogate
    rows: Indices
    lifted: Floats
    warped: Floats
    incumbents: Floats  # the warped values to beat
    unexplained: float  # the share of the variance that the surrogate cannot predict


class SurrogateCache:
    """Only a cache: which trials a kernel is fitted to depends on their number alone."""

    def __init__(self) -> None:
        self._fits: dict[Callable[[History], Fit], tuple[list[bytes], Fit]] = {}

    def objectives(self, history: History, fixed: Floats, pending: Floats) -> ObjectiveModel:
        kernel, warps = self._fit(history, _fit_objectives)
        rows = _remembered(history, history.scored)
        lifted = lift(history.losses[rows])
        warped = warp(lifted, warps)[0]
        x = history.cube.features(history.points[rows])
        surrogate = Surrogate(kernel, x, warped)
        unexplained = min(float(np.square(surrogate.surprises).mean()), 1)
        # A trial bound to one branch should do its best there, not gamble to beat the others.
        feasible = history.feasible[rows]
        rivals = feasible & ~(np.abs(history.points[rows] - fixed) > 1e-9).any(axis=1)
        incumbents = surrogate.denoised[rivals if rivals.any() else feasible]
        if len(pending):
            # Running trials are taken to disappoint a little, so that the next goes elsewhere.
            running = history.cube.features(pending[-len(rows) :])
            mean, sd = surrogate.predict(running)
            guess = np.maximum(mean + sd / 2, warped.min(axis=0))
            x, y = np.vstack([x, running]), np.vstack([warped, guess])
            surrogate = Surrogate(kernel, x, y, exact=len(running))
            incumbents = np.vstack([incumbents, guess])
        return ObjectiveModel(surrogate, rows, lifted, warped, incumbents, unexplained)

    def limits(self, history: History) -> Surrogate:
        """Its outputs are positive where a constraint is broken or trials fail."""
        return Surrogate(self._fit(history, _fit_limits)[0], *_limits(history))

    def _fit(self, history: History, fit: Callable[[History], Fit]) -> Fit:
        gap = min(2 ** (len(history) // 10).bit_length(), LONGEST_REFIT_GAP)
        early = history.first(len(history) // gap * gap)
        arrays = early.points, early.values, early.pruned_at, early.constraints
        key = [array.tobytes() for array in (*arrays, history.cube.feature_axes)]
        known = self._fits.get(fit)
        if known is not None and known[0] == key:
            return known[1]
        if not early.scored.any():
            return fit(history)
        self._fits[fit] = known = key, fit(early)
        return known[1]


def _fit_objectives(history: History) -> Fit:
    rows = _remembered(history, history.scored)
    versions, log_slopes = warp(lift(history.losses[rows])[:, :, None], WARPS)
    x = history.cube.features(history.points[rows])
    return fit_kernel(x, history.cube.feature_axes, versions, log_slopes - RELUCTANCE)


def _fit_limits(history: History) -> Fit:
    x, y = _limits(history)
    return fit_kernel(x, history.cube.feature_axes, y[:, :, None], np.zeros(1))


def _limits(history: History) -> tuple[Floats, Floats]:
    rows = _remembered(history, np.ones(len(history), dtype=bool))
    y = limit_margins(history.constraints[rows])
    if not y.size or not history.scored.all():
        y = np.column_stack([y, 0.5 - history.scored[rows]])
    return history.cube.features(history.points[rows]), y


def _remembered(history: History, eligible: Flags) -> Indices:
    """So many rows that the cost stays flat: the best, the latest and a spread of the rest."""
    size = min(24 + int(8 * history.cube.breadth(history.cube.low)), MOST_REMEMBERED)
    if len(history) >= LONG_STUDY:
        size *= 2
    rows = np.flatnonzero(eligible)
    if len(rows) <= size:
        return rows
    ranking = history.ranking[eligible[history.ranking]]
    keep = np.zeros(len(history), dtype=bool)
    keep[ranking[: size // 2]] = keep[rows[-size // 4 :]] = True
    rest, wanted = ranking[~keep[ranking]], size - keep.sum()
    keep[rest[np.arange(wanted) * len(rest) // wanted]] = True
    return np.flatnonzero(keep)
