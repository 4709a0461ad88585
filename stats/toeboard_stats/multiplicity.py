"""Correcting p-values for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike

from toeboard_core.arrays import Floats


def holm(p_values: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """Holm's step-down correction, which holds the family-wise error rate under any dependence.

    `weights`, fixed without seeing the p-values, divide the error rate among the tests.
    """
    # statsmodels' `multipletests` has no weights, and runs a full garbage collection on every call.
    p = np.asarray(p_values, dtype=np.float64)
    shares = np.ones(len(p)) if weights is None else np.asarray(weights, dtype=np.float64)
    order = (p / shares).argsort()
    remaining = shares[order][::-1].cumsum()[::-1]
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] / shares[order] * remaining)
    return np.minimum(corrected, 1)


def family_penalty(least_p: ArrayLike, alpha: float) -> float:
    """What to multiply p-values by, once corrected within their families, for having several.

    Benjamini and Bogomolov (2014): the families, over those that Benjamini and Hochberg's rule
    selects by their `least_p`. The error rate then holds on average over the families selected.
    """
    p = np.sort(np.asarray(least_p, dtype=np.float64))
    ranks = np.arange(1, len(p) + 1)
    return len(p) / int(ranks[p * len(p) < alpha * ranks].max(initial=1))
