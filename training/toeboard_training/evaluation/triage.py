"""A target's accuracy beside guessing, and its review threshold, from held-out predictions."""

import numpy as np

from toeboard_core.arrays import Floats, Mask, Rows
from toeboard_core.inference.predictor import label_positions
from toeboard_core.inference.triage import SHORTLIST, Triage
from toeboard_stats.intervals import share_among
from toeboard_stats.selective import confidence_threshold
from toeboard_training.evaluation.cross_validation import CrossValidation


def fit_triage(
    validation: CrossValidation,
    target: int,
    predicted: Floats,
    label_threshold: float | None,
    precision: float,
) -> Triage:
    """`predicted` has a row for each of the target's scored rows."""
    data, rows = validation.data, validation.scored_rows(target)
    assert data.corpus
    truth, weights = data.outcomes[rows, target].astype(np.intp), validation.scored_weights(target)
    named = label_positions(data.targets[target], label_threshold, predicted)
    is_right, confidence = named == truth, predicted[np.arange(len(rows)), named]
    guesses, is_long = (
        validation.baselines[rows, data.spans[target]],
        predicted.shape[1] > SHORTLIST,
    )

    def share(flags: Mask, among: Mask | slice = slice(None)) -> float:
        return float(np.average(flags[among], weights=weights[among]))

    duplicates = data.corpus.duplicates[rows]
    copies = np.where(duplicates < 0, 1.0, np.bincount(duplicates + 1)[duplicates + 1])
    threshold = confidence_threshold(confidence, is_right, precision, weights, copies)
    is_automatic = confidence >= (np.inf if threshold is None else threshold)
    accuracy = share_among(is_right.astype(np.float64), data.clusters[rows], data.weights_of(rows))
    return Triage(
        rows=len(rows),
        accuracy=accuracy.value,
        low=accuracy.low,
        high=accuracy.high,
        guess_accuracy=share(guesses.argmax(axis=1) == truth),
        top_three_accuracy=share(_is_shortlisted(predicted, truth)) if is_long else None,
        guess_top_three_accuracy=share(_is_shortlisted(guesses, truth)) if is_long else None,
        precision=precision,
        threshold=threshold,
        automatic_share=share(is_automatic),
        automatic_accuracy=share(is_right, is_automatic) if is_automatic.any() else None,
    )


def _is_shortlisted(predicted: Floats, truth: Rows) -> Mask:
    shortlist = np.argsort(-predicted, axis=1, kind="stable")[:, :SHORTLIST]
    return np.asarray((shortlist == truth[:, None]).any(axis=1))
