"""The values that a numeric target can take, and the answers that a model has grounds to score."""

import math

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_core.codebook.answers import LARGEST
from toeboard_training.data import TrainingData
from toeboard_training.preprocessing.encoding import is_skewed

_TOPS_OF_SCALES = (1.0, 5.0, 7.0, 10.0, 100.0)
_PILE_ROWS, _PILE_SHARE = 5, 0.01
_WIDEST_GAP = 2
"""In widths of the range so far."""


def target_bounds(target: Variable, outcomes: Floats) -> tuple[float, float]:
    """The declared range or, with none, the ends that the training values show."""
    if target.bounds:
        return target.bounds
    values = outcomes[~np.isnan(outcomes)]
    least, most = float(values.min()), float(values.max())
    low, high = -LARGEST, LARGEST
    if least >= 0:
        low = 10.0 ** math.floor(math.log10(least / 2)) if least else 0.0
        # A score seldom nears its top in a sample. A count that tails off has none.
        top = next((top for top in _TOPS_OF_SCALES if most <= top), LARGEST)
        if top < LARGEST and (not is_skewed(values) or top == 1):
            low, high = float(top in (5, 7) and least >= 1), top
    pile = max(_PILE_ROWS, _PILE_SHARE * len(values))
    return (
        least if (values == least).sum() >= pile else low,
        most if (values == most).sum() >= pile else high,
    )


def answer_ranges(data: TrainingData) -> dict[str, tuple[float, float]]:
    """For each numeric feature, its training range with as much again on either side."""
    ranges = {}
    for feature, answers in zip(data.features, data.answers.T, strict=True):
        if feature.is_categorical or feature.is_scale:
            continue
        distinct = np.unique(answers[~np.isnan(answers)])
        if len(distinct) < 2:
            continue
        low, high = _without_strays(distinct)
        # Rounded, so that neither end is anybody's answer.
        step = 10.0 ** math.floor(math.log10(high - low) - 1)
        floor = math.floor((2 * low - high) / step) * step
        ceiling = math.ceil((2 * high - low) / step) * step
        # Counts start at zero and ages stay clear of it, but a temperature that nears it may pass.
        if low == 0 or low >= (high - low) / 4:
            floor = max(floor, math.floor(low / 2 / step) * step)
        ranges[feature.name] = (floor, ceiling)
    return ranges


def _without_strays(distinct: Floats) -> tuple[float, float]:
    """Grows from the middle until it meets a wide gap, such as the one below a stray 999."""
    first = len(distinct) // 5
    last = len(distinct) - 1 - first
    while True:
        width = _WIDEST_GAP * (distinct[last] - distinct[first])
        reached = (
            int(np.searchsorted(distinct, distinct[first] - width)),
            int(np.searchsorted(distinct, distinct[last] + width, "right")) - 1,
        )
        if reached == (first, last):
            return float(distinct[first]), float(distinct[last])
        first, last = reached
