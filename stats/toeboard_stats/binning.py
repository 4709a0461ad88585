"""Numbers in bins of about equal size."""

import numpy as np

from toeboard_core.arrays import Floats


def quartiles(values: Floats) -> Floats:
    """Which quarter each number is in, from 0 to 3, or NaN."""
    bands = np.searchsorted(np.nanquantile(values, (0.25, 0.5, 0.75)), values)
    return np.where(np.isnan(values), np.nan, bands)
