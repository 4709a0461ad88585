"""A power transform for positive, skewed targets such as costs and days lost.

The members fit the logarithm or the square root. A Tweedie regression on their held-out predictions
then maps it back to the expected value, which a plain inverse would understate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import sklearn
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance

from toeboard_core.arrays import Floats
from toeboard_training.data import TrainingData
from toeboard_training.preprocessing.encoding import is_skewed
from toeboard_training.preprocessing.prepared import PreparedData
from toeboard_training.ridge import fit_ridge
from toeboard_training.strategy import Strategy

Transform = Literal["log", "root"]
Transforms = Mapping[int, Transform]
"""By the target's position."""

# The logarithm is steadier, but it attends to small amounts, which add little to a mean.
_MOST_LOGGED_ROWS = 1000
# Between Poisson and gamma: it admits zeros, and no single large value rules it.
_POWER = 1.5
_CLEARLY_LOWER = 0.9
_LEAST_ROOT = 0.1
"""Where the mean amount's is 1."""


@dataclass(frozen=True)
class InverseLink:
    intercept: float
    slope: float
    """On the logarithm: the members' own, or that of their root."""
    low: float
    high: float
    """With `low`, the predictions that were seen. Beyond them an exponential would run away."""
    is_root: bool

    @classmethod
    def fit(
        cls, transform: Transform, predicted: Floats, outcomes: Floats, counts: Floats | None = None
    ) -> Self:
        counts = np.ones(len(predicted)) if counts is None else counts
        predicted, outcomes, counts = (each[counts > 0] for each in (predicted, outcomes, counts))
        if is_root := transform == "root":
            predicted = predicted.clip(_LEAST_ROOT)
        mean = max(float(np.average(outcomes, weights=counts)), 1e-12)
        level = cls(np.log(mean), 0.0, float(predicted.min()), float(predicted.max()), is_root)
        logs = level._logs(predicted)
        if logs.std() < 1e-9 or not outcomes.any():
            return level
        model = TweedieRegressor(
            power=_POWER, link="log", alpha=5 / counts.sum(), solver="newton-cholesky"
        )
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            model.fit(((logs - logs.mean()) / logs.std())[:, None], outcomes / mean, counts)
        if (slope := float(model.coef_[0] / logs.std())) <= 0:
            return level
        intercept = level.intercept + model.intercept_ - slope * logs.mean()
        return replace(level, intercept=float(intercept), slope=slope)

    def apply(self, predicted: Floats) -> Floats:
        return np.asarray(np.exp(self.intercept + self.slope * self._logs(predicted)))

    def _logs(self, predicted: Floats) -> Floats:
        held = predicted.clip(self.low, self.high)
        return np.log(held) if self.is_root else held


def choose_transforms(data: TrainingData, seed: int) -> Transforms:
    """For the skewed amounts, less any that a straight line clearly suits better."""
    training = PreparedData(data, seed)
    found: dict[int, Transform] = {}
    for position, target in enumerate(data.targets):
        answered = ~np.isnan(data.outcomes[:, position])
        amounts = data.outcomes[answered, position]
        if target.is_categorical or not is_skewed(amounts):
            continue
        transform: Transform = "log" if len(amounts) <= _MOST_LOGGED_ROWS else "root"
        if not data.features:
            found[position] = transform
            continue
        inputs = training.transformer(Strategy("linear")).transform(training.encoded[answered])
        outputs = np.column_stack([amounts, _transformed(amounts, transform)])
        weights = data.weights_of(answered)
        plain, bent = fit_ridge(inputs, outputs, weights).left_out().T
        link = InverseLink.fit(transform, bent, amounts, weights)
        straight, curved = (
            mean_tweedie_deviance(amounts, each, sample_weight=weights, power=_POWER)
            for each in (plain.clip(amounts.mean() / 100), link.apply(bent))
        )
        if straight > _CLEARLY_LOWER * curved:
            found[position] = transform
    return found


def with_transforms(data: TrainingData, transforms: Transforms) -> TrainingData:
    outcomes = data.outcomes.copy()
    for position, transform in transforms.items():
        outcomes[:, position] = _transformed(outcomes[:, position], transform)
    return replace(data, outcomes=outcomes)


def _transformed(amounts: Floats, transform: Transform) -> Floats:
    """Floored so that zero has a logarithm. A shift would bend it, which the link cannot undo."""
    if transform == "root":
        return np.asarray(np.sqrt(amounts.clip(0) / np.nanmean(amounts.clip(0))))
    return np.log(np.maximum(amounts / np.quantile(amounts[amounts > 0], 0.05), 0.5))
