"""A least-squares SVM on random Fourier features, which unlike an exact kernel keeps no rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import FloatDistribution

from toeboard_core.arrays import Floats
from toeboard_training.families.family import EncodedData, Family
from toeboard_training.families.linear import LinearModel
from toeboard_training.onnx_graph import Graph
from toeboard_training.ridge import Inputs, fit_ridge

_WAVES = 256


@dataclass(frozen=True, eq=False)
class RandomFeatureSvm:
    frequencies: Inputs
    phases: Inputs
    head: LinearModel
    classifies: bool = False

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        waves = np.cos(inputs @ self.frequencies + self.phases)
        return self.head.predict(np.hstack([inputs, waves]), settings)

    def export(self, graph: Graph, inputs: str) -> str:
        waves = graph.add("Cos", graph.affine(inputs, self.frequencies, self.phases))
        return self.head.export(graph, graph.add("Concat", inputs, waves, axis=1))


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> RandomFeatureSvm:
    """The kernel is linear plus RBF: a few hundred waves alone would blur a linear trend."""
    rng = np.random.default_rng(data.seed)
    inputs = data.inputs
    variance = max(float(inputs.var(axis=0).sum()), 1e-12)
    spread = np.sqrt(settings["gamma"] / variance)
    frequencies = rng.normal(0, spread, (inputs.shape[1], _WAVES)).astype(np.float32)
    phases = rng.uniform(0, 2 * np.pi, _WAVES).astype(np.float32)
    waves = np.cos(inputs @ frequencies + phases)
    height = np.sqrt(settings["curvature"] * variance / max(float(waves.var(axis=0).sum()), 1e-12))
    heights = np.r_[np.ones(inputs.shape[1]), np.full(_WAVES, height)].astype(np.float32)
    expanded = np.hstack([inputs, waves]) * heights
    ridge = fit_ridge(expanded, data.outputs, data.weights, settings["penalty"])
    head = LinearModel(ridge.coefficients * heights[:, None], ridge.intercept)
    return RandomFeatureSvm(frequencies, phases, head)


SVM = Family(
    letter="S",
    fit=_fit,
    space={
        "gamma": FloatDistribution(0.1, 5, log=True),
        "curvature": FloatDistribution(0.2, 10, log=True),
        "penalty": FloatDistribution(0.1, 10, log=True),
    },
    defaults={"gamma": 0.6, "curvature": 2.0, "penalty": 1.0},
)
