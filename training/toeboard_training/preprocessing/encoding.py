"""Fits the encoding to training rows."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import skew

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_core.inference.encoding import MISSING_LEVEL, EncodedFeature, Encoding
from toeboard_training.data import TrainingData

MAX_LEVELS = 100
# Over all features. These two bound the time and memory that many long level lists take.
MAX_LEVEL_TERMS, _MOST_LEVEL_CELLS = 1500, 100_000_000
# A term for a single row would put that respondent's outcome in the model.
_MIN_LEVEL_ROWS = 2
_MIN_MISSING_ROWS, _MIN_MISSING_SHARE = 5, 0.02
# Squares of anything larger overflow the 32-bit floats that models work in.
_LARGEST = 1e15
_SKEWED = 1.0


def fit_encoding(data: TrainingData, one_hot_ordinals: bool) -> Encoding:
    """A value term for each feature, indicators for its levels, and one for no answer."""
    terms: list[EncodedFeature] = []
    for index, (feature, answers) in enumerate(zip(data.features, data.answers.T, strict=True)):
        answered = answers[~np.isnan(answers)]
        term = _value_term(index, feature, answered)
        if index >= len(data.features) - data.text_outputs:
            # A rare class's high probability is no slip to be fenced off.
            term = term.model_copy(update={"low": -_LARGEST, "high": _LARGEST})
        terms.append(term)
        if feature.kind == "nominal" or (one_hot_ordinals and feature.kind == "ordinal"):
            terms += _level_terms(index, answered, len(answers))
        unanswered = len(answers) - len(answered)
        if len(answered) and unanswered >= max(
            _MIN_MISSING_ROWS, _MIN_MISSING_SHARE * len(answers)
        ):
            terms.append(
                EncodedFeature(feature=index, level=MISSING_LEVEL, mean=unanswered / len(answers))
            )
    most = min(MAX_LEVEL_TERMS, _MOST_LEVEL_CELLS // len(data))
    shares = sorted((term.mean for term in terms if term.level is not None), reverse=True)
    if len(shares) > most:
        terms = [term for term in terms if term.level is None or term.mean > shares[most]]
    return Encoding(features=tuple(f.name for f in data.features), terms=tuple(terms))


def usual_range(ordered: Floats) -> tuple[float, float]:
    """Of two or more sorted numbers, without the outer hundredth at each end."""
    trimmed = max(1, len(ordered) // 100)
    low, high = sorted((ordered[trimmed], ordered[-1 - trimmed]))
    return low, high


def is_skewed(amounts: Floats) -> bool:
    """Never negative, and with a long tail of large values."""
    return bool(len(np.unique(amounts)) > 2 and amounts.min() >= 0 and skew(amounts) >= _SKEWED)


def _value_term(index: int, feature: Variable, answered: Floats) -> EncodedFeature:
    if len(answered) < _MIN_LEVEL_ROWS:
        return EncodedFeature(feature=index, mean=0, low=0, high=0)
    low, high = 0.0, feature.width - 1.0
    if not feature.is_categorical:
        # Fences, so that one mistyped number neither flattens the rest nor runs off the scale.
        ordered = np.sort(answered.clip(-_LARGEST, _LARGEST))
        low, high = usual_range(ordered)
        margin = (high - low) / 4 or 4 * ordered.std()
        low, high = low - margin, high + margin
    return EncodedFeature(feature=index, mean=answered.clip(low, high).mean(), low=low, high=high)


def _level_terms(index: int, answered: Floats, rows: int) -> Iterator[EncodedFeature]:
    counts = np.bincount(answered.astype(np.intp))
    for level in np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS]):
        if counts[level] >= _MIN_LEVEL_ROWS:
            yield EncodedFeature(feature=index, level=int(level), mean=counts[level] / rows)
