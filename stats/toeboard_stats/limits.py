"""Control limits that allow for overdispersion, for control charts and funnel plots alike.

Exact limits for chance are widened by the spread between units (Spiegelhalter, 2005). The two are
added in squares, on a scale where the statistic is nearly normal.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from toeboard_core.arrays import Floats, Mask

Sides = NDArray[np.int8]
"""For each unit: 1 above the upper limit, -1 below the lower, and otherwise 0."""

UNITS_PER_OUTLIER, _MOST_OUTLIERS = 5, 10


@dataclass(frozen=True, eq=False)
class Limits:
    centre: Floats
    low: Floats
    high: Floats

    def sides(self, observed: Floats) -> Sides:
        return (observed > self.high).astype(np.int8) - (observed < self.low).astype(np.int8)

    def excess(self, observed: Floats) -> Floats:
        """The distance from the centre, in half-widths. The narrower side may be cut short."""
        centre = np.sqrt(self.centre)
        reach = np.maximum(np.sqrt(self.high) - centre, centre - np.sqrt(np.maximum(self.low, 0)))
        return np.asarray(np.abs(np.sqrt(observed) - centre) / reach)


def spread_at(variance: float, freedom: float, tail: float) -> float:
    """How far units stray, from an estimate of the variance between them."""
    return -float(special.stdtrit(freedom, tail)) * float(np.sqrt(max(variance, 0)))


def count_limits(expected: Floats, inflation: Floats, spread: float, tail: float) -> Limits:
    """By chance a count has `inflation` times a Poisson's variance. `spread` is relative."""
    expected = np.maximum(expected, 1e-9)
    success = 1 / np.maximum(inflation, 1 + 1e-6)
    low, high = stats.nbinom.ppf([[tail], [1 - tail]], expected * success / (1 - success), success)
    # The cube root makes a gamma variable nearly normal (Wilson and Hilferty).
    below = np.hypot(1 - np.cbrt(np.maximum(low - 0.5, 0) / expected), spread / 3)
    above = np.hypot(np.cbrt((high + 0.5) / expected) - 1, spread / 3)
    return Limits(expected, expected * np.maximum(1 - below, 0) ** 3, expected * (1 + above) ** 3)


def share_limits(
    sizes: Floats, share: float, inflation: Floats, spread: float, tail: float
) -> Limits:
    """For the number of cases among `sizes`. `spread` is a difference in shares."""
    effective = np.ceil(sizes / inflation)
    exact = stats.binom.ppf([[tail], [1 - tail]], effective, share) + np.array([[-0.5], [0.5]])
    centre = np.arcsin(np.sqrt(share))
    chance = np.arcsin(np.sqrt(np.clip(exact / effective, 0, 1))) - centre
    reach = np.hypot(chance, spread / (2 * np.sqrt(share * (1 - share))))
    angles = centre + reach * np.array([[-1], [1]])
    low, high = sizes * np.sin(np.clip(angles, 0, np.pi / 2)) ** 2
    return Limits(sizes * share, low - 1e-6, high + 1e-6)


def ordinary_units(
    observed: Floats, limits_from: Callable[[Mask, int], Limits], usable: Mask, most: int
) -> Mask:
    """The units to set limits by, so that outliers neither widen them nor mask each other.

    As in Rosner's generalised ESD test, the `most` extreme are taken out in turn. They stay out up
    to the last one that lies beyond the limits of those left. `limits_from` is told how many went.
    """
    ordinary, left = usable, usable.copy()
    limits = limits_from(left, 0)
    for gone in range(1, min(max(most, 1), _MOST_OUTLIERS) + 1):
        extreme = int(np.where(left, limits.excess(observed), -1).argmax())
        left[extreme] = False
        limits = limits_from(left, gone)
        if limits.sides(observed)[extreme]:
            ordinary = left.copy()
    return ordinary
