"""Between Optuna's distributions and the unit cube."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial

from .cube import Cube, Floats

Space = Mapping[str, BaseDistribution]
Axis = tuple[float, float, float, bool, bool]
"""The fields of a `Cube`, for one parameter."""


def to_cube(space: Space) -> Cube:
    return _cube(tuple(map(_axis, space.values())))


def to_points(cube: Cube, params: Floats) -> Floats:
    # A value from a wider range still informs the surrogate, but must not stretch it without end.
    return cube.to_unit(params).clip(-1, 2)


def param_row(trial: FrozenTrial, space: Space) -> list[float]:
    params, distributions = trial.params, trial.distributions
    return [
        distributions[name].to_internal_repr(params[name]) if name in params else math.nan
        for name in space
    ]


def to_param(distribution: BaseDistribution, value: float) -> Any:
    if isinstance(distribution, IntDistribution):
        # In integers, because a float cannot hold every value of a wide range.
        steps = (int(value) - distribution.low) // distribution.step
        return min(distribution.low + max(steps, 0) * distribution.step, distribution.high)
    return distribution.to_external_repr(value)


@lru_cache(maxsize=16)
def _cube(axes: tuple[Axis, ...]) -> Cube:
    low, high, step, log, categorical = np.array(axes, dtype=float).T
    return Cube(low, high, step, log > 0, categorical > 0)


def _axis(distribution: BaseDistribution) -> Axis:
    if isinstance(distribution, (FloatDistribution, IntDistribution)):
        return distribution.low, distribution.high, distribution.step or 0, distribution.log, False
    if isinstance(distribution, CategoricalDistribution):
        return 0, len(distribution.choices) - 1, 1, False, True
    raise TypeError(f"SlimeMouldSampler cannot sample from {distribution!r}.")
