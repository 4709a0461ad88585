"""Fixed strategies fitted to given rows: their predictions, and what they lean on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.inference.encoding import EncodedFeature
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import predict_rows
from toeboard_training.families.network import Network
from toeboard_training.member import fit_member
from toeboard_training.preprocessing.prepared import PreparedData
from toeboard_training.strategy import Strategy


def fit_predict(
    data: TrainingData, strategies: Sequence[Strategy], answers: Floats, seed: int
) -> Floats:
    """Strategies by rows of `answers` by target columns: the predictions less `data.baseline`."""
    # Logs repeat themselves, so each pattern of answers is predicted once.
    rows = np.ascontiguousarray(answers).view(f"V{answers[0].nbytes}").ravel()
    _, first, pattern = np.unique(rows, return_index=True, return_inverse=True)
    results = predict_rows(PreparedData(data, seed), answers[first], strategies)
    return np.array([deviations[pattern] for deviations, _ in results])


@dataclass(frozen=True, eq=False)
class Layer:
    """Its values are activation(inputs @ weights + biases)."""

    weights: Floats
    biases: Floats
    activation: str


class FittedStrategy:
    """One strategy, fitted for one target."""

    def __init__(self, data: TrainingData, strategy: Strategy, target: int, seed: int) -> None:
        prepared = PreparedData(data, seed)
        self._features, self._encoding = data.features, prepared.encoding
        self._span, self._settings = data.spans[target], strategy.full_settings
        self._member = fit_member(prepared, strategy, [target])
        self.baseline = data.baseline[self._span]

    @property
    def is_constant(self) -> bool:
        """Whether the rows left nothing to learn."""
        return not self._member.submodels

    def predict(self, answers: Floats) -> Floats:
        """A column per class, not held between 0 and 1, or one column of values."""
        deviations = self._member.deviations(self._encoding.apply(answers), self._settings)
        return self.baseline + deviations[:, self._span]

    def garson_shares(self) -> Floats:
        """For a network, each feature's share of the connection weights."""
        (submodel,) = self._member.submodels
        assert isinstance(submodel.model, Network)
        features = [self._encoding.terms[at].feature for at in submodel.transformer.columns]
        shares = garson(submodel.model.weights).mean(axis=1)
        return np.bincount(features, shares, len(self._features)).astype(np.float64)

    def inputs(self, answers: Floats) -> tuple[list[EncodedFeature], Floats]:
        """The model's inputs, and their values for these rows before any scaling."""
        (submodel,) = self._member.submodels
        columns = submodel.transformer.columns
        values = self._encoding.apply(answers)[:, columns].astype(np.float64)
        return [self._encoding.terms[at] for at in columns], values

    def layers(self) -> list[Layer]:
        """A network's, from `inputs` to `predict`. The last only restores the target's units."""
        (submodel,) = self._member.submodels
        network, transformer = submodel.model, submodel.transformer
        assert isinstance(network, Network)
        first, *others = (
            Layer(layer[:-1], layer[-1], name)
            for layer, name in zip(network.layers, network.activations, strict=True)
        )
        weights = first.weights * transformer.scale[:, None]
        shift = self.baseline + network.shift @ submodel.decode + submodel.bias
        return [
            Layer(weights, first.biases - transformer.centre @ weights, first.activation),
            *others,
            Layer(network.gain[:, None] * submodel.decode, shift, "purelin"),
        ]


def garson(weights: Sequence[Floats]) -> Floats:
    """Inputs by outputs, from each layer's weights. Every output's shares sum to one."""
    shares = np.eye(len(weights[0]))
    for layer in weights:
        shares = shares @ np.abs(layer)
        shares /= np.maximum(shares.sum(axis=0), 1e-300)
    return shares
