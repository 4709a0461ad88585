"""A log's periods, and whether a column shifts between them."""

import numpy as np
from numpy.typing import NDArray

from toeboard_stats.contingency import chi_square
from toeboard_stats.factor import MISSING, Factor, cross

PERIODS = 4
DRIFTING_V = 0.2


def periods_of(times: NDArray[np.datetime64] | None) -> Factor | None:
    """Runs of whole months, with about as many records in each."""
    if times is None or not (dated := ~np.isnat(times)).any():
        return None
    months = times.astype("datetime64[M]")
    ordered = np.sort(months[dated])
    starts = np.unique(ordered[np.arange(PERIODS) * len(ordered) // PERIODS])
    codes = np.where(dated, np.searchsorted(starts, months, "right") - 1, MISSING)
    names = tuple(f"from {start}" for start in starts)
    return Factor("Period", names, names, codes.astype(np.int32))


def drifts(column: Factor, periods: Factor) -> bool:
    test = chi_square(cross(periods, column)[1:, 1:])
    return test.cramers_v >= DRIFTING_V and test.p < 0.001
