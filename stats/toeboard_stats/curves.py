"""ROC and calibration curves on quantile bins.

Unlike scikit-learn's, each point rests on `fewest` rows or more, so none shows one person's answer.
"""

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_stats.binning import quantile_bins


def roc_curve(truth: Floats, scores: Floats, points: int, fewest: int) -> tuple[Floats, Floats]:
    """The false and the true positive rates, from a `truth` of 0 and 1."""
    bins = quantile_bins(scores, points, fewest)
    cases, others = (np.bincount(bins, weights)[::-1].cumsum() for weights in (truth, 1 - truth))
    return np.append(0, others / others[-1]), np.append(0, cases / cases[-1])


def calibration_curve(
    truth: Floats, predictions: Floats, points: int, fewest: int
) -> tuple[Floats, Floats]:
    """Each bin's mean prediction and mean outcome."""
    bins = quantile_bins(predictions, points, fewest)
    sizes = np.bincount(bins)
    return np.bincount(bins, predictions) / sizes, np.bincount(bins, truth) / sizes
