"""Ridge and logistic regression."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from toeboard_core.arrays import Floats
from toeboard_training.families.family import EncodedData, Family
from toeboard_training.onnx_graph import Graph
from toeboard_training.ridge import Inputs, Ridge, fit_ridge


@dataclass(frozen=True, eq=False)
class LinearModel:
    coefficients: Floats
    intercept: Floats
    classifies: bool = False

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        scores: Floats = inputs @ self.coefficients + self.intercept
        return softmax(scores, axis=1) if self.classifies else scores

    def export(self, graph: Graph, inputs: str) -> str:
        scores = graph.affine(inputs, self.coefficients, self.intercept)
        return graph.add("Softmax", scores) if self.classifies else scores


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> LinearModel:
    ridge = fit_ridge(data.inputs, data.outputs, data.weights, settings["penalty"])
    if settings["loss"] == "log" and data.classes is not None:
        return _logistic(data, ridge)
    return LinearModel(ridge.coefficients, ridge.intercept)


def _logistic(data: EncodedData, ridge: Ridge) -> LinearModel:
    assert data.classes is not None
    shares = np.bincount(data.classes, data.weights)
    shares = shares / shares.sum()
    # Near the class shares, this is the ridge penalty carried over to the log-odds scale.
    penalty = np.mean(shares * (1 - shares)) / np.mean(1 / ridge.penalties)
    model = LogisticRegression(C=1 / penalty, max_iter=200)
    model.fit(data.inputs.astype(np.float64), data.classes, data.weights)
    coefficients, intercept = model.coef_.T, model.intercept_
    if len(shares) == 2:
        coefficients, intercept = coefficients * [0, 1], intercept * [0, 1]
    return LinearModel(coefficients, intercept, classifies=True)


LINEAR = Family(
    letter="L",
    fit=_fit,
    space={
        "loss": CategoricalDistribution(["squared", "log"]),
        "penalty": FloatDistribution(0.1, 10, log=True),
    },
    defaults={"loss": "log", "penalty": 1.0},
)
