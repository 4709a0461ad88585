"""A log link for positive, skewed targets such as costs and days lost.

The members fit the logarithm. A Tweedie regression on their held-out predictions then maps it back
to the expected value, which a plain exponential would understate.
"""

from dataclasses import dataclass, replace
from typing import Self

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

# Between Poisson and gamma: it admits zeros, and no single large value rules it.
_POWER = 1.5
_CLEARLY_LOWER = 0.9


@dataclass(frozen=True)
class InverseLink:
    intercept: float
    slope: float
    low: float
    high: float
    """With `low`, the logarithms that were seen. Beyond them an exponential would run away."""

    @classmethod
    def fit(cls, logs: Floats, outcomes: Floats, counts: Floats | None = None) -> Self:
        counts = np.ones(len(logs)) if counts is None else counts
        logs, outcomes, counts = (each[counts > 0] for each in (logs, outcomes, counts))
        mean = max(float(np.average(outcomes, weights=counts)), 1e-12)
        level = cls(np.log(mean), 0.0, float(logs.min()), float(logs.max()))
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

    def apply(self, logs: Floats) -> Floats:
        return np.asarray(np.exp(self.intercept + self.slope * logs.clip(self.low, self.high)))


def log_targets(data: TrainingData, seed: int) -> list[int]:
    """The positions of the skewed amounts, less any that a straight line clearly suits better."""
    training, found = PreparedData(data, seed), []
    for position, target in enumerate(data.targets):
        answered = ~np.isnan(data.outcomes[:, position])
        amounts = data.outcomes[answered, position]
        if target.is_categorical or not is_skewed(amounts):
            continue
        if not data.features:
            found.append(position)
            continue
        inputs = training.transformer(Strategy("linear")).transform(training.encoded[answered])
        outputs, weights = np.column_stack([amounts, _log(amounts)]), data.weights_of(answered)
        plain, logs = fit_ridge(inputs, outputs, weights).left_out().T
        link = InverseLink.fit(logs, amounts, weights)
        straight, curved = (
            mean_tweedie_deviance(amounts, each, sample_weight=weights, power=_POWER)
            for each in (plain.clip(amounts.mean() / 100), link.apply(logs))
        )
        if straight > _CLEARLY_LOWER * curved:
            found.append(position)
    return found


def with_logs(data: TrainingData, targets: list[int]) -> TrainingData:
    outcomes = data.outcomes.copy()
    for position in targets:
        outcomes[:, position] = _log(outcomes[:, position])
    return replace(data, outcomes=outcomes)


def _log(amounts: Floats) -> Floats:
    """Floored so that zero has one. A shift would bend it, which the inverse link cannot undo."""
    return np.log(np.maximum(amounts / np.quantile(amounts[amounts > 0], 0.05), 0.5))
