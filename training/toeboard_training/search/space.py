"""The search space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution

from toeboard_training.data import MAX_CLASSES, TrainingData
from toeboard_training.families import FAMILIES
from toeboard_training.portfolio import DEFAULT_FAMILIES, FEW_ROWS
from toeboard_training.strategy import Strategy

_RULED_OUT_BY = {"pooled": "smote", "linear_start": "constructed"}


@dataclass(frozen=True)
class Space:
    families: Sequence[str]
    switches: Sequence[str]
    """Only those that make a difference for these data."""

    @classmethod
    def for_data(cls, data: TrainingData, families: Sequence[str]) -> Self:
        useful = {
            "selection": len(data.features) > 1,
            "smote": any(target.is_categorical for target in data.targets),
            "one_hot": any(feature.kind == "nominal" for feature in data.features),
            "scaling": True,
            "pooled": len(data.targets) > 1,
        }
        if tuple(families) == DEFAULT_FAMILIES and (len(data) <= FEW_ROWS or data.has_many_classes):
            families = [family for family in families if family != "histogram"]
        if data.corpus:
            families = ["text", *_beside_text(data, families)]
        return cls(families, [switch for switch, matters in useful.items() if matters])

    def starts(self, portfolio: Sequence[Strategy], named: Sequence[str]) -> list[Strategy]:
        """The portfolio's strategies in this space, and the defaults of `named` ones it lacks."""
        starts = [strategy for strategy in portfolio if strategy.family in self.families]
        covered = {strategy.family for strategy in starts}
        wanted = [family for family in self.families if family in (*named, "text")]
        starts += [Strategy(family) for family in wanted if family not in covered]
        return sorted(starts, key=lambda strategy: strategy.family != "text")

    def suggest(self, trial: optuna.Trial) -> Strategy:
        family = trial.suggest_categorical("family", self.families)
        settings = {
            name: _suggest(trial, f"{family}.{name}", distribution)
            for name, distribution in FAMILIES[family].space.items()
        }
        strategy = Strategy(family, settings)
        for switch, choices in self._choices(family).items():
            if not getattr(strategy, _RULED_OUT_BY.get(switch, ""), False):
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
        if family == "text":
            return {}
        choices: dict[str, Sequence[Any]] = dict.fromkeys(self.switches, (False, True))
        if FAMILIES[family].is_tree:
            del choices["scaling"]
            choices["constructed"] = (False, True)
            choices["linear_start"] = ("none", "input", "offset")
        return choices


def _beside_text(data: TrainingData, families: Sequence[str]) -> list[str]:
    """The text model is linear in the other columns too, so the rest can add only curves."""
    if not data.features or max(target.width for target in data.targets) > MAX_CLASSES:
        return []
    others = [family for family in families if family != "text"]
    return ["forest"] if data.has_many_classes and "forest" in others else others


def _suggest(trial: optuna.Trial, name: str, distribution: BaseDistribution) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(name, distribution.choices)
    if isinstance(distribution, optuna.distributions.IntDistribution):
        return trial.suggest_int(name, distribution.low, distribution.high, log=distribution.log)
    assert isinstance(distribution, optuna.distributions.FloatDistribution)
    return trial.suggest_float(name, distribution.low, distribution.high, log=distribution.log)
