"""The hinge-loss SVM with an exact RBF kernel. Its support vectors are training rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from optuna.distributions import FloatDistribution
from scipy.special import softmax
from sklearn.svm import SVC, SVR

from toeboard_core.arrays import Floats
from toeboard_training.families.family import EncodedData, Family
from toeboard_training.families.knn import HoldsRows
from toeboard_training.ridge import Inputs

# A row on the margin gets odds of e^2 to 1. Platt scaling would cost five more fits.
_LOG_ODDS_AT_MARGIN = 2.0
# Up to here, one matrix product gives the kernel several times sooner than libsvm's own loop.
_MOST_KERNEL_ROWS = 1500


@dataclass(frozen=True, eq=False)
class SupportVectorClassifier(HoldsRows):
    """Its probabilities rank rows and name the SVM's own class, but are not calibrated."""

    machine: SVC
    classifies: bool = True

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        margins = self.machine.decision_function(inputs)
        if margins.ndim == 1:
            margins = np.column_stack([np.zeros(len(inputs)), margins])
        probabilities: Floats = softmax(_LOG_ODDS_AT_MARGIN * margins, axis=1)
        return probabilities


@dataclass(frozen=True, eq=False)
class SupportVectorRegressor(HoldsRows):
    machines: list[SVR]
    classifies: bool = False

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        return np.column_stack([machine.predict(inputs) for machine in self.machines])


def _rbf(gamma: float, first: Inputs, second: Inputs) -> Floats:
    """In single precision, which is how libsvm holds a kernel."""
    exponents = (2 * gamma * first) @ second.T
    exponents -= gamma * np.square(first).sum(axis=1, keepdims=True)
    exponents -= gamma * np.square(second).sum(axis=1)
    return np.asarray(np.exp(exponents, out=exponents), np.float64)


def _fit(
    data: EncodedData, settings: Mapping[str, Any]
) -> SupportVectorClassifier | SupportVectorRegressor:
    inputs, weights = data.inputs, data.weights
    variance = max(float(inputs.var(axis=0).sum()), 1e-12)
    kernel = {"C": settings["cost"], "gamma": settings["gamma"] / variance}
    if data.classes is not None:
        # Equal rows are one row of their total weight: the same machine, several times sooner.
        rows = np.ascontiguousarray(np.column_stack([inputs, data.classes]))
        keys = rows.view(f"V{rows[0].nbytes}").ravel()
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(pattern, weights).astype(np.float64)
        if len(first) <= _MOST_KERNEL_ROWS:
            kernel["kernel"] = partial(_rbf, kernel["gamma"])
        return SupportVectorClassifier(
            SVC(**kernel).fit(inputs[first], data.classes[first], totals)
        )
    return SupportVectorRegressor(
        [SVR(**kernel).fit(inputs, output, weights) for output in data.outputs.T]
    )


EXACT_SVM = Family(
    letter="S",
    fit=_fit,
    space={
        "cost": FloatDistribution(0.1, 100, log=True),
        # A multiple of 1 / the inputs' total variance, which is scikit-learn's "scale".
        "gamma": FloatDistribution(0.03, 10, log=True),
    },
    defaults={"cost": 1.0, "gamma": 1.0},
    keeps_rows=True,
)
