"""Picking the best of many candidates, and what that pick is worth on rows that had no say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_stats.metrics import squared_errors
from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation
from toeboard_training.evaluation.estimate import FEWEST_SCORED_ROWS, Estimate, estimate_score


class CandidateScores:
    """All candidates' AUC or R2 on one target, with rows counted any number of times."""

    def __init__(
        self, validation: CrossValidation, target: int, candidates: Sequence[Evaluation]
    ) -> None:
        self.validation, self.target = validation, target
        self.rows = rows = validation.scored_rows(target)
        span = validation.data.spans[target]
        self.truth = validation.data.truth[rows, span]
        self.baselines = validation.baselines[rows, span]
        self.deviations = np.stack([each.deviations[rows, span] for each in candidates])
        self.predictions = np.stack(
            [validation.predictions(target, rows, each) for each in self.deviations]
        )
        self._errors = np.stack([squared_errors(self.truth, each) for each in self.predictions])
        self._reference = validation.reference(target)
        self._rankings: list[list[_Ranking]] = []
        """For each class, one per period."""
        if validation.data.targets[target].is_categorical:
            ranked = np.stack([validation.rankings(target, each) for each in self.deviations])
            periods = validation.periods[rows] == np.unique(validation.periods[rows])[:, None]
            # The corrected score leaves out rare classes, and so must the choice and its score.
            levels = np.flatnonzero(self.truth.sum(axis=0) >= FEWEST_SCORED_ROWS).tolist()
            if len(levels) < 2 or ranked.shape[2] == 2:
                levels = [*range(ranked.shape[2] == 2, ranked.shape[2])]
            self._rankings = [
                [_Ranking(ranked[:, :, level], self.truth[:, level] == 1, each) for each in periods]
                for level in levels
            ]

    def scores(self, counts: Floats | None = None) -> Floats:
        counts = np.ones(len(self.rows)) if counts is None else counts
        if not self._rankings:
            reference = squared_errors(self.truth, self._reference) @ counts
            r2: Floats = 1 - self._errors @ counts / (reference or 1)
            return r2
        aucs = [
            np.sum([each.wins(counts) for each in periods], axis=0) / pairs
            for periods in self._rankings
            if (pairs := sum(each.pairs(counts) for each in periods))
        ]
        return np.mean(aucs, axis=0) if aucs else np.full(len(self.deviations), 0.5)


class _Ranking:
    """One class against the rest. Sorting once makes each resample's AUC a running sum."""

    def __init__(self, predictions: Floats, is_member: np.ndarray, among: np.ndarray) -> None:
        self._members = np.flatnonzero(is_member & among)
        self._others = np.flatnonzero(~is_member & among)
        self._order = self._others[predictions[:, self._others].argsort(axis=1)]
        starts = np.arange(len(predictions))[:, None] * (len(self._others) + 1)
        ordered = list(zip(predictions, self._order, strict=True))
        self._below, self._up_to = (
            starts + [row[order].searchsorted(row[self._members], side) for row, order in ordered]
            for side in ("left", "right")
        )

    def pairs(self, counts: Floats) -> float:
        return float(counts[self._members].sum() * counts[self._others].sum())

    def wins(self, counts: Floats) -> Floats:
        passed = np.zeros((len(self._order), len(self._others) + 1))
        np.cumsum(counts[self._order], axis=1, out=passed[:, 1:])
        wins = (passed.take(self._below) + passed.take(self._up_to)) / 2
        result: Floats = wins @ counts[self._members]
        return result


@dataclass(frozen=True, eq=False)
class Choice:
    best: int
    """The winner on all rows."""
    naive: float
    """Its score on those same rows."""
    corrected: Estimate
    places: Rows
    """With `predictions` and `weights`: each scored row under each pick that was made without it.
    A row's weights sum to one. Averaging its predictions would score an ensemble, not a pick."""
    predictions: Floats
    weights: Floats


def choose(scored: CandidateScores, judges: Sequence[CandidateScores], seed: int) -> Choice:
    """Picks by the mean score over `judges`, and scores the pick on the target of `scored`."""
    clusters = scored.validation.data.clusters
    picked = np.zeros(scored.deviations.shape[:2])

    def chooser(counts: Floats) -> Floats:
        drawn = np.ones(clusters.max() + 1)
        drawn[clusters[scored.rows]] = counts
        best = np.mean([judge.scores(drawn[clusters[judge.rows]]) for judge in judges], 0).argmax()
        picked[best] += counts == 0
        chosen: Floats = scored.deviations[best]
        return chosen

    corrected = estimate_score(scored.validation, scored.target, chooser, seed)
    best = int(np.mean([judge.scores() for judge in judges], axis=0).argmax())
    candidates, places = np.nonzero(picked)
    return Choice(
        best,
        float(scored.scores()[best]),
        corrected,
        places,
        scored.predictions[candidates, places],
        picked[candidates, places] / picked.sum(axis=0)[places],
    )
