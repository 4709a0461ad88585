"""Confidence intervals, for independent or clustered rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from toeboard_core.arrays import Codes, Floats
from toeboard_stats.variance import weighted_mean
from toeboard_stats.weights import effective_size

ALPHA = 0.05
Z_95 = float(special.ndtri(1 - ALPHA / 2))
# With fewer, the variance between clusters cannot be estimated, so they are treated as fixed.
FEWEST_CLUSTERS = 5


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def student(cls, value: float, error: float, freedom: float, alpha: float = ALPHA) -> Self:
        half_width = float(special.stdtrit(freedom, 1 - alpha / 2) * error)
        return cls(value, value - half_width, value + half_width)

    def within(self, least: float, greatest: float) -> "Estimate":
        return Estimate(self.value, max(self.low, least), min(self.high, greatest))


def wilson_interval(count: ArrayLike, total: ArrayLike) -> tuple[Floats, Floats]:
    """For a share, or an array of them. Counts need not be whole."""
    from statsmodels.stats.proportion import proportion_confint  # Slow to import.

    low, high = proportion_confint(count, total, ALPHA, method="wilson")
    # Rounding can leave a share of 0 or 1 just outside its interval.
    value = np.divide(count, total)
    return np.clip(low, 0, value), np.clip(high, value, 1)


def share(count: float, total: float) -> Estimate:
    low, high = wilson_interval(count, total)
    return Estimate(count / total, float(low), float(high))


def design_effect(values: Floats, clusters: Codes, weights: Floats | None = None) -> float:
    """How many of these rows are worth one independent row, for a 95% interval of their mean.

    After Korn and Graubard (1998), it includes the doubt that comes from having few clusters.
    """
    rows = len(values)
    mean, error, freedom = weighted_mean(values, clusters, weights)
    if freedom + 1 < FEWEST_CLUSTERS or not np.ptp(values):
        return 1.0 if weights is None else rows / effective_size(weights)
    if freedom + 1 == rows and weights is None:
        return 1.0
    t_clusters, t_rows = special.stdtrit([freedom, rows - 1], 1 - ALPHA / 2)
    variance = np.average((values - mean) ** 2, weights=weights)
    return max(float((t_clusters * error / t_rows) ** 2 * (rows - 1) / variance), 1.0)


def share_among(flags: Floats, clusters: Codes, weights: Floats | None = None) -> Estimate:
    """The share of rows that are 1, with an interval that allows for clusters and weights."""
    total = len(flags) / design_effect(flags, clusters, weights)
    value = float(np.average(flags, weights=weights))
    found = share(value * total, total)
    return Estimate(value, min(found.low, value), max(found.high, value))


def mean_among(values: Floats, clusters: Codes, weights: Floats | None = None) -> Estimate:
    """Student's interval, widened by the design effect."""
    mean, freedom = float(np.average(values, weights=weights)), len(values) - 1
    variance = np.average((values - mean) ** 2, weights=weights)
    error = np.sqrt(variance * design_effect(values, clusters, weights) / freedom)
    return Estimate.student(mean, error, freedom)
