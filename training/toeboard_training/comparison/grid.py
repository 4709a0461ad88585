"""Picks among strategies by nested cross-validated accuracy, for one categorical target.

`GridSearchCV` would fit each length of a boosting model anew; here they share one fit. An outer
fold's inner folds are the other outer folds, so a fit that leaves out two serves them both.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_training.comparison.fitted import fit_predict
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.folds import Fold
from toeboard_training.strategy import Strategy

Prepare = Callable[[Rows], TrainingData]
"""Returns all rows, with features that it derives from the given rows alone."""


@dataclass(frozen=True, eq=False)
class GridSearch:
    inner_hits: Floats
    """For each strategy, the rows that it got right in the inner folds."""
    classes: Rows
    """Strategies by rows: the likeliest class of every row, after a refit to the training rows."""

    def best(self, among: Sequence[int]) -> int:
        """Of these positions in the grid, the one that won on the inner folds."""
        return max(among, key=self.inner_hits.__getitem__)


def grid_search(
    outer: Sequence[tuple[Fold, Prepare]], grid: Sequence[Strategy], seed: int
) -> Iterator[GridSearch]:
    """One search in each fold. Folds share their inner fits if they have the same `Prepare`."""

    def classes(data: TrainingData, fitted: Rows, predicted: Rows) -> Rows:
        training = data.take(fitted)
        deviations = np.zeros((len(grid), len(predicted), 1))
        if data.features:
            deviations = fit_predict(training, grid, data.answers[predicted], seed)
        return np.asarray((deviations + training.baseline).argmax(axis=-1))

    @cache
    def hits(prepare: Prepare, left_out: frozenset[Fold]) -> dict[Fold, Rows]:
        first, second = left_out
        fitted, tested = (
            np.intersect1d(first.train, second.train),
            np.union1d(first.test, second.test),
        )
        if not len(fitted):
            return dict.fromkeys(left_out, np.zeros(len(grid), dtype=np.intp))
        data = prepare(fitted)
        is_right = classes(data, fitted, tested) == data.outcomes[tested, 0]
        return {fold: is_right[:, np.isin(tested, fold.test)].sum(axis=1) for fold in left_out}

    for fold, prepare in outer:
        inner = (other for other, _ in outer if other is not fold)
        total = sum(
            (hits(prepare, frozenset((fold, other)))[other] for other in inner), np.zeros(len(grid))
        )
        data = prepare(fold.train)
        yield GridSearch(
            np.asarray(total, np.float64), classes(data, fold.train, np.arange(len(data)))
        )
