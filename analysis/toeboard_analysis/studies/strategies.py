"""The 64 strategies: four switches by four families, each tried at a few settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from toeboard_analysis.studies.measures import classification
from toeboard_core.codebook import Variable
from toeboard_stats.classification import Classification
from toeboard_training.comparison import (
    CandidateScores,
    Choice,
    CrossValidation,
    Preparation,
    Settings,
    Strategy,
    choose,
    revoted_features,
    verdicts,
    voted_features,
)
from toeboard_training.workers import Workers

SWITCHES = ("selection", "smote", "one_hot", "scaling")
PREPARATION = Preparation(voted_features, one_hot_ordinals=True)
AS_PUBLISHED = Preparation(revoted_features, one_hot_ordinals=True, balanced_smote=True)

# The exact kernel's time grows with the square of the rows, and scaling and SMOTE multiply it.
MOST_EXACT_ROWS = 1000

_GRIDS: dict[str, list[Settings]] = {
    "linear": [{"penalty": penalty} for penalty in (0.3, 1.0, 3.0)],
    "exact_svm": [{"cost": cost} for cost in (0.3, 1.0, 3.0)],
    "svm": [{"penalty": penalty} for penalty in (1.0, 3.0)],
    "forest": [{"leaf_rows": rows} for rows in (3, 10)],
    "catboost": [{"trees": trees} for trees in (50, 100, 200)],
}


def families(rows: int) -> list[str]:
    return ["linear", "exact_svm" if rows <= MOST_EXACT_ROWS else "svm", "forest", "catboost"]


def candidates(rows: int) -> list[Strategy]:
    return [
        Strategy(family, settings, selection, smote, one_hot, scaling)
        for selection, smote, one_hot, scaling in product((False, True), repeat=len(SWITCHES))
        for family in families(rows)
        for settings in _GRIDS[family]
    ]


@dataclass(frozen=True)
class Tried:
    """One strategy at its best setting. These are plain scores, which that choice flatters."""

    strategy: Strategy
    scores: Sequence[float]
    """Per target, AUC or R2."""
    classifications: Sequence[Classification]
    seconds: float

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))


@dataclass(frozen=True, eq=False)
class Winner:
    """How the best strategy does on one target."""

    target: Variable
    choice: Choice
    beats_baseline: bool
    likeliest: Classification
    above_usual: Classification
    """Naming the class whose probability most exceeds its usual share, as a served model does
    for a binary target."""
    commonest: float
    """The accuracy of always naming the commonest class."""


@dataclass(frozen=True, eq=False)
class Comparison:
    tried: Sequence[Tried]
    candidates: int
    best: Strategy
    winners: Sequence[Winner]

    @property
    def naive(self) -> float:
        return float(np.mean([winner.choice.naive for winner in self.winners]))

    def mean_f1(self, *, smote: bool) -> float:
        """Over the categorical targets, and the strategies with SMOTE or those without."""
        own = [each for each in self.tried if each.strategy.smote == smote]
        return float(pd.Series([one.f1 for each in own for one in each.classifications]).mean())

    @property
    def corrected(self) -> float:
        return float(np.mean([winner.choice.corrected.value for winner in self.winners]))


def compare_strategies(
    validation: CrossValidation,
    strategies: Sequence[Strategy],
    workers: Workers,
    seed: int,
    advance: Callable[[float], None] | None = None,
) -> Comparison:
    """As in the paper, one strategy wins for all targets, by its mean score."""
    targets = validation.data.targets
    evaluations = validation.evaluate(strategies, workers, advance)
    by_target = [CandidateScores(validation, target, evaluations) for target in range(len(targets))]
    scores = np.column_stack([scored.scores() for scored in by_target])

    tried = []
    codes = np.array([strategy.code for strategy in strategies])
    for code in dict.fromkeys(codes):
        own = np.flatnonzero(codes == code)
        best = own[scores[own].mean(axis=1).argmax()]
        measured = [
            classification(target, scored.truth, scored.predictions[best])
            for target, scored in zip(targets, by_target, strict=True)
        ]
        seconds = sum(evaluations[index].seconds for index in own)
        tried.append(Tried(strategies[best], scores[best].tolist(), measured, seconds))

    choices = [choose(scored, by_target, seed) for scored in by_target]
    beats = verdicts([choice.corrected for choice in choices])
    winners = [_winner(*each) for each in zip(targets, by_target, choices, beats, strict=True)]
    return Comparison(tried, len(strategies), strategies[choices[0].best], winners)


def _winner(target: Variable, scored: CandidateScores, choice: Choice, beats: bool) -> Winner:
    truth, usual = scored.truth[choice.places], scored.baselines[choice.places]
    return Winner(
        target,
        choice,
        beats,
        classification(target, truth, choice.predictions, choice.weights),
        classification(target, truth, choice.predictions - usual, choice.weights),
        classification(target, scored.truth, scored.baselines).accuracy,
    )
