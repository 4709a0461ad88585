"""The text model as a member of the ensemble: its predictions of one target, recalibrated.

The text model is fitted by likelihood, once per fold. The search tunes temperature scaling (Guo
and others, 2017) and logit adjustment (Menon and others, 2021) on it, for the squared error.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import FloatDistribution
from scipy.special import softmax

from toeboard_core.arrays import Floats
from toeboard_training.families.family import EncodedData, Family, Model
from toeboard_training.families.linear import LinearModel
from toeboard_training.onnx_graph import Graph
from toeboard_training.ridge import Inputs

_LEAST = np.float32(1e-9)


@dataclass(frozen=True, eq=False)
class Recalibrated:
    sharpness: np.float32
    shifts: Inputs
    classifies: bool = True

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        scores = np.log(inputs + _LEAST) * self.sharpness + self.shifts
        return np.asarray(softmax(scores, axis=1), np.float64)

    def export(self, graph: Graph, inputs: str) -> str:
        logs = graph.add("Log", graph.add("Add", inputs, np.array(_LEAST)))
        scores = graph.add("Add", graph.add("Mul", logs, np.array(self.sharpness)), self.shifts)
        return graph.add("Softmax", scores)


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> Model:
    """The inputs are the text model's probabilities, or its estimate of a number."""
    sharpness, means = settings["sharpness"], np.average(data.inputs, 0, data.weights)
    if len(means) == 1:
        return LinearModel(np.array([[sharpness]]), (1 - sharpness) * means)
    shifts = -settings["rare_class_boost"] * np.log(means + _LEAST)
    return Recalibrated(np.float32(sharpness), shifts.astype(np.float32))


TEXT = Family(
    letter="W",
    fit=_fit,
    space={
        "sharpness": FloatDistribution(0.8, 1.4, log=True),
        "rare_class_boost": FloatDistribution(-0.3, 0.3),
    },
    defaults={"sharpness": 1.0, "rare_class_boost": 0.0},
)
