"""Nested cross-validation of one field predicted from others, on the shared training path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_stats.classification import Classification
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor
from toeboard_stats.intervals import design_effect
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import predict_rows
from toeboard_training.evaluation.folds import Fold, make_folds
from toeboard_training.preprocessing.prepared import PreparedData
from toeboard_training.strategy import Strategy

OUTER_FOLDS, INNER_FOLDS = 4, 3
SHUFFLES = 3

BOOSTING, SVM = "Boosting", "SVM"
GRIDS = {
    BOOSTING: [
        Strategy("catboost", {"depth": 3, "rate": 0.15, "trees": trees}) for trees in (25, 50, 100)
    ],
    SVM: [Strategy("exact_svm", {"cost": cost}) for cost in (0.5, 10.0)],
}

Features = Callable[[Rows], Sequence[Factor]]
"""The features for every row, prepared by looking at these training rows only."""


@dataclass(frozen=True)
class Accuracy:
    nested: Classification
    """Settings are chosen inside each outer fold. This is the one to believe."""
    unnested: float
    """The best setting's accuracy, on the same folds that chose it."""
    fitted_rows: float
    """The best accuracy on the rows that the models were fitted to."""
    baseline: float
    """Always guessing the training rows' commonest class."""


@dataclass(frozen=True, eq=False)
class Task:
    """One field to predict."""

    target: Factor
    sample: SamplingDesign
    seed: int

    @cached_property
    def clusters(self) -> Rows:
        """What the folds keep whole: sites, or else people, if there are enough of them."""
        kinds = self.sample.clusters, self.sample.people
        enough = (each for each in kinds if len(np.unique(each)) > OUTER_FOLDS)
        return next(enough, np.arange(len(self.target.codes)))

    @property
    def rows(self) -> Rows:
        return np.flatnonzero(self.target.codes != MISSING)

    def folds(self, rows: Rows, count: int) -> list[Fold]:
        data = self._data([]).take(rows)
        folds = make_folds(data, count, self.seed)
        return [Fold(rows[fold.train], rows[fold.test]) for fold in folds]

    def accuracy(self, learner: str, outer: Sequence[tuple[Fold, Features]]) -> Accuracy:
        grid, truth = GRIDS[learner], self.target.codes
        tested, by_setting, nested, commonest, refitted = [], [], [], [], []
        for fold, features in outer:
            hits = np.zeros(len(grid))
            for inner in self.folds(fold.train, INNER_FOLDS):
                hits += (self._classes(features, inner, grid) == truth[inner.test]).sum(axis=1)
            everything = Fold(fold.train, np.append(fold.test, fold.train))
            new, seen = np.hsplit(self._classes(features, everything, grid), [len(fold.test)])
            tested.append(truth[fold.test])
            by_setting.append(new)
            nested.append(new[hits.argmax()])
            commonest.append(tested[-1] == np.bincount(truth[fold.train]).argmax())
            refitted.append(seen == truth[fold.train])
        return Accuracy(
            nested=Classification.of(np.concatenate(tested), np.concatenate(nested)),
            unnested=float((np.hstack(by_setting) == np.concatenate(tested)).mean(axis=1).max()),
            fitted_rows=float(np.hstack(refitted).mean(axis=1).max()),
            baseline=float(np.concatenate(commonest).mean()),
        )

    def importance(self, features: Sequence[Factor], rows: Rows) -> tuple[Floats, Floats]:
        """How far boosting's held-out Brier score worsens when each feature is shuffled.

        Returns the rise and its standard error, both as shares of the baseline's score.
        """
        data, rng = self._data(features), np.random.default_rng(self.seed)
        rises, baseline_errors, folds = [], [], self.folds(rows, INNER_FOLDS)
        for fold in folds:
            answers, truth = data.answers[fold.test], data.truth[fold.test]
            copies = np.tile(answers, (len(features) + 1, SHUFFLES, 1, 1))
            for place in range(len(features)):
                copies[place, :, :, place] = rng.permuted(copies[place, :, :, place], axis=1)
            stacked = copies.reshape(-1, len(features))
            (predicted,) = self._predict(data, fold.train, stacked, GRIDS[BOOSTING][-1:])
            errors = ((predicted.reshape(*copies.shape[:3], -1) - truth) ** 2).sum(axis=-1)
            rises.append((errors[:-1] - errors[-1]).mean(axis=1))
            baseline_errors.append(((truth - data.take(fold.train).baseline) ** 2).sum(axis=1))
        shares = np.hstack(rises) / max(np.concatenate(baseline_errors).mean(), 1e-12)
        clusters = self.clusters[np.concatenate([fold.test for fold in folds])]
        variances = shares.var(axis=1) * [design_effect(each, clusters) for each in shares]
        return shares.mean(axis=1), np.sqrt(variances / len(clusters))

    def _classes(self, features: Features, fold: Fold, grid: Sequence[Strategy]) -> Rows:
        chosen = features(fold.train)
        if not chosen:
            commonest = np.bincount(self.target.codes[fold.train]).argmax()
            return np.full((len(grid), len(fold.test)), commonest)
        data = self._data(chosen)
        probabilities = self._predict(data, fold.train, data.answers[fold.test], grid)
        return np.asarray(probabilities.argmax(axis=-1))

    def _predict(
        self, data: TrainingData, train: Rows, answers: Floats, grid: Sequence[Strategy]
    ) -> Floats:
        training = PreparedData(data.take(train), self.seed)
        # Logs repeat themselves, so each pattern of answers is predicted once.
        rows = np.ascontiguousarray(answers).view(f"V{answers[0].nbytes}").ravel()
        _, first, pattern = np.unique(rows, return_index=True, return_inverse=True)
        deviations = np.array([each for each, _ in predict_rows(training, answers[first], grid)])
        return deviations[:, pattern] + training.data.baseline

    def _data(self, features: Sequence[Factor]) -> TrainingData:
        codes = np.column_stack([each.codes for each in (*features, self.target)])
        values = np.where(codes == MISSING, np.nan, codes)
        variables = tuple(_variable(each, "feature") for each in features)
        targets = (_variable(self.target, "target"),)
        return TrainingData(variables, targets, values[:, :-1], values[:, -1:], self.clusters)


def _variable(column: Factor, role: Literal["feature", "target"]) -> Variable:
    name = column.name
    kind: Literal["ordinal", "nominal"] = "ordinal" if column.is_ordered else "nominal"
    return Variable(name, kind, role, name, (name,), column.levels, column.labels)
