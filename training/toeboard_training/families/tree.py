"""A single decision tree."""

from collections.abc import Mapping
from typing import Any

from optuna.distributions import IntDistribution
from sklearn.tree import DecisionTreeRegressor

from toeboard_training.families.family import EncodedData, Family
from toeboard_training.families.forest import Forest


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> Forest:
    tree = DecisionTreeRegressor(
        max_depth=settings["depth"],
        min_samples_leaf=settings["leaf_rows"],
        random_state=data.seed,
    )
    return Forest([tree.fit(data.inputs, data.outputs, data.weights).tree_])


TREE = Family(
    letter="T",
    fit=_fit,
    space={
        "depth": IntDistribution(1, 10),
        # A smaller leaf would hold the outcome of very few respondents.
        "leaf_rows": IntDistribution(5, 50, log=True),
    },
    defaults={"depth": 4, "leaf_rows": 10},
    is_tree=True,
)
