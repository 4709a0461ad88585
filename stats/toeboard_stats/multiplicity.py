"""Correcting p-values for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike

from toeboard_core.arrays import Floats


def holm(p_values: ArrayLike) -> Floats:
    """Corrected so that even one false finding is unlikely, however the tests depend."""
    p = np.asarray(p_values, dtype=np.float64)
    order = p.argsort()
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
