"""k-nearest neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import IntDistribution
from sklearn.neighbors import NearestNeighbors

from toeboard_core.arrays import Floats
from toeboard_core.errors import ModelError
from toeboard_training.families.family import EncodedData, Family
from toeboard_training.onnx_graph import Graph
from toeboard_training.ridge import Inputs


class HoldsRows:
    def export(self, graph: Graph, inputs: str) -> str:
        raise ModelError("This model holds respondents' answers, so it cannot be stored.")


@dataclass(frozen=True, eq=False)
class Neighbours(HoldsRows):
    index: NearestNeighbors
    outputs: Floats
    weights: Floats
    classifies: bool = False

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        count = min(settings["neighbours"], len(self.outputs))
        nearest = self.index.kneighbors(inputs, count, return_distance=False)
        weights = self.weights[nearest][:, :, None]
        means: Floats = (self.outputs[nearest] * weights).sum(axis=1) / weights.sum(axis=1)
        return means


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> Neighbours:
    weights = np.ones(len(data.inputs)) if data.weights is None else data.weights
    return Neighbours(NearestNeighbors().fit(data.inputs), data.outputs, weights)


KNN = Family(
    letter="K",
    fit=_fit,
    space={"neighbours": IntDistribution(1, 50, log=True)},
    defaults={"neighbours": 10},
    length="neighbours",
    keeps_rows=True,
)
