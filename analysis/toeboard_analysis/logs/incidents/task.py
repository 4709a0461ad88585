"""One field of a log as a prediction task: its nested accuracy, and what the other fields add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_stats.classification import Classification
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor
from toeboard_stats.importance import permutation_importance
from toeboard_stats.intervals import design_effect
from toeboard_training.comparison import Fold, TrainingData, make_folds

if TYPE_CHECKING:
    from toeboard_training.comparison import FittedStrategy, GridSearch

OUTER_FOLDS = 4
SHUFFLES = 3

BOOSTING, SVM = "Boosting", "SVM"
FAMILIES = {BOOSTING: "catboost", SVM: "exact_svm"}
GRIDS: dict[str, list[dict[str, float]]] = {
    BOOSTING: [{"depth": 3, "rate": 0.3, "trees": trees} for trees in (12, 25, 50)],
    SVM: [{"cost": cost} for cost in (0.5, 10.0)],
}
# Smaller steps, since the rank of a weak feature can change with a coarser fit.
_FOR_IMPORTANCE = {"depth": 3, "rate": 0.15, "trees": 100}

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
    design: SamplingDesign
    seed: int

    @cached_property
    def clusters(self) -> Rows:
        """What the folds keep whole: sites, or else people, if there are enough of them."""
        kinds = self.design.clusters, self.design.people
        enough = (each for each in kinds if len(np.unique(each)) > OUTER_FOLDS)
        return next(enough, np.arange(len(self.target.codes)))

    @property
    def rows(self) -> Rows:
        return np.flatnonzero(self.target.codes != MISSING)

    def folds(self, rows: Rows, count: int) -> list[Fold]:
        data = self._data([]).take(rows)
        folds = make_folds(data, count, self.seed)
        return [Fold(rows[fold.train], rows[fold.test]) for fold in folds]

    def accuracy(self, outer: Sequence[tuple[Fold, Features]]) -> dict[str, Accuracy]:
        """By learner. They are fitted together, as they share each fold's preparation."""
        from toeboard_training.comparison import Strategy, grid_search  # Only workers need these.

        learners = [learner for learner, grid in GRIDS.items() for _ in grid]
        grid = [Strategy(FAMILIES[name], each) for name, own in GRIDS.items() for each in own]
        prepare = {features: partial(self._prepared, features) for _, features in outer}
        searches = grid_search([(fold, prepare[own]) for fold, own in outer], grid, self.seed)
        searched = [(fold, search) for (fold, _), search in zip(outer, searches, strict=True)]
        return {
            name: self._scored(searched, [at for at, each in enumerate(learners) if each == name])
            for name in GRIDS
        }

    def _scored(self, searched: Sequence[tuple[Fold, "GridSearch"]], among: list[int]) -> Accuracy:
        truth = self.target.codes
        tested, by_setting, nested, commonest, refitted = [], [], [], [], []
        for fold, search in searched:
            new, seen = (search.classes[among][:, rows] for rows in (fold.test, fold.train))
            tested.append(truth[fold.test])
            by_setting.append(new)
            nested.append(search.classes[search.best(among), fold.test])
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
        from toeboard_training.comparison import INNER_FOLDS, FittedStrategy, Strategy

        boosting = Strategy(FAMILIES[BOOSTING], _FOR_IMPORTANCE)
        data, rng = self._data(features), np.random.default_rng(self.seed)
        rises, baseline_errors, folds = [], [], self.folds(rows, INNER_FOLDS)
        for fold in folds:
            fitted = FittedStrategy(data.take(fold.train), boosting, 0, self.seed)
            tested = data.take(fold.test)
            # Features by shuffles by rows, so that each feature has orders of its own.
            permuted = rng.permuted(np.stack([tested.answers.T] * SHUFFLES, axis=1), axis=2)
            loss = partial(_brier_scores, fitted, tested.truth)
            rises.append(
                permutation_importance(loss, tested.answers, list(permuted.transpose(1, 2, 0)))
            )
            baseline_errors.append(((tested.truth - fitted.baseline) ** 2).sum(axis=1))
        shares = np.hstack(rises) / max(np.concatenate(baseline_errors).mean(), 1e-12)
        clusters = self.clusters[np.concatenate([fold.test for fold in folds])]
        variances = shares.var(axis=1) * [design_effect(each, clusters) for each in shares]
        return shares.mean(axis=1), np.sqrt(variances / len(clusters))

    def _prepared(self, features: Features, rows: Rows) -> TrainingData:
        return self._data(features(rows))

    def _data(self, features: Sequence[Factor]) -> TrainingData:
        codes = np.column_stack([each.codes for each in (*features, self.target)])
        values = np.where(codes == MISSING, np.nan, codes)
        variables = tuple(_variable(each, "feature") for each in features)
        targets = (_variable(self.target, "target"),)
        return TrainingData(variables, targets, values[:, :-1], values[:, -1:], self.clusters)


def _brier_scores(fitted: "FittedStrategy", truth: Floats, answers: Floats) -> Floats:
    return np.asarray(((fitted.predict(answers) - truth) ** 2).sum(axis=1))


def _variable(column: Factor, role: Literal["feature", "target"]) -> Variable:
    name = column.name
    kind: Literal["ordinal", "nominal"] = "ordinal" if column.is_ordered else "nominal"
    return Variable(name, kind, role, name, (name,), column.levels, column.labels)
