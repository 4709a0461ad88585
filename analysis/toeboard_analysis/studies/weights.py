"""What a fitted model leans on: Garson's weights, permutation importance and coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.evaluation.folds import Fold
from toeboard_training.families.linear import LinearModel
from toeboard_training.families.network import Network
from toeboard_training.member import fit_member
from toeboard_training.preprocessing.prepared import PreparedData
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
        (validation.data, fold, target, network, (seed + number) % 2**31)
        for number, fold in enumerate(validation.folds)
    ]
    found = [each for each in workers.map(_fold_weights, tasks) if each is not None]
    return Weights(*np.stack(found, axis=1)) if found else None


def _fold_weights(
    data: TrainingData, fold: Fold, target: int, network: Strategy, seed: int
) -> Floats | None:
    training, span = PreparedData(data.take(fold.train), seed), data.spans[target]
    tested = data.take(fold.test[~np.isnan(data.outcomes[fold.test, target])])
    truth = tested.truth[:, span] - training.data.baseline[span]
    member = fit_member(training, network, [target])
    if not member.submodels or not truth.any():
        return None
    submodel = member.submodels[0]
    assert isinstance(submodel.model, Network)
    feature_of_term = np.array([term.feature for term in training.encoding.terms])
    shares = garson(submodel.model.weights).mean(axis=1)
    shares = np.bincount(feature_of_term[submodel.transformer.columns], shares, len(data.features))

    def error(encoded: np.ndarray) -> float:
        return float(
            ((member.deviations(encoded, network.full_settings)[:, span] - truth) ** 2).sum()
        )

    rng, encoded = np.random.default_rng(seed), training.encoding.apply(tested.answers)
    # The answers are drawn from all rows: a fold may be one site, whose own answers are alike.
    everyone = training.encoding.apply(data.answers)
    donors = [everyone[rng.integers(len(everyone), size=len(encoded))] for _ in range(_SHUFFLES)]
    shuffled = [
        np.mean([error(np.where(feature_of_term == feature, donor, encoded)) for donor in donors])
        for feature in range(len(data.features))
    ]
    return np.array([shares, (np.array(shuffled) - error(encoded)) / (truth**2).sum()])


def coefficients(data: TrainingData, target: int, linear: Strategy) -> dict[str, float]:
    """On all rows: the change in a numeric target per unit or level of each ordered feature."""
    training = PreparedData(data, 0)
    slopes = {}
    for submodel in fit_member(training, linear, [target]).submodels:
        assert isinstance(submodel.model, LinearModel)
        per_unit = (submodel.model.coefficients @ submodel.decode)[
            :, 0
        ] * submodel.transformer.scale
        for column, slope in zip(submodel.transformer.columns, per_unit.tolist(), strict=True):
            term = training.encoding.terms[column]
            if term.level is None and data.features[term.feature].kind != "nominal":
                slopes[data.features[term.feature].name] = slope
    return slopes
