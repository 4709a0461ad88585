"""Intercept updating: a model of a drifting target is set to the level of its latest rows.

This is recalibration in the large (Steyerberg and others, 2004), shrunk to nothing unless the
drift is clear. Without it, predictions would keep to the average of a past that is over.
"""

import numpy as np

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.intervals import mean_among
from toeboard_stats.weights import subset
from toeboard_training.data import TrainingData
from toeboard_training.ridge import Inputs, fit_ridge

_LATEST_SHARE, _FEWEST_LATEST = 0.1, 50
_CLEAR = 1.5
"""In half-widths of a 95% interval."""


def latest_rows(data: TrainingData, target: int) -> Mask:
    """Whole dates, of the rows that answer the target. None, unless most rows are earlier."""
    latest = np.zeros(len(data), dtype=bool)
    if data.times is not None:
        is_dated = ~np.isnat(data.times) & ~np.isnan(data.outcomes[:, target])
        dated = np.sort(data.times[is_dated])
        count = max(round(_LATEST_SHARE * len(dated)), _FEWEST_LATEST)
        if count < len(dated):
            latest = is_dated & (data.times >= dated[-count])
    return latest if latest.mean() < 0.75 else np.zeros_like(latest)


def level_shifts(data: TrainingData, inputs: Inputs) -> Floats:
    """For each prediction column, how far the latest rows are from what their features foretell."""
    shifts = np.zeros(len(data.baseline))
    for target, span in enumerate(data.spans):
        if not (latest := latest_rows(data, target)).any():
            continue
        rows = ~np.isnan(data.outcomes[:, target])
        truth, weights = data.truth[rows, span], data.weights_of(rows)
        residuals = truth - fit_ridge(inputs[rows], truth, weights).left_out()
        estimates = [
            mean_among(column, data.clusters[latest], subset(data.weights, latest))
            for column in residuals[latest[rows]].T
        ]
        means = np.array([one.value for one in estimates])
        # A rare class that the latest rows happen to lack would seem to be known exactly.
        usual = 2 * residuals.std(axis=0) / np.sqrt(latest.sum()) + 1e-12
        clarity = (np.abs(means) / np.fmax([one.high for one in estimates] - means, usual)).max()
        if clarity > _CLEAR:
            shifts[span] = means * (1 - (_CLEAR / clarity) ** 2)
    return shifts
