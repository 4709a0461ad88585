"""The vote on features, repeated on those it keeps for as long as the score rises."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from toeboard_core.arrays import Mask
from toeboard_training.comparison.tuners import INNER_FOLDS
from toeboard_training.comparison.vote import voted_features
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.evaluation.folds import make_folds
from toeboard_training.strategy import Strategy
from toeboard_training.workers import in_this_process


@dataclass(frozen=True, eq=False)
class Round:
    kept: Mask
    score: float
    """A linear model's mean over the targets. It picks a round, and is no estimate of skill."""


def revoted_features(data: TrainingData, seed: int) -> Mask:
    """A `Selector`."""
    first = voted_features(data, seed)
    return best_round(rounds).kept if (rounds := voting_rounds(data, first, seed)) else first


def best_round(rounds: Sequence[Round]) -> Round:
    return max(rounds, key=lambda each: each.score)


def voting_rounds(data: TrainingData, kept: Mask, seed: int) -> list[Round]:
    """From what the first vote `kept`, until a vote changes nothing or the score stops rising."""
    rounds: list[Round] = []
    while kept.any():
        features = tuple(compress(data.features, kept))
        narrowed = replace(data, features=features, answers=data.answers[:, kept])
        rounds.append(Round(kept, _score(narrowed, seed)))
        if best_round(rounds) is not rounds[-1]:
            break
        again = voted_features(narrowed, seed)
        if again.all():
            break
        kept = kept.copy()
        kept[np.flatnonzero(kept)] = again
    return rounds


def _score(data: TrainingData, seed: int) -> float:
    # Only a choice comes out of these folds, so they need not be in time order.
    data = replace(data, times=None)
    validation = CrossValidation(data, make_folds(data, INNER_FOLDS, seed), seed)
    with in_this_process() as workers:
        (result,) = validation.evaluate([Strategy("linear")], workers)
    scored = [target for target in range(len(data.targets)) if len(validation.scored_rows(target))]
    values = [validation.score(target, result.deviations).value for target in scored]
    return float(np.nan_to_num(values or [0]).mean())
