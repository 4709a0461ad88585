"""How much better one model is than another on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Codes, Floats
from toeboard_stats import metrics
from toeboard_stats.intervals import Estimate
from toeboard_stats.variance import cluster_error, mean_influence
from toeboard_stats.weights import degrees_of_freedom, or_ones


@dataclass(frozen=True)
class Gain:
    """Squared error saved, as a share of the baseline's, with its paired 95% interval."""

    estimate: float
    low: float
    high: float
    rows: int

    def __str__(self) -> str:
        return f"{self.estimate:+.3f} (95% interval {self.low:+.3f} to {self.high:+.3f})"


def squared_errors(truth: Floats, predicted: Floats) -> Floats:
    """`metrics.squared_errors`, from numbers or level positions. NaN where a side is missing."""
    levels = predicted.shape[1]
    wanted = truth[:, None] if levels == 1 else 1.0 * (truth[:, None] == np.arange(levels))
    # Halving only two classes would favour that model over one that knows a third.
    errors = metrics.squared_errors(wanted, predicted, halve_binary=False)
    return np.where(np.isnan(truth), np.nan, errors)


def mean_gain(savings: Sequence[Floats], clusters: Codes, weights: Floats | None = None) -> Gain:
    """Over targets, each with a saving per row (NaN: not compared) in two clusters or more.

    Rows of one cluster are not independent, so the variance is taken between clusters.
    """
    weights = or_ones(weights, len(clusters))
    compared = ~np.isnan(savings)
    gain, influence = 0.0, np.zeros(len(clusters))
    for saved, rows in zip(savings, compared, strict=True):
        mean, own = mean_influence(saved[rows], weights[rows])
        gain += mean / len(savings)
        influence[rows] += own / len(savings)
    used = compared.any(axis=0)
    # A few clusters can agree by luck, so the interval is never narrower than for independent rows.
    intervals = [
        _interval(gain, influence[used], each, weights[used])
        for each in (clusters[used], np.flatnonzero(used))
    ]
    widest = max(intervals, key=lambda interval: interval.high)
    return Gain(widest.value, widest.low, widest.high, int(used.sum()))


def _interval(gain: float, influence: Floats, clusters: Codes, weights: Floats) -> Estimate:
    error, _ = cluster_error(influence, clusters, leverage=True, weights=weights)
    return Estimate.student(gain, error, degrees_of_freedom(clusters, weights))
