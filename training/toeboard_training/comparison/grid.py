"""Picks among strategies by inner cross-validated accuracy, for one categorical target.

`GridSearchCV` would fit each length of a boosting model anew; here they share one fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Rows
from toeboard_training.comparison.fitted import fit_predict
from toeboard_training.comparison.tuners import INNER_FOLDS
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.folds import make_folds
from toeboard_training.strategy import Strategy


@dataclass(frozen=True, eq=False)
class GridSearch:
    best: int
    """The position in the grid of the strategy that won on the inner folds."""
    classes: Rows
    """Strategies by rows: the likeliest class of every row, after a refit to the training rows."""


def grid_search(
    prepare: Callable[[Rows], TrainingData], train: Rows, grid: Sequence[Strategy], seed: int
) -> GridSearch:
    """`prepare` returns all rows, with features that it derives from the given rows alone."""

    def classes(data: TrainingData, fitted: Rows, predicted: Rows) -> Rows:
        training = data.take(fitted)
        deviations = np.zeros((len(grid), len(predicted), 1))
        if data.features:
            deviations = fit_predict(training, grid, data.answers[predicted], seed)
        return np.asarray((deviations + training.baseline).argmax(axis=-1))

    data, hits = prepare(train), np.zeros(len(grid))
    for fold in make_folds(data.take(train), INNER_FOLDS, seed):
        fitted, tested = train[fold.train], train[fold.test]
        hits += (classes(prepare(fitted), fitted, tested) == data.outcomes[tested, 0]).sum(axis=1)
    return GridSearch(int(hits.argmax()), classes(data, train, np.arange(len(data))))
