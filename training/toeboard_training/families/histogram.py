"""Histogram gradient boosting with leaf-wise trees (Ke and others, 2017), from scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution

from toeboard_core.arrays import Floats
from toeboard_training.families.family import EncodedData, Family
from toeboard_training.families.linear import LinearModel
from toeboard_training.onnx_graph import Graph, Tree
from toeboard_training.ridge import Inputs


@dataclass(frozen=True, eq=False)
class Boosters:
    boosters: Sequence[Any]
    """One classifier, or a regressor for each output."""
    head: LinearModel
    """From their raw scores to outputs or probabilities."""

    @property
    def classifies(self) -> bool:
        return self.head.classifies

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        method = "decision_function" if self.classifies else "predict"
        scores = [getattr(booster, method)(inputs) for booster in self.boosters]
        return self.head.predict(np.column_stack(scores), settings)

    def export(self, graph: Graph, inputs: str) -> str:
        # scikit-learn has no public view of these trees. Every export is checked against `predict`.
        by_score = [own for one in self.boosters for own in zip(*one._predictors, strict=True)]
        places = np.eye(len(by_score))
        trees = [
            _tree(predictor.nodes, place)
            for own, place in zip(by_score, places, strict=True)
            for predictor in own
        ]
        start = np.hstack([booster._baseline_prediction[0] for booster in self.boosters])
        sums = graph.add("Add", graph.sum_of_trees(inputs, trees), start.astype(np.float32))
        return self.head.export(graph, sums)


def _tree(nodes: Any, place: Floats) -> Tree:
    left, right = (
        np.where(nodes["is_leaf"], -1, nodes[side].astype(np.intp)) for side in ("left", "right")
    )
    values = np.outer(nodes["value"], place)
    return Tree(nodes["feature_idx"], nodes["num_threshold"], left, right, values)


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> Boosters:
    # Slow to load, and a small survey never needs it.
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    # More rows bear more and larger trees.
    growth = min(max(data.size, 0.3), 100)
    parameters = {
        "max_iter": round(settings["trees"] * growth**0.1),
        "learning_rate": settings["rate"],
        "max_leaf_nodes": max(round(settings["leaves"] * growth**0.45), 2),
        "min_samples_leaf": round(settings["leaf_rows"] * max(growth, 1) ** 0.15),
        "max_features": settings["input_share"],
        "l2_regularization": 1.0,
        "early_stopping": False,
        "random_state": data.seed,
    }
    if data.classes is not None:
        classifier = HistGradientBoostingClassifier(**parameters)
        classifier.fit(data.inputs, data.classes, data.weights)
        count = len(classifier.classes_)
        mixing = np.array([[0.0, 1.0]]) if count == 2 else np.eye(count)
        return Boosters([classifier], LinearModel(mixing, np.zeros(count), classifies=True))
    regressors = [
        HistGradientBoostingRegressor(**parameters).fit(data.inputs, output, data.weights)
        for output in data.outputs.T
    ]
    return Boosters(regressors, LinearModel(np.eye(len(regressors)), np.zeros(len(regressors))))


HISTOGRAM = Family(
    letter="H",
    fit=_fit,
    space={
        "leaves": IntDistribution(2, 20, log=True),
        # A smaller leaf would hold the outcome of one or two respondents.
        "leaf_rows": IntDistribution(3, 30, log=True),
        "input_share": FloatDistribution(0.15, 1.0, log=True),
        "trees": IntDistribution(40, 300, log=True),
        "rate": FloatDistribution(0.03, 0.15, log=True),
    },
    defaults={"leaves": 12, "leaf_rows": 3, "input_share": 0.4, "trees": 110, "rate": 0.07},
    is_tree=True,
)
