"""The personality study: a network against four other families, on scale scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from toeboard_analysis.studies import inputs
from toeboard_analysis.studies.calibration import Calibration, calibration
from toeboard_analysis.studies.equations import (
    NetworkEquation,
    RegressionEquation,
    network_equation,
    regression_equation,
)
from toeboard_analysis.studies.measures import Errors, errors
from toeboard_analysis.studies.split import PARTS, split_rows
from toeboard_analysis.studies.weights import Weights, network_weights
from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_core.progress import Progress, silent
from toeboard_stats.intervals import ALPHA, Estimate
from toeboard_stats.metrics import squared_errors
from toeboard_stats.variance import mean_error
from toeboard_training.comparison import (
    ACTIVATIONS,
    CandidateScores,
    Choice,
    CrossValidation,
    Evaluation,
    Fold,
    Settings,
    Strategy,
    TrainingData,
    choose,
    verdicts,
)
from toeboard_training.workers import Workers
from toeboard_validation.dataset import Dataset

MOST_EXACT_ROWS = 3000
NEURONS, LAYERS = (4, 5, 6, 7, 8), (1, 2)
_FEWEST_IN_PART = 5
# The families that regression is compared with. The intervals hold for all of them at once.
_CHALLENGERS = 4

# With so slight a penalty, the ridge is ordinary least squares.
LEAST_SQUARES = Strategy("linear", {"loss": "squared", "penalty": 1e-6})
# The other families are regularised, so on many features they beat least squares by that alone.
PENALISED = Strategy("linear")


def family_of(strategy: Strategy) -> str:
    return "penalised" if strategy == PENALISED else strategy.family


def candidates(rows: int) -> list[Strategy]:
    """Sizes are tried at the default activations, and activations at the default size."""

    def grid(**values: Sequence[object]) -> list[Settings]:
        return [dict(zip(values, point, strict=True)) for point in product(*values.values())]

    names = list(ACTIVATIONS)
    grids = {
        "network": grid(layers=LAYERS, neurons=NEURONS) + grid(hidden=names, output=names),
        "tree": grid(depth=(2, 3, 4, 6, 8), leaf_rows=(5, 10, 20, 40)),
        "knn": grid(neighbours=(1, 3, 5, 8, 12, 16, 23, 32, 45, 64, 90, 128)),
    }
    if rows <= MOST_EXACT_ROWS:
        grids["exact_svm"] = grid(cost=(0.3, 1.0, 3.0), gamma=(0.1, 0.3, 1.0))
    else:
        grids["svm"] = grid(curvature=(0.5, 2.0, 8.0), gamma=(0.2, 0.6, 2.0))
    tried = [Strategy(family, settings) for family, points in grids.items() for settings in points]
    distinct = {repr((each.family, each.full_settings)): each for each in tried}
    return [*distinct.values(), LEAST_SQUARES, PENALISED]


@dataclass(frozen=True)
class Tried:
    """One candidate's plain cross-validated results on one target."""

    strategy: Strategy
    score: float
    errors: Errors


@dataclass(frozen=True, eq=False)
class FamilyResult:
    """Corrected for the choice of its settings."""

    best: Strategy
    choice: Choice
    errors: Errors
    gain: Estimate
    """How much lower its squared error is than that of least squares."""
    lead: Estimate
    """How much lower it is than the yardstick's."""
    calibration: Sequence[Calibration]


@dataclass(frozen=True)
class SplitResult:
    """One family, fitted on the training rows at the settings that the validation rows chose."""

    best: Strategy | None
    """None for the baseline."""
    errors: dict[str, Errors]
    """By part."""


@dataclass(frozen=True, eq=False)
class TargetResult:
    target: Variable
    tried: Sequence[Tried]
    choice: Choice
    """Among all of `tried`."""
    beats_baseline: bool
    baseline: Errors
    yardstick: Strategy | None
    """The better of the two regressions; None if the baseline's error is lower than both."""
    families: Sequence[FamilyResult]
    split: Sequence[SplitResult]
    """Empty where a part has too few answers. The baseline comes last."""
    weights: Weights | None
    network: NetworkEquation | None
    regression: RegressionEquation | None

    @property
    def best(self) -> Strategy:
        """The model behind `choice`."""
        return self.tried[self.choice.best].strategy


@dataclass(frozen=True, eq=False)
class PersonalityStudy:
    data: TrainingData
    validation: str
    split_sizes: dict[str, int]
    targets: Sequence[TargetResult]


def study(
    dataset: Dataset, workers: Workers, seed: int, folds: int, progress: Progress = silent
) -> PersonalityStudy:
    data = inputs.study_data(dataset, seed, scale_scores=True)
    data = inputs.with_ratings_as_numbers(data, dataset.codebook)
    validation = inputs.cross_validation(data, folds, seed)
    strategies, parts = candidates(len(data)), split_rows(data, seed)

    def fitting(share: float) -> None:
        progress("Fitting the families", 0.05 + 0.7 * share)

    fitting(0)
    evaluations = validation.evaluate(strategies, workers, fitting)
    progress("Fitting on the single split", 0.75)
    once = CrossValidation(data, [Fold(parts[0], np.arange(len(data)))], seed)
    on_split = once.evaluate(strategies, workers) if min(map(len, parts)) else []

    progress("Correcting the scores", 0.85)
    by_target = [CandidateScores(validation, t, evaluations) for t in range(len(data.targets))]
    choices = [choose(scored, [scored], seed) for scored in by_target]
    beats = verdicts([choice.corrected for choice in choices])
    results = []
    for position, (target, scored) in enumerate(zip(data.targets, by_target, strict=True)):
        yardstick, families = _families(scored, evaluations, seed)
        network = next(each.best for each in families if each.best.family == "network")
        results.append(
            TargetResult(
                target,
                _tried(scored, strategies),
                choices[position],
                beats[position],
                errors(scored.truth, scored.baselines, _range(scored)),
                yardstick,
                families,
                _on_split(CandidateScores(once, position, on_split), strategies, parts)
                if on_split
                else [],
                network_weights(validation, position, network, workers, seed),
                network_equation(data, position, network, seed),
                regression_equation(data, position, LEAST_SQUARES),
            )
        )
    sizes = dict(zip(PARTS, map(len, parts), strict=True))
    return PersonalityStudy(data, inputs.describe(validation), sizes, results)


def _range(scored: CandidateScores) -> float:
    return float(np.ptp(scored.truth))


def _by_family(strategies: Sequence[Strategy]) -> list[Rows]:
    names = np.array([family_of(strategy) for strategy in strategies])
    return [np.flatnonzero(names == name) for name in dict.fromkeys(names)]


def _tried(scored: CandidateScores, strategies: Sequence[Strategy]) -> list[Tried]:
    results = zip(strategies, scored.scores().tolist(), scored.predictions, strict=True)
    return [
        Tried(strategy, score, errors(scored.truth, predicted, _range(scored)))
        for strategy, score, predicted in results
    ]


def _families(
    scored: CandidateScores, evaluations: Sequence[Evaluation], seed: int
) -> tuple[Strategy | None, list[FamilyResult]]:
    data, strategies = scored.validation.data, [each.strategy for each in evaluations]
    target = data.targets[scored.target]
    plain = [None, LEAST_SQUARES, PENALISED]
    guesses = [scored.validation.reference(scored.target)]
    guesses += [scored.predictions[strategies.index(each)] for each in (LEAST_SQUARES, PENALISED)]
    plain_losses = np.array([squared_errors(scored.truth, each) for each in guesses])
    yardstick = int(plain_losses.mean(axis=1).argmin())

    def mean_gain(gains: Floats) -> Estimate:
        error, freedom = mean_error(gains, data.clusters[scored.rows])
        return Estimate.student(float(gains.mean()), error, freedom, ALPHA / _CHALLENGERS)

    results = []
    for own in _by_family(strategies):
        family = CandidateScores(
            scored.validation, scored.target, [evaluations[index] for index in own]
        )
        choice = choose(family, [family], seed)
        truth = scored.truth[choice.places]
        weighted = choice.weights * squared_errors(truth, choice.predictions)
        losses = np.bincount(choice.places, weighted, len(scored.rows))
        held_out = scored.validation.predictions(
            scored.target, scored.rows, choice.corrected.deviations
        )
        results.append(
            FamilyResult(
                strategies[own[choice.best]],
                choice,
                errors(truth, choice.predictions, _range(scored), choice.weights),
                mean_gain(plain_losses[plain.index(LEAST_SQUARES)] - losses),
                mean_gain(plain_losses[yardstick] - losses),
                calibration(target, scored.truth, held_out),
            )
        )
    return plain[yardstick], results


def _on_split(
    scored: CandidateScores, strategies: Sequence[Strategy], parts: Sequence[Rows]
) -> list[SplitResult]:
    within = {name: np.isin(scored.rows, rows) for name, rows in zip(PARTS, parts, strict=True)}
    if min(rows.sum() for rows in within.values()) < _FEWEST_IN_PART:
        return []

    def measured(predictions: Floats) -> dict[str, Errors]:
        return {
            name: errors(scored.truth[rows], predictions[rows], _range(scored))
            for name, rows in within.items()
        }

    scores = scored.scores(within["validation"].astype(np.float64))
    picks = [own[scores[own].argmax()] for own in _by_family(strategies)]
    results = [SplitResult(strategies[pick], measured(scored.predictions[pick])) for pick in picks]
    return [*results, SplitResult(None, measured(scored.baselines))]
