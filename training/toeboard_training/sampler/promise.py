"""How much a point promises: its expected improvement, times its chance of being feasible."""

import numpy as np

from .cube import Floats
from .history import History
from .surrogate import Surrogate, fit_kernel

MEMORY = 80
EXPLORE = 0.3
C = 1.0
DIRS = 24
REF = 0.3
MEXP = 0.3
MC = 1.0
_kernels = {}


def remembered(history: History) -> History:
    if len(history) <= MEMORY:
        return history
    keep = np.zeros(len(history), dtype=bool)
    keep[history.ranking[: MEMORY // 2]] = True
    keep[-MEMORY // 4 :] = True
    rest = history.ranking[~keep[history.ranking]]
    keep[rest[np.linspace(0, len(rest) - 1, MEMORY - keep.sum()).astype(np.intp)]] = True
    return history.take(keep)


def warp(y: Floats) -> Floats:
    ordered = np.sort(y, axis=0)
    low, middle, high = ordered[0], ordered[len(y) // 2], ordered[-1]
    unit = np.where(middle > low, middle - low, np.where(high > low, high - low, 1))
    y = np.log1p(np.minimum(y - low, 1e3 * unit) / (unit * (C if y.shape[1] == 1 else MC)))
    spread = y.std(axis=0)
    return (y - y.mean(axis=0)) / np.where(spread > 0, spread, 1)


def objectives(history: History):
    history = remembered(history.take(history.scored) if not history.scored.all() else history)
    return history, warp(history.losses)


def limits(history: History):
    history = remembered(history)
    c = history.constraints
    unit = np.sort(np.abs(np.nan_to_num(c)), axis=0)[len(c) * 3 // 4]
    c = np.arcsinh(np.nan_to_num(c) / np.where(unit > 0, unit, 1))
    c = np.where(c == 0, -0.3 * (np.nan_to_num(history.constraints) >= 0).all(axis=0), c)
    if not history.scored.all():
        c = np.column_stack([c, 0.5 - history.scored])
    return history, c


def kernel_for(history: History, outputs):
    n = len(history)
    early = history.take(slice(n - n % (2 if n < 16 else 4 if n < 48 else 8 if n < 96 else 16)))
    if early.scored.sum() < 2:
        early = history
    key = (outputs, early.points.tobytes(), early.losses.tobytes(), early.constraints.tobytes())
    key = hash(key)
    kernel = _kernels.get(key)
    if kernel is None:
        early, y = outputs(early)
        if not y.size:
            early, y = outputs(history)
        kernel = fit_kernel(history.cube.features(early.points), history.cube.feature_axes, y)
        if len(_kernels) > 16:
            _kernels.clear()
        _kernels[key] = kernel
    return kernel


class Promise:
    def __init__(self, history: History, pending: Floats, rng: np.random.Generator) -> None:
        self._cube = cube = history.cube
        self._limits = None
        if not history.feasible.all():
            seen, c = limits(history)
            self._limits = Surrogate(kernel_for(history, limits), cube.features(seen.points), c)
        seen, y = objectives(history)
        kernel = kernel_for(history, objectives)
        x = cube.features(seen.points)
        self._model = Surrogate(kernel, x, y)
        reached = self._model.fitted[seen.feasible]
        if len(pending):
            running = cube.features(pending)
            guess = np.maximum(self._model.predict(running)[0], y.min(axis=0))
            self._model = Surrogate(kernel, np.vstack([x, running]), np.vstack([y, guess]))
            reached = np.vstack([reached, guess]) if len(reached) else reached
        self._any = len(reached) > 0
        m = y.shape[1]
        if not self._any:
            return
        if m == 1:
            self._best = reached.min()
            return
        front = y[np.isin(seen.numbers, history.numbers[history.front])]
        if not len(front):
            front = y
        ideal, nadir = front.min(axis=0), front.max(axis=0)
        span = np.maximum(nadir - ideal, 0.5)
        self._ref = nadir + REF * span
        w = np.abs(rng.standard_normal((m, DIRS))) + 1e-3
        self._w = 1 / (w / np.linalg.norm(w, axis=0) * (self._ref - ideal)[:, None])
        self._best = self._reach(reached).max(axis=0)

    def _reach(self, y):
        return ((self._ref - y).T[:, :, None] * self._w[:, None, :]).min(axis=0)

    def __call__(self, points: Floats) -> Floats:
        x = self._cube.features(points)
        score = np.zeros(len(x))
        if self._any:
            mean, sd = self._model.predict(x)
            if mean.shape[1] == 1:
                s = EXPLORE * sd[:, 0]
                z = (self._best - mean[:, 0]) / s
                score = np.log(s) + np.where(
                    z < -30, z, np.log(np.logaddexp(0, np.maximum(z, -30)))
                )
            else:
                m = mean.shape[1]
                reach = self._reach(mean - MEXP * sd)
                gain = (
                    np.maximum(np.maximum(reach, 0) ** m - np.maximum(self._best, 0) ** m, 0)
                ).sum(axis=1)
                score = np.where(
                    gain > 0, np.log(gain + 1e-300), -20 + 10 * (reach - self._best).max(axis=1)
                )
        if self._limits is not None:
            mean, sd = self._limits.predict(x)
            score = score - np.logaddexp(0, 2.5 * mean / sd).sum(axis=1)
        return score
