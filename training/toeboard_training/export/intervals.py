"""Fits a numeric target's 90% prediction interval to its held-out errors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import ndtri

from toeboard_core.arrays import Floats
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import Interval
from toeboard_stats.weights import effective_size, weighted_quantiles
from toeboard_training.data import TrainingData

_TAILS = (0.05, 0.95)
_ROWS_PER_BAND, _MOST_BANDS = 100, 10
_SMALLEST_SCALE = 0.25
"""Of the mean error's size."""
_KNOTS = np.linspace(-8, 8, 33)
"""In standard deviations of the predictions."""
_BLANKED_ROWS = 100


@dataclass(frozen=True, eq=False)
class HeldOut:
    predicted: Floats
    errors: Floats
    weights: Floats
    is_skewed: bool


def margins(errors: Floats, weights: Floats) -> tuple[float, float]:
    """Conformal: quantiles of the errors, a little wider for having few of them."""
    low, high = weighted_quantiles(errors, _TAILS, weights)
    return min(float(low), 0.0), max(float(high), 0.0)


def fit_intervals(
    predictor: Predictor, data: TrainingData, held_out: Mapping[str, HeldOut]
) -> dict[str, Interval]:
    if not held_out:
        return {}
    answers, weights = data.answers, data.weights
    sampled = data.take(np.arange(0, len(data), -(-len(data) // _BLANKED_ROWS)))
    sample, texts = sampled.answers, sampled.texts
    whole = predictor.score(sample, texts)
    blanked = [
        predictor.score(np.where(is_this, np.nan, sample), texts)
        for is_this in np.eye(answers.shape[1], dtype=bool)
    ]
    intervals = {}
    for name, own in held_out.items():
        knots, below, above = _by_prediction(own)
        without = np.hstack([whole[name][:, :0], *(scores[name] for scores in blanked)])
        lost = _variance_lost(whole[name], without)
        widening = ndtri(_TAILS[1]) ** 2 * lost
        intervals[name] = Interval(
            knots=tuple(knots),
            below=tuple(below),
            above=tuple(above),
            widening=tuple(widening),
            usual_widening=np.average(np.isnan(answers) @ widening, weights=weights),
        )
    return intervals


def _by_prediction(held_out: HeldOut) -> tuple[Floats, Floats, Floats]:
    """A curve gives the errors' size, as a count's grows with it, and bands give their shape."""
    predicted, errors, weights = held_out.predicted, held_out.errors, held_out.weights
    knots, scale = (_power_law if held_out.is_skewed else _line)(predicted, np.abs(errors))
    count = np.clip(round(effective_size(weights)) // _ROWS_PER_BAND, 1, _MOST_BANDS)
    bands = np.array_split(np.argsort(predicted, kind="stable"), count)
    middles = [np.average(predicted[band], weights=weights[band]) for band in bands]
    scaled = errors / scale(predicted)
    half_widths = np.abs([margins(scaled[band], weights[band]) for band in bands])
    if held_out.is_skewed:
        # A long tail makes a band's quantiles noisy, so each borrows from its neighbours.
        half_widths = convolve1d(half_widths, [0.25, 0.5, 0.25], axis=0, mode="nearest")
    below, above = (np.interp(knots, middles, side) * scale(knots) for side in half_widths.T)
    return knots, below, above


def _line(predicted: Floats, sizes: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    centre, spread, size = predicted.mean(), predicted.std() or 1.0, sizes.mean() or 1.0
    slope = np.mean((predicted - centre) * sizes) / spread**2
    knots = centre + spread * _KNOTS
    return knots, lambda at: np.maximum(size + slope * (at - centre), _SMALLEST_SCALE * size)


def _power_law(predicted: Floats, sizes: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Errors grow as the root of a count's prediction, and in step with a cost's."""
    logs = np.log(predicted)
    slope = np.mean((logs - logs.mean()) * np.log(sizes + 1e-3 * predicted)) / (logs.var() or 1.0)
    knots = np.geomspace(predicted.min() / 4, predicted.max() * 4, len(_KNOTS))
    return knots, lambda at: at ** np.clip(slope, 0.5, 1)


def _variance_lost(whole: Floats, blanked: Floats) -> Floats:
    """Per feature, the squared error that going without it adds.

    Related answers are worth more together than one by one, so each counts for at least its
    share of the predictions' variance.
    """
    moves = whole - blanked
    shares = (moves * (whole - whole.mean())).mean(axis=0)
    return np.asarray(np.maximum((moves**2).mean(axis=0), shares))
