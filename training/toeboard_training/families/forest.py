"""Random forests, with searched or random cut-points."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from sklearn.tree import DecisionTreeRegressor

from toeboard_core.arrays import Floats
from toeboard_training.families.family import TYPICAL_ROWS, EncodedData, Family
from toeboard_training.onnx_graph import Graph, Tree
from toeboard_training.ridge import Inputs

_TREES = 64
# These bound a tree's fitting time and its share of the stored model.
_MOST_ROWS_PER_TREE, _MOST_LEAVES = 8000, 512


@dataclass(frozen=True, eq=False)
class Forest:
    """Squared error on class indicators is the Gini criterion, so one regressor serves all."""

    trees: list[Any]
    classifies: bool = False

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        inputs = np.ascontiguousarray(inputs)
        total: Floats = np.asarray(sum(tree.predict(inputs) for tree in self.trees))
        return total.reshape(len(inputs), -1) / len(self.trees)

    def export(self, graph: Graph, inputs: str) -> str:
        trees = [
            Tree(
                tree.feature,
                tree.threshold,
                tree.children_left,
                tree.children_right,
                tree.value[:, :, 0] / len(self.trees),
            )
            for tree in self.trees
        ]
        return graph.sum_of_trees(inputs, trees)


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> Forest:
    """Grows the trees directly: on a survey, scikit-learn's forests spend longer cloning them."""
    rows, random_cuts = len(data.inputs), settings["cuts"] == "random"
    rng = np.random.RandomState(data.seed)
    grower = DecisionTreeRegressor(
        splitter=settings["cuts"],
        min_samples_leaf=round(settings["leaf_rows"] * max(data.size, 1) ** 0.25),
        max_features=settings["input_share"],
        max_leaf_nodes=_MOST_LEAVES if rows > 2 * _MOST_LEAVES else None,
        random_state=rng,
    )
    # Weights go into the draw. Passed to a tree, they would let synthetic rows fill whole leaves.
    odds = None if data.weights is None else data.weights / data.weights.sum()
    draws = min(round(data.size * TYPICAL_ROWS), _MOST_ROWS_PER_TREE)
    inputs, trees, counts = np.asfortranarray(data.inputs), [], None
    for _ in range(_TREES):
        if not random_cuts or draws < rows:
            counts = np.bincount(rng.choice(rows, draws, p=odds), minlength=rows)
        trees.append(grower.fit(inputs, data.outputs, counts, check_input=False).tree_)
    return Forest(trees)


FOREST = Family(
    letter="R",
    fit=_fit,
    space={
        "cuts": CategoricalDistribution(["random", "best"]),
        # A smaller leaf would hold the outcome of one or two respondents.
        "leaf_rows": IntDistribution(3, 30, log=True),
        "input_share": FloatDistribution(0.08, 0.7, log=True),
    },
    defaults={"cuts": "best", "leaf_rows": 5, "input_share": 0.2},
    is_tree=True,
)
