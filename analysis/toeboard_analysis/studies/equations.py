"""The chosen network and the linear regression, fitted on all rows and written out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Variable
from toeboard_core.inference.encoding import MISSING_LEVEL, EncodedFeature
from toeboard_stats.coefficients import Coefficient, wald_tests
from toeboard_stats.regression import independent_columns, regress
from toeboard_training.comparison import FittedStrategy, Layer, Strategy, TrainingData


@dataclass(frozen=True)
class Input:
    feature: Variable
    level: int | None
    """Set for an indicator, which is 1 at that level and otherwise 0."""

    @property
    def name(self) -> str:
        return self.feature.name + self._suffix

    @property
    def wording(self) -> str:
        return self.feature.wording + self._suffix

    @property
    def _suffix(self) -> str:
        if self.level is None:
            return ""
        return (
            f" [{'no answer' if self.level == MISSING_LEVEL else self.feature.labels[self.level]}]"
        )


@dataclass(frozen=True, eq=False)
class NetworkEquation:
    strategy: Strategy
    inputs: Sequence[Input]
    layers: Sequence[Layer]

    def to_json(self) -> dict[str, Any]:
        return {
            "settings": self.strategy.full_settings,
            "inputs": [each.name for each in self.inputs],
            "layers": [
                vars(layer) | {"weights": layer.weights.tolist(), "biases": layer.biases.tolist()}
                for layer in self.layers
            ],
        }


@dataclass(frozen=True, eq=False)
class RegressionEquation:
    rows: int
    intercept: Coefficient
    terms: dict[Input, Coefficient]

    @property
    def slopes(self) -> dict[str, float]:
        """Of the features that have an order, per unit or level."""
        return {term.name: each.value for term, each in self.terms.items() if term.level is None}

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "intercept": _as_json(self.intercept),
            "terms": {term.name: _as_json(each) for term, each in self.terms.items()},
        }


def _as_json(each: Coefficient) -> dict[str, float]:
    interval = {"low": each.estimate.low, "high": each.estimate.high}
    return {"estimate": each.value, "se": each.error} | interval | {"p": each.p}


def _named(terms: Sequence[EncodedFeature], data: TrainingData) -> list[Input]:
    return [Input(data.features[term.feature], term.level) for term in terms]


def _is_rare(values: Floats) -> Mask:
    """The inputs that set only a few rows apart, whose outcome their weight would give away."""
    return np.asarray((values != np.median(values, axis=0)).sum(axis=0) < SMALLEST_GROUP)


def network_equation(
    data: TrainingData, target: int, network: Strategy, seed: int
) -> NetworkEquation | None:
    fitted = FittedStrategy(data, network, target, seed)
    if fitted.is_constant:
        return None
    terms, values = fitted.inputs(data.answers[~np.isnan(data.outcomes[:, target])])
    first, *others = fitted.layers()
    first = replace(first, weights=np.where(_is_rare(values)[:, None], np.nan, first.weights))
    return NetworkEquation(network, _named(terms, data), [first, *others])


def regression_equation(
    data: TrainingData, target: int, linear: Strategy
) -> RegressionEquation | None:
    """Least squares on the inputs that `linear` takes, for a number or a binary target."""
    variable = data.targets[target]
    data = data.take(~np.isnan(data.outcomes[:, target]))
    fitted = FittedStrategy(data, linear, target, seed=0)
    if variable.kind not in ("numeric", "binary") or fitted.is_constant:
        return None
    terms, values = fitted.inputs(data.answers)
    # Answers go in as given, not fenced in as for a model, so that any program gives the same.
    given = data.answers[:, [term.feature for term in terms]]
    values = np.where(~np.isnan(given) & [term.level is None for term in terms], given, values)
    levels = [term for term in terms if term.level not in (None, MISSING_LEVEL)]
    # Each feature's commonest level is its reference, which the rare ones join.
    references = {term.feature: term for term in sorted(levels, key=lambda term: term.mean)}
    is_reference = np.array([references.get(term.feature) is term for term in terms])
    usable = np.flatnonzero(~_is_rare(values) & ~is_reference)
    centred = values[:, usable] - values[:, usable].mean(axis=0)
    kept = usable[independent_columns(centred / centred.std(axis=0))]
    x, y = np.column_stack([np.ones(len(data)), values[:, kept]]), data.outcomes[:, target]
    y = (y == variable.positive).astype(np.float64) if variable.is_categorical else y
    freedom = len(x) - x.shape[1]
    fit = regress("linear", x, y, np.ones(len(x))) if freedom >= SMALLEST_GROUP else None
    if fit is None or not fit.dispersion:
        return None
    clusters = np.unique(data.clusters, return_inverse=True)[1]
    if variable.is_categorical or clusters.max() + 1 < len(x):
        found = wald_tests(fit, range(x.shape[1]), clusters)
    else:
        errors = np.sqrt(fit.dispersion * fit.covariance.diagonal())
        pairs = zip(fit.coefficients.tolist(), errors.tolist(), strict=True)
        found = [Coefficient(*pair, freedom, "model") for pair in pairs]
    inputs = _named([terms[at] for at in kept], data)
    return RegressionEquation(len(x), found[0], dict(zip(inputs, found[1:], strict=True)))
