"""From a squared-error fit's raw numbers to probabilities."""

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable

# No probability is ever exactly zero.
LOWEST_STEP = -10.0


def as_predictions(target: Variable, raw: Floats, soft: Floats) -> Floats:
    """Squared-error fits can leave 0..1; this keeps their order and makes them probabilities."""
    if not target.is_categorical:
        return raw
    positive: Floats = soft * np.logaddexp(0, np.maximum(raw / soft, LOWEST_STEP))
    return np.asarray(positive / positive.sum(axis=1, keepdims=True))
