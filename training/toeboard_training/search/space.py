"""The search space, and the portfolio that every search starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution

from toeboard_training.families import FAMILIES
from toeboard_training.problem import Problem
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


@dataclass(frozen=True)
class Space:
    families: Sequence[str]
    switches: Sequence[str]
    """Only those that make a difference for the problem."""

    @classmethod
    def for_problem(cls, problem: Problem, families: Sequence[str]) -> Self:
        useful = {
            "selection": len(problem.features) > 1,
            "smote": any(target.is_categorical for target in problem.targets),
            "one_hot": any(feature.kind == "nominal" for feature in problem.features),
            "scaling": True,
            "pooled": len(problem.targets) > 1,
        }
        return cls(families, [switch for switch, matters in useful.items() if matters])

    def starts(self, portfolio: Sequence[Strategy]) -> list[Strategy]:
        """The portfolio's strategies in this space, and the defaults of a family it lacks."""
        starts = [strategy for strategy in portfolio if strategy.family in self.families]
        covered = {strategy.family for strategy in starts}
        return starts + [Strategy(family) for family in self.families if family not in covered]

    def suggest(self, trial: optuna.Trial) -> Strategy:
        family = trial.suggest_categorical("family", self.families)
        settings = {
            name: _suggest(trial, f"{family}.{name}", distribution)
            for name, distribution in FAMILIES[family].space.items()
        }
        strategy = Strategy(family, settings)
        for switch, choices in self._choices(family).items():
            if not (switch == "pooled" and strategy.smote):
                strategy = replace(strategy, **{switch: trial.suggest_categorical(switch, choices)})
        return strategy

    def parameters(self, strategy: Strategy) -> dict[str, Any]:
        """What to enqueue so that `suggest` returns this strategy."""
        family = strategy.family
        return (
            {"family": family}
            | {f"{family}.{name}": value for name, value in strategy.full_settings.items()}
            | {switch: getattr(strategy, switch) for switch in self._choices(family)}
        )

    def _choices(self, family: str) -> dict[str, Sequence[Any]]:
        choices: dict[str, Sequence[Any]] = dict.fromkeys(self.switches, (False, True))
        if FAMILIES[family].is_tree:
            del choices["scaling"]
            choices["linear_start"] = ("none", "input", "offset")
        return choices


def _suggest(trial: optuna.Trial, name: str, distribution: BaseDistribution) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(name, distribution.choices)
    if isinstance(distribution, optuna.distributions.IntDistribution):
        return trial.suggest_int(name, distribution.low, distribution.high, log=distribution.log)
    assert isinstance(distribution, optuna.distributions.FloatDistribution)
    return trial.suggest_float(name, distribution.low, distribution.high, log=distribution.log)
