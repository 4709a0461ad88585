"""Correcting p-values for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike

from toeboard_core.arrays import Floats


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down correction, which holds the family-wise error rate under any dependence."""
    # statsmodels' `multipletests` runs a full garbage collection on every call.
    p = np.asarray(p_values, dtype=np.float64)
    order = p.argsort()
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
