"""Quantile bins: numbers in bins of about equal size, with ties kept together."""

import numpy as np

from toeboard_core.arrays import Codes, Floats

# Means of the same answers in another order can differ in the last digit, and are still ties.
_TIE_TOLERANCE = 1e-12


def quantile_edges(values: Floats, count: int, fewest: int = 1) -> Floats:
    """The least value of each bin but the first, for up to `count` bins of `fewest` rows or more.

    Each cut is at the gap between values that is nearest to its quantile. `pandas.qcut` would
    instead lose the cuts that fall among ties, and could leave a single bin.
    """
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    gaps = np.flatnonzero(np.diff(distinct) > _TIE_TOLERANCE * np.abs(distinct[1:]))
    if not len(gaps):
        return distinct[:0]
    rows, rows_below = sizes.sum(), sizes.cumsum()[gaps]
    shares, wanted = rows_below / rows, np.arange(1, count) / count
    above = np.minimum(np.searchsorted(shares, wanted), len(gaps) - 1)
    below = np.maximum(above - 1, 0)
    is_below_nearer = np.abs(shares[below] - wanted) <= np.abs(shares[above] - wanted)
    cuts, start = [], 0
    for cut in np.unique(np.where(is_below_nearer, below, above)):
        if min(rows_below[cut] - start, rows - rows_below[cut]) >= fewest:
            cuts.append(cut)
            start = rows_below[cut]
    return distinct[gaps[cuts] + 1]


def bin_codes(values: Floats, edges: Floats) -> Codes:
    """Each number's bin, from 0. NaN gives -1."""
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right"))


def quantile_bins(values: Floats, count: int, fewest: int = 1) -> Codes:
    return bin_codes(values, quantile_edges(values, count, fewest))


def quartiles(values: Floats) -> Floats:
    """Which quarter each number is in, from 0 to 3, or NaN.

    It cuts at the textbook's quartiles, not the nearest gaps: a seed's folds depend on these cuts.
    """
    edges = np.nextafter(np.nanquantile(values, (0.25, 0.5, 0.75)), np.inf)
    return np.where(np.isnan(values), np.nan, bin_codes(values, edges))
