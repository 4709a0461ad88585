"""What a network leans on: Garson's weights and permutation importance."""

from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_stats.importance import permutation_importance
from toeboard_training.comparison import (
    CrossValidation,
    FittedStrategy,
    Fold,
    Strategy,
    TrainingData,
)
from toeboard_training.workers import Workers

_SHUFFLES = 5


@dataclass(frozen=True, eq=False)
class Weights:
    """Of one target's network, fitted anew in each fold. Both are folds by features."""

    garson: Floats
    permutation: Floats
    """The rise in held-out squared error when the feature is shuffled, over the baseline's."""


def network_weights(
    validation: CrossValidation, target: int, network: Strategy, workers: Workers, seed: int
) -> Weights | None:
    """None if no fold gave a network anything to learn and to be tested on."""
    tasks = [
        (validation.data, fold, target, network, (seed + number) % 2**31)
        for number, fold in enumerate(validation.folds)
    ]
    found = [each for each in workers.map(_fold_weights, tasks) if each is not None]
    return Weights(*np.stack(found, axis=1)) if found else None


def _fold_weights(
    data: TrainingData, fold: Fold, target: int, network: Strategy, seed: int
) -> Floats | None:
    fitted = FittedStrategy(data.take(fold.train), network, target, seed)
    tested = data.take(fold.test[~np.isnan(data.outcomes[fold.test, target])])
    truth = tested.truth[:, data.spans[target]]
    baseline_error = ((truth - fitted.baseline) ** 2).sum()
    if fitted.is_constant or not baseline_error:
        return None

    def error(answers: Floats) -> Floats:
        return np.asarray(((fitted.predict(answers) - truth) ** 2).sum())

    rng = np.random.default_rng(seed)
    # The answers are drawn from all rows: a fold may be one site, whose own answers are alike.
    donors = [data.answers[rng.integers(len(data), size=len(tested))] for _ in range(_SHUFFLES)]
    rises = permutation_importance(error, tested.answers, donors)
    return np.array([fitted.garson_shares(), rises / baseline_error])
