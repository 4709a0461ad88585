"""The families that are searched by default, and the strategies that every search starts from."""

from collections.abc import Callable
from functools import partial

from toeboard_training.strategy import Settings, Strategy

DEFAULT_FAMILIES = ("linear", "svm", "forest", "catboost", "histogram")

_pooled = partial(Strategy, pooled=True)
_random_cuts: Callable[..., Settings] = partial(dict, cuts="random")

# Shrunken models that err in different ways. The most useful come first, for a short budget.
PORTFOLIO = (
    Strategy("linear", selection=True),
    _pooled("forest", _random_cuts(leaf_rows=8, input_share=0.3), linear_start="input"),
    _pooled("catboost", {"loss": "squared", "depth": 4, "trees": 120, "rate": 0.075}),
    _pooled("svm", {"gamma": 1.5, "curvature": 1.0}, selection=True),
    Strategy("linear"),
    _pooled("forest", {"leaf_rows": 3, "input_share": 0.15}),
    _pooled(
        "forest", _random_cuts(leaf_rows=12, input_share=0.4), linear_start="input", selection=True
    ),
)

# On more rows each fit is steadier, and averaging over the rest of the portfolio adds nothing.
MANY_ROWS, STRATEGIES_ON_MANY_ROWS = 2000, 5

# For interactions and thresholds. They join the portfolio where it shows that a line fits badly.
DEEP_BOOSTING = (
    Strategy("histogram", one_hot=False, constructed=True),
    Strategy(
        "catboost",
        {"depth": 5, "trees": 350, "rate": 0.08, "penalty": 1.0, "subsample": False},
        one_hot=False,
    ),
)

FEW_ROWS = 1000
"""Up to this, histogram boosting is not worth its time."""
VERY_MANY_ROWS = 10_000
"""Past this, forests and deep CatBoost are not."""
