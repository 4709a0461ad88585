"""A categorical target's accuracy beside guessing, and its review threshold, on held-out rows."""

import numpy as np

from toeboard_core.arrays import Floats, Mask
from toeboard_core.inference.accuracy import Accuracy
from toeboard_core.inference.predictor import label_positions
from toeboard_core.inference.stored_model import TargetCard
from toeboard_core.inference.triage import SHORTLIST, Triage
from toeboard_stats.intervals import mean_among, share_among
from toeboard_stats.selective import confidence_threshold
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_validation.descriptions import family_sizes


class HeldOutLabels:
    """`predicted` has a row for each of the target's scored rows. Near-duplicates count as one."""

    def __init__(
        self, validation: CrossValidation, target: int, predicted: Floats, card: TargetCard
    ) -> None:
        data, rows = validation.data, validation.scored_rows(target)
        self._predicted, self._beats_baseline = predicted, card.beats_baseline
        self._truth = data.outcomes[rows, target].astype(np.intp)
        self._clusters = data.clusters[rows]
        self._copies = np.ones(len(rows))
        if data.corpus:
            self._copies = family_sizes(data.corpus.duplicates[rows]).astype(np.float64)
        self._weights = validation.scored_weights(target) / self._copies
        self._class_sizes = np.bincount(self._truth, self._weights, predicted.shape[1]).astype(
            float
        )
        self._named = label_positions(data.targets[target], card.threshold, predicted)
        likeliest = predicted.argmax(axis=1)
        self._is_right, self._names_likeliest = likeliest == self._truth, likeliest == self._named

    def accuracy(self) -> Accuracy:
        is_commonest = self._truth == self._class_sizes.argmax()
        right = self._is_right.astype(np.float64)
        weights = self._weights if np.ptp(self._weights) else None
        accuracy = share_among(right, self._clusters, weights)
        lead = mean_among(right - is_commonest, self._clusters, weights)
        label_accuracy = self._share(self._named == self._truth)
        return Accuracy(
            rows=len(right),
            accuracy=accuracy.value,
            low=accuracy.low,
            high=accuracy.high,
            guess_accuracy=self._share(is_commonest),
            beats_guessing=self._beats_baseline and lead.low > 0,
            label_accuracy=None if self._names_likeliest.all() else label_accuracy,
        )

    def triage(self, precision: float) -> Triage:
        accuracy, confidence = self.accuracy(), self._predicted.max(axis=1)
        can_pass, threshold = self._names_likeliest, None
        if accuracy.beats_guessing and can_pass.any():
            threshold = confidence_threshold(
                confidence[can_pass],
                self._is_right[can_pass],
                precision,
                self._weights[can_pass],
                self._copies[can_pass],
            )
        automatic = can_pass & (confidence >= (np.inf if threshold is None else threshold))
        return Triage(
            **accuracy.model_dump(),
            top_three_accuracy=self._shortlisted(self._predicted),
            guess_top_three_accuracy=self._shortlisted(self._class_sizes[None]),
            precision=precision,
            threshold=threshold,
            automatic_share=self._share(automatic),
            automatic_accuracy=self._share(self._is_right, automatic) if automatic.any() else None,
        )

    def _share(self, flags: Mask, among: Mask | slice = slice(None)) -> float:
        return float(np.average(flags[among], weights=self._weights[among]))

    def _shortlisted(self, scores: Floats) -> float | None:
        if scores.shape[1] <= SHORTLIST:
            return None
        shortlist = np.argsort(-scores, axis=1, kind="stable")[:, :SHORTLIST]
        return self._share((shortlist == self._truth[:, None]).any(axis=1))
