"""The behaviours study: 64 strategies, a vote on the features, and a comparison of tuners."""

from dataclasses import dataclass

from toeboard_analysis.studies import inputs
from toeboard_analysis.studies.strategies import (
    PREPARATION,
    Comparison,
    candidates,
    compare_strategies,
)
from toeboard_analysis.studies.tuning import Tuning, compare_tuners
from toeboard_core.errors import ToeboardError
from toeboard_training.comparison import TrainingData, Vote, vote_on
from toeboard_training.options import Progress, silent
from toeboard_training.workers import Workers
from toeboard_validation.dataset import Dataset

MOST_SPLITS, FEWEST_TRIALS, MOST_TRIALS = 100, 5, 200


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    folds: int | None = inputs.FOLDS
    """None for leave-one-out."""
    splits: int = 10
    """For the tuners, which 0 leaves out."""
    trials: int = 12

    def __post_init__(self) -> None:
        if self.splits == 1 or not 0 <= self.splits <= MOST_SPLITS:
            raise ToeboardError(f"Use 2 to {MOST_SPLITS} splits, or 0 to leave the tuners out.")
        if not FEWEST_TRIALS <= self.trials <= MOST_TRIALS:
            raise ToeboardError(f"Give each tuner {FEWEST_TRIALS} to {MOST_TRIALS} trials.")


@dataclass(frozen=True, eq=False)
class BehavioursStudy:
    data: TrainingData
    validation: str
    comparison: Comparison
    vote: Vote
    """On all rows, for reading. Each fold's models use a vote of their own."""
    tuning: Tuning | None


def study(
    dataset: Dataset, plan: Plan, workers: Workers, progress: Progress = silent
) -> BehavioursStudy:
    data = inputs.study_data(dataset, plan.seed, scale_scores=False)
    validation = inputs.cross_validation(data, plan.folds, plan.seed, PREPARATION)

    progress("Voting on the features", 0.02)
    tasks = [(data, target, plan.seed) for target in range(len(data.targets))]
    vote = Vote.joined(list(workers.map(vote_on, tasks)))

    def fitting(share: float) -> None:
        progress("Fitting the 64 strategies", 0.05 + 0.35 * share)

    def tuning(share: float) -> None:
        progress("Comparing the tuners", 0.4 + 0.55 * share)

    fitting(0)
    strategies = candidates(len(data))
    comparison = compare_strategies(validation, strategies, workers, plan.seed, fitting)
    tuners = None
    if plan.splits:
        tuning(0)
        tuners = compare_tuners(data, plan.splits, plan.trials, workers, plan.seed, tuning)
    return BehavioursStudy(data, inputs.describe(validation), comparison, vote, tuners)
