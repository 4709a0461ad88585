"""ROC and calibration curves on quantile bins.

Unlike scikit-learn's, each point rests on `fewest` rows or more, so none shows one person's answer.
"""

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_stats.binning import quantile_bins
from toeboard_stats.weights import or_ones


def roc_curve(
    truth: Floats, scores: Floats, points: int, fewest: int, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The false and the true positive rates, from a `truth` of 0 and 1."""
    bins = quantile_bins(scores, points, fewest)
    weights = or_ones(weights, len(truth))
    cases, others = (
        np.bincount(bins, weights * side)[::-1].cumsum() for side in (truth, 1 - truth)
    )
    return np.append(0, others / others[-1]), np.append(0, cases / cases[-1])


def calibration_curve(
    truth: Floats, predictions: Floats, points: int, fewest: int, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Each bin's mean prediction and mean outcome."""
    bins = quantile_bins(predictions, points, fewest)
    weights = or_ones(weights, len(truth))
    sizes = np.bincount(bins, weights)
    return np.bincount(bins, weights * predictions) / sizes, np.bincount(
        bins, weights * truth
    ) / sizes
