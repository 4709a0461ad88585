"""The classical measures of association in a table of counts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from toeboard_core.arrays import Floats
from toeboard_stats.intervals import Z_95, Estimate


@dataclass(frozen=True)
class ChiSquare:
    chi2: float
    df: int
    p: float
    cramers_v: float
    sparse: bool
    """By Cochran's rule, too many small expected counts for `p` to be trusted."""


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
