"""A model's score within groups of people, on the footing of its score for everyone."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import Estimate
from toeboard_stats.score_intervals import auc_estimate, r2_estimate, scored_classes
from toeboard_stats.weights import subset

FEWEST_ROWS = 20


@dataclass(frozen=True)
class SubgroupScore:
    grouping: str
    group: str
    estimate: Estimate | None
    """None with too few rows, or too few of a class."""
    classes: int
    """How many classes an AUC is the mean of."""


class SubgroupScorer:
    """A group's score is everyone's, plus the gap between the two when they are measured alike.

    A plain score would lack the correction for choosing the model. It would also leave out the
    classes that are rare in the group, and those are often the hardest.
    """

    def __init__(
        self,
        target: Variable,
        truth: Floats,
        predictions: Floats,
        design: SamplingDesign,
        rows: Rows,
        corrected: Estimate | None,
    ) -> None:
        self._target, self._truth, self._predictions = target, truth, predictions
        self._design, self._rows = design, rows
        self._classes = self._classes_of(rows)
        self._plain = {self._classes: self._score(rows, self._classes)}
        """Everyone's, by the classes that are scored."""
        self._overall = corrected or self._plain[self._classes]

    def everyone(self) -> SubgroupScore:
        return SubgroupScore("", "Everyone", self._overall, len(self._classes))

    def of(self, grouping: str, group: str, rows: Rows) -> SubgroupScore:
        classes = tuple(each for each in self._classes_of(rows) if each in self._classes)
        if classes not in self._plain:
            self._plain[classes] = self._score(self._rows, classes)
        own, plain, overall = self._score(rows, classes), self._plain[classes], self._overall
        if not (own and plain and overall):
            return SubgroupScore(grouping, group, None, 0)
        value = overall.value + own.value - plain.value
        # It rests on everyone's score, so it is no surer than that.
        low = value - max(own.value - own.low, overall.value - overall.low)
        high = value + max(own.high - own.value, overall.high - overall.value)
        least = 0 if self._target.is_categorical else -np.inf
        estimate = Estimate(*np.clip([value, low, high], least, 1).tolist())
        return SubgroupScore(grouping, group, estimate, len(classes))

    def _classes_of(self, rows: Rows) -> tuple[int, ...]:
        if not self._target.is_categorical:
            return ()
        weights = subset(self._design.weights, rows)
        found = scored_classes(self._truth[rows], self._target.width, SMALLEST_GROUP, weights)
        return tuple(found.tolist())

    def _score(self, rows: Rows, classes: tuple[int, ...]) -> Estimate | None:
        if len(rows) < FEWEST_ROWS:
            return None
        design = self._design.take(rows)
        scored = self._truth[rows], self._predictions[rows], design.interval_clusters
        if self._target.is_categorical:
            return auc_estimate(*scored, SMALLEST_GROUP, design.weights, np.array(classes, np.intp))
        return r2_estimate(*scored, design.weights)
