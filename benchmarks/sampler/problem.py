"""A benchmark problem, and how a study of it is scored."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from optuna import Trial
from optuna.study import StudyDirection
from scipy.stats import qmc

from toeboard_core.arrays import Floats

Objective = Callable[[Trial], float | Sequence[float]]


@dataclass(frozen=True)
class Problem:
    """A family of instances, all minimised. An objective's least value is 0 if it is known.

    A noisy objective stores its true value as the user attribute `truth`.
    """

    name: str
    build: Callable[[np.random.Generator], Objective]
    reference: tuple[float, ...] = ()  # the hypervolume's far corner; empty for one objective

    @property
    def title(self) -> str:
        return f"{self.name}, {len(self.reference)} objectives" if self.reference else self.name

    @property
    def directions(self) -> list[StudyDirection]:
        return [StudyDirection.MINIMIZE] * max(len(self.reference), 1)

    def instance(self, seed: int) -> Objective:
        # The name enters the stream, so an optimum has nothing in common with a sampler's draws.
        return self.build(np.random.default_rng([zlib.crc32(self.name.encode("utf-8")), seed]))


def hypervolume(values: Floats, reference: tuple[float, ...]) -> Floats:
    """After each trial, the dominated share of the box from zero to `reference`."""
    left = _sobol_points(reference)
    total, shares = left.shape[1], []
    for value in values:
        if (value < reference).all():
            left = left.compress((left < value[:, None]).any(axis=0), axis=1)
        shares.append(1 - left.shape[1] / total)
    return np.array(shares)


@cache
def _sobol_points(reference: tuple[float, ...]) -> Floats:
    points = qmc.Sobol(len(reference), seed=0).random_base2(15) * reference
    return np.ascontiguousarray(points.T)
