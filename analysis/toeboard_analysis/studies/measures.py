"""The papers' measures of a prediction. One that is not defined is NaN."""

from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_stats.classification import Classification
from toeboard_stats.metrics import squared_errors

THRESHOLDS = {"mse": 0.25, "nrmse": 0.1, "mse_over_range": 0.1, "mape": 0.1}
"""What the personality paper calls satisfactory, for scores from 1 to 5."""


def classification(
    target: Variable, truth: Floats, predictions: Floats, weights: Floats | None = None
) -> Classification:
    """Of the likeliest class: for a binary target's positive level, else averaged over classes."""
    if not target.is_categorical:
        return Classification()
    positive = target.positive if target.kind == "binary" else None
    return Classification.of(truth.argmax(axis=1), predictions.argmax(axis=1), positive, weights)


@dataclass(frozen=True)
class Errors:
    mse: float
    """For a categorical target, the Brier score."""
    nrmse: float = np.nan
    mse_over_range: float = np.nan
    """What the personality paper prints as NRMSE: it takes no square root."""
    mape: float = np.nan

    @property
    def thresholds_met(self) -> list[str] | None:
        """None for a categorical target, to which they do not apply."""
        if np.isnan(self.nrmse):
            return None
        return [name for name, most in THRESHOLDS.items() if getattr(self, name) < most]


def errors(
    truth: Floats, predictions: Floats, value_range: float, weights: Floats | None = None
) -> Errors:
    mse = float(np.average(squared_errors(truth, predictions), weights=weights))
    if truth.shape[1] > 1:
        return Errors(mse)
    mape = np.nan
    if truth.all():
        mape = float(np.average(np.abs(1 - predictions / truth)[:, 0], weights=weights))
    return Errors(mse, mse**0.5 / value_range, mse / value_range, mape)
