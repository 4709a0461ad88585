"""The search's quick feature selection."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from toeboard_core.arrays import Floats
from toeboard_stats.weights import or_ones
from toeboard_training.data import TrainingData
from toeboard_training.preprocessing.encoding import usual_range

Selector = Callable[[TrainingData, int], NDArray[np.bool_]]
"""From training rows and a seed to the features worth keeping. Keeping none keeps all."""

_LENIENT_LEVEL = 0.05
# In widths of the usual range.
_FARTHEST = 3


def associated_features(data: TrainingData, seed: int) -> NDArray[np.bool_]:
    """Keeps a feature that a score test ties to any target: chi-square, or a linear trend."""
    p_values = np.ones((len(data.features), len(data.targets)))
    for column, span in enumerate(data.spans):
        answered = ~np.isnan(data.outcomes[:, column])
        weights = or_ones(data.weights_of(answered), int(answered.sum()))
        root, size = np.sqrt(weights), weights.sum()
        truth = (data.truth[answered, span] - data.baseline[span]) * root[:, None]
        basis, singular, _ = np.linalg.svd(truth, full_matrices=False)
        basis = basis[:, singular > 1e-9 * singular.max(initial=0)]
        if not basis.size:
            continue
        for row, feature in enumerate(data.features):
            answers = data.answers[answered, row]
            if feature.kind == "nominal":
                levels = np.unique(answers, return_inverse=True)[1]
                counts = np.bincount(levels, weights)
                explained = sum(
                    (np.bincount(levels, root * y) ** 2 / counts).sum() for y in basis.T
                )
                freedom = len(counts) - 1
            else:
                known = ~np.isnan(answers) if feature.is_categorical else _plausible(answers)
                mean = answers[known] @ weights[known] / (weights[known].sum() or 1)
                centred = np.where(known, answers - mean, 0) * root
                explained = ((centred @ basis) ** 2).sum() / max(centred @ centred, 1e-12)
                freedom = 1
            if freedom:
                p_values[row, column] = chdtrc(freedom * basis.shape[1], size * explained)
    return np.asarray(p_values.min(axis=1) < _LENIENT_LEVEL / np.sqrt(len(data.targets)))


def _plausible(numbers: Floats) -> NDArray[np.bool_]:
    """The answers that count for a trend, which one mistyped number would hide."""
    known = ~np.isnan(numbers)
    low, high = usual_range(np.sort(numbers[known])) if known.sum() > 1 else (0, 0)
    margin = _FARTHEST * (high - low) or np.inf
    return (numbers >= low - margin) & (numbers <= high + margin)
