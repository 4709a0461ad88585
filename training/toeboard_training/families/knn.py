"""k-nearest neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import IntDistribution
from sklearn.neighbors import NearestNeighbors

from toeboard_core.arrays import Floats
from toeboard_core.errors import ModelError
from toeboard_training.export.graph import Graph
from toeboard_training.families.family import Examples, Family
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


def _fit(examples: Examples, settings: Mapping[str, Any]) -> Neighbours:
    weights = np.ones(len(examples.inputs)) if examples.weights is None else examples.weights
    return Neighbours(NearestNeighbors().fit(examples.inputs), examples.outputs, weights)


KNN = Family(
    letter="K",
    fit=_fit,
    space={"neighbours": IntDistribution(1, 50, log=True)},
    defaults={"neighbours": 10},
    length="neighbours",
    keeps_rows=True,
)
