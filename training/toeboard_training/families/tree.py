"""A single decision tree."""

from collections.abc import Mapping
from typing import Any

from optuna.distributions import IntDistribution
from sklearn.tree import DecisionTreeRegressor

from toeboard_training.families.family import Examples, Family
from toeboard_training.families.forest import Forest


def _fit(examples: Examples, settings: Mapping[str, Any]) -> Forest:
    tree = DecisionTreeRegressor(
        max_depth=settings["depth"],
        min_samples_leaf=settings["leaf_rows"],
        random_state=examples.seed,
    )
    return Forest([tree.fit(examples.inputs, examples.outputs, examples.weights).tree_])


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
