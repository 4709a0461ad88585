"""A target's accuracy beside guessing, and its review threshold, from held-out predictions."""

import numpy as np

from toeboard_core.arrays import Floats, Mask, Rows
from toeboard_core.inference.predictor import label_positions
from toeboard_core.inference.stored_model import TargetCard
from toeboard_core.inference.triage import SHORTLIST, Triage
from toeboard_stats.intervals import share_among
from toeboard_stats.selective import confidence_threshold
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_validation.descriptions import family_sizes


def fit_triage(
    validation: CrossValidation,
    target: int,
    predicted: Floats,
    card: TargetCard,
    precision: float,
) -> Triage:
    """`predicted` has a row for each of the target's scored rows. Near-duplicates count as one."""
    data, rows = validation.data, validation.scored_rows(target)
    assert data.corpus
    truth, copies = (
        data.outcomes[rows, target].astype(np.intp),
        family_sizes(data.corpus.duplicates[rows]),
    )
    weights = validation.scored_weights(target) / copies
    likeliest, confidence = predicted.argmax(axis=1), predicted.max(axis=1)
    named = label_positions(data.targets[target], card.threshold, predicted)
    is_right, can_pass = likeliest == truth, named == likeliest
    guesses, is_long = (
        validation.baselines[rows, data.spans[target]],
        predicted.shape[1] > SHORTLIST,
    )

    def share(flags: Mask, among: Mask | slice = slice(None)) -> float:
        return float(np.average(flags[among], weights=weights[among]))

    accuracy = share_among(
        is_right.astype(np.float64), data.clusters[rows], weights if np.ptp(weights) else None
    )
    guess_accuracy = share(guesses.argmax(axis=1) == truth)
    beats_guessing, threshold = card.beats_baseline and accuracy.low > guess_accuracy, None
    if beats_guessing and can_pass.any():
        threshold = confidence_threshold(
            confidence[can_pass],
            is_right[can_pass],
            precision,
            weights[can_pass],
            copies[can_pass].astype(np.float64),
        )
    is_automatic = can_pass & (confidence >= (np.inf if threshold is None else threshold))
    return Triage(
        rows=len(rows),
        accuracy=accuracy.value,
        low=accuracy.low,
        high=accuracy.high,
        guess_accuracy=guess_accuracy,
        beats_guessing=beats_guessing,
        label_accuracy=None if can_pass.all() else share(named == truth),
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
