"""Confidence intervals, for independent or clustered rows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from toeboard_core.arrays import Floats

ALPHA = 0.05
Z_95 = float(special.ndtri(1 - ALPHA / 2))
# Fewer say too little of how units differ, so a figure speaks for these units alone.
FEWEST_CLUSTERS = 5


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def student(cls, value: float, error: float, freedom: float, alpha: float = ALPHA) -> Self:
        reach = float(special.stdtrit(freedom, 1 - alpha / 2) * error)
        return cls(value, value - reach, value + reach)

    def within(self, least: float, greatest: float) -> "Estimate":
        return Estimate(self.value, max(self.low, least), min(self.high, greatest))


def share(count: float, total: float) -> Estimate:
    """With Wilson's interval, which stays inside 0 to 1."""
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    value = count / total
    return Estimate(value, min(max(centre - half, 0), value), max(min(centre + half, 1), value))


def unit_error(values: Floats, units: NDArray[np.intp]) -> tuple[float, int]:
    """The standard error of a mean when a unit's rows move together, and its degrees of freedom."""
    sums = np.bincount(np.unique(units, return_inverse=True)[1], values - values.mean())
    freedom = max(len(sums) - 1, 1)
    return math.sqrt(sums @ sums * len(sums) / freedom) / len(values), freedom


def design_effect(values: Floats, units: NDArray[np.intp]) -> float:
    """How many of these rows are worth one independent row, for a 95% interval of their mean.

    After Korn and Graubard (1998), it includes the doubt that comes from having few units.
    """
    error, freedom = unit_error(values, units)
    if not FEWEST_CLUSTERS <= freedom + 1 < len(values) or not np.ptp(values):
        return 1.0
    t_units, t_rows = special.stdtrit([freedom, len(values) - 1], 1 - ALPHA / 2)
    return max(float((t_units * error / t_rows) ** 2 * len(values) / values.var(ddof=1)), 1.0)


def share_among(flags: Floats, units: NDArray[np.intp]) -> Estimate:
    """The share of rows that are 1, with an interval that allows for their units."""
    effect = design_effect(flags, units)
    return share(float(flags.sum()) / effect, len(flags) / effect)
