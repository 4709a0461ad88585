"""The families that are searched by default, and the strategies that every search starts from."""

from collections.abc import Callable
from functools import partial

from toeboard_training.strategy import Settings, Strategy

DEFAULT_FAMILIES = ("linear", "svm", "forest", "catboost")

_pooled = partial(Strategy, pooled=True)
_squared: Callable[..., Settings] = partial(dict, loss="squared")
_random_cuts: Callable[..., Settings] = partial(dict, cuts="random")

# Shrunken models that err in different ways. The most useful come first, for a short budget.
PORTFOLIO = (
    Strategy("linear", selection=True),
    _pooled("forest", _random_cuts(leaf_rows=8, input_share=0.3), linear_start="input"),
    _pooled("catboost", _squared(depth=4, trees=100, rate=0.03), linear_start="offset"),
    _pooled("svm", {"gamma": 1.5, "curvature": 1.0}, selection=True),
    _pooled("forest", {"leaf_rows": 3, "input_share": 0.15}),
    Strategy("linear"),
    _pooled(
        "forest", _random_cuts(leaf_rows=12, input_share=0.4), linear_start="input", selection=True
    ),
    _pooled("catboost", _squared(depth=4, trees=180, rate=0.05)),
    Strategy("catboost", {"trees": 100, "rate": 0.06}, linear_start="input"),
)
