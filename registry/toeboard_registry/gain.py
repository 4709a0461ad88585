"""How much better one model is than another on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from toeboard_core.arrays import Floats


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
    """Per row: the Brier score, or a number's squared error. NaN where either side is missing."""
    levels = predicted.shape[1]
    wanted = truth[:, None] if levels == 1 else truth[:, None] == np.arange(levels)
    return np.where(np.isnan(truth), np.nan, ((predicted - wanted) ** 2).sum(axis=1))


def mean_gain(savings: Sequence[Floats], units: NDArray[np.intp]) -> Gain:
    """Over targets, each with a saving per row (NaN: not compared) in two units or more.

    Rows of one unit are not independent, so the variance is taken between units.
    """
    matrix = np.column_stack(savings)
    compared = ~np.isnan(matrix)
    means = np.nanmean(matrix, axis=0)
    influence = np.nansum((matrix - means) / compared.sum(axis=0), axis=1) / len(savings)
    used = compared.any(axis=1)
    # A few units can agree by luck, so the interval is never narrower than for independent rows.
    reach = max(_reach(influence[used], each) for each in (units[used], np.flatnonzero(used)))
    estimate = float(means.mean())
    return Gain(estimate, estimate - reach, estimate + reach, int(used.sum()))


def _reach(influence: Floats, units: NDArray[np.intp]) -> float:
    _, unit, sizes = np.unique(units, return_inverse=True, return_counts=True)
    # Jackknife residuals: a large site pulls the mean towards itself and hides its own error.
    residuals = np.bincount(unit, influence) / (1 - sizes / sizes.sum())
    freedom = len(sizes) - 1
    return float(stdtrit(freedom, 0.975) * np.sqrt((residuals**2).sum() * freedom / len(sizes)))
