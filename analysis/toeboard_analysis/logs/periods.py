"""A log's periods, and whether a column shifts between them."""

import numpy as np
from numpy.typing import NDArray

from toeboard_stats.binning import quantile_bins
from toeboard_stats.contingency import chi_square
from toeboard_stats.factor import Factor, cross

PERIODS = 4
DRIFTING_V = 0.2


def periods_of(times: NDArray[np.datetime64] | None) -> Factor | None:
    """Runs of whole months, with about as many records in each."""
    if times is None or not (dated := ~np.isnat(times)).any():
        return None
    months = times.astype("datetime64[M]")
    codes = quantile_bins(np.where(dated, months.astype(np.float64), np.nan), PERIODS)
    names = tuple(f"from {months[codes == period].min()}" for period in range(codes.max() + 1))
    return Factor("Period", names, names, codes.astype(np.int32))


def drifts(column: Factor, periods: Factor) -> bool:
    test = chi_square(cross(periods, column)[1:, 1:])
    return test.cramers_v >= DRIFTING_V and test.p < 0.001
