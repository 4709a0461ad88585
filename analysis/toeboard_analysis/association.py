"""The classical measures of association in a table of counts."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from toeboard_core.parsing import Floats

ALPHA = 0.05
Z_95 = float(special.ndtri(1 - ALPHA / 2))
# Fewer say too little of how units differ, so a figure speaks for these units alone.
FEWEST_UNITS = 5


@dataclass(frozen=True)
class ChiSquare:
    chi2: float
    df: int
    p: float
    cramers_v: float
    sparse: bool
    """By Cochran's rule, too many small expected counts for `p` to be trusted."""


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


@dataclass(frozen=True)
class OddsRatio(Estimate):
    empty_cell: bool
    """A cell was empty, so half a count was added to all four (Haldane and Anscombe)."""


def cross_table(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Floats:
    """Counts of each pair of level positions. NaN or a negative position is a missing answer."""
    both = (rows >= 0) & (columns >= 0)
    return tally(rows[both].astype(np.intp), columns[both].astype(np.intp), shape)


def tally(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Floats:
    """The same, faster, for whole numbers that are all in range."""
    cells = np.multiply(rows, shape[1], dtype=np.intp)
    cells += columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)


def by_group(values: NDArray[Any], positions: NDArray[Any], count: int) -> list[NDArray[Any]]:
    """The values of each of `count` groups."""
    ends = np.bincount(positions, minlength=count).cumsum()
    return np.split(values[positions.argsort(kind="stable")], ends[:-1])


def chi_square(counts: ArrayLike) -> ChiSquare:
    """Pearson's test without Yates's correction, over the levels that somebody chose."""
    table = np.asarray(counts, dtype=np.float64)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return ChiSquare(0.0, 0, 1.0, 0.0, sparse=True)
    total = table.sum()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / total
    chi2 = float(((table - expected) ** 2 / expected).sum())
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    sparse = bool(expected.min() < 1 or (expected < 5).mean() > 0.2)
    strength = cramers_v(chi2, total, *table.shape)
    return ChiSquare(chi2, df, float(special.chdtrc(df, chi2)), strength, sparse)


def cramers_v(chi2: float, total: float, rows: int, columns: int) -> float:
    """With no correction for bias."""
    return math.sqrt(chi2 / (total * (min(rows, columns) - 1)))


def odds_ratio(counts: ArrayLike) -> OddsRatio:
    """The odds of the last column in the last row against the first, with Woolf's interval."""
    table = np.asarray(counts, dtype=np.float64).reshape(2, 2)
    empty_cell = not table.all()
    a, b, c, d = (table + 0.5 * empty_cell).ravel().tolist()
    ratio = a * d / (b * c)
    factor = math.exp(Z_95 * math.sqrt(1 / a + 1 / b + 1 / c + 1 / d))
    return OddsRatio(ratio, ratio / factor, ratio * factor, empty_cell)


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
    if not FEWEST_UNITS <= freedom + 1 < len(values) or not np.ptp(values):
        return 1.0
    t_units, t_rows = special.stdtrit([freedom, len(values) - 1], 1 - ALPHA / 2)
    return max(float((t_units * error / t_rows) ** 2 * len(values) / values.var(ddof=1)), 1.0)


def share_among(flags: Floats, units: NDArray[np.intp]) -> Estimate:
    """The share of rows that are 1, with an interval that allows for their units."""
    effect = design_effect(flags, units)
    return share(float(flags.sum()) / effect, len(flags) / effect)


def holm(p_values: ArrayLike) -> Floats:
    """Corrected so that even one false finding is unlikely, however the tests depend."""
    p = np.asarray(p_values, dtype=np.float64)
    order = p.argsort()
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
