"""What a fitted model leans on: Garson's weights, permutation importance and coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.evaluation.folds import Fold
from toeboard_training.families.linear import LinearModel
from toeboard_training.families.network import Network
from toeboard_training.member import fit_member
from toeboard_training.preprocessing.training_set import TrainingSet
from toeboard_training.problem import Problem
from toeboard_training.strategy import Strategy
from toeboard_training.workers import Workers

_SHUFFLES = 5


@dataclass(frozen=True, eq=False)
class Weights:
    """Of one target's network, fitted anew in each fold. Both are folds by features."""

    garson: Floats
    permutation: Floats
    """The rise in held-out squared error when the feature is shuffled, over the baseline's."""


def garson(weights: Sequence[Floats]) -> Floats:
    """Inputs by outputs, from each layer's weights. Every output's shares sum to one."""
    shares = np.eye(len(weights[0]))
    for layer in weights:
        shares = shares @ np.abs(layer)
        shares /= np.maximum(shares.sum(axis=0), 1e-300)
    return shares


def network_weights(
    validation: CrossValidation, target: int, network: Strategy, workers: Workers, seed: int
) -> Weights | None:
    """None if no fold gave a network anything to learn and to be tested on."""
    tasks = [
        (validation.problem, fold, target, network, (seed + number) % 2**31)
        for number, fold in enumerate(validation.folds)
    ]
    found = [each for each in workers.map(_fold_weights, tasks) if each is not None]
    return Weights(*np.stack(found, axis=1)) if found else None


def _fold_weights(
    problem: Problem, fold: Fold, target: int, network: Strategy, seed: int
) -> Floats | None:
    training, span = TrainingSet(problem.take(fold.train), seed), problem.spans[target]
    tested = problem.take(fold.test[~np.isnan(problem.outcomes[fold.test, target])])
    truth = tested.truth[:, span] - training.problem.baseline[span]
    member = fit_member(training, network, [target])
    if not member.parts or not truth.any():
        return None
    part = member.parts[0]
    assert isinstance(part.model, Network)
    feature_of_term = np.array([term.feature for term in training.encoding.terms])
    shares = garson(part.model.weights).mean(axis=1)
    shares = np.bincount(feature_of_term[part.view.columns], shares, len(problem.features))

    def error(terms: np.ndarray) -> float:
        return float(
            ((member.deviations(terms, network.full_settings)[:, span] - truth) ** 2).sum()
        )

    rng, terms = np.random.default_rng(seed), training.encoding.apply(tested.answers)
    # The answers are drawn from all rows: a fold may be one site, whose own answers are alike.
    everyone = training.encoding.apply(problem.answers)
    donors = [everyone[rng.integers(len(everyone), size=len(terms))] for _ in range(_SHUFFLES)]
    shuffled = [
        np.mean([error(np.where(feature_of_term == feature, donor, terms)) for donor in donors])
        for feature in range(len(problem.features))
    ]
    return np.array([shares, (np.array(shuffled) - error(terms)) / (truth**2).sum()])


def coefficients(problem: Problem, target: int, linear: Strategy) -> dict[str, float]:
    """On all rows: the change in a numeric target per unit or level of each ordered feature."""
    training = TrainingSet(problem, 0)
    slopes = {}
    for part in fit_member(training, linear, [target]).parts:
        assert isinstance(part.model, LinearModel)
        per_unit = (part.model.coefficients @ part.decode)[:, 0] * part.view.scale
        for column, slope in zip(part.view.columns, per_unit.tolist(), strict=True):
            term = training.encoding.terms[column]
            if term.level is None and problem.features[term.feature].kind != "nominal":
                slopes[problem.features[term.feature].name] = slope
    return slopes
