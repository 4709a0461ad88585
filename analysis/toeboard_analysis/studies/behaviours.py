"""The behaviours study: 64 strategies, a vote on the features, and a comparison of tuners."""

from collections.abc import Sequence
from dataclasses import dataclass

from toeboard_analysis.studies import inputs
from toeboard_analysis.studies.sample import SampleChecks, check_sample
from toeboard_analysis.studies.strategies import (
    AS_PUBLISHED,
    PREPARATION,
    Comparison,
    candidates,
    compare_strategies,
)
from toeboard_analysis.studies.tuning import Tuning, compare_tuners
from toeboard_core.arrays import Mask
from toeboard_core.errors import ToeboardError
from toeboard_core.progress import Progress, silent
from toeboard_training.comparison import (
    Round,
    TrainingData,
    Vote,
    best_round,
    vote_on,
    voting_rounds,
)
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
    as_published: bool = False
    """SMOTE's rows count in full, and the vote is repeated on the features that it keeps."""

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
    plan: Plan
    sample: SampleChecks
    rounds: Sequence[Round]
    """Of the repeated vote, also on all rows. Empty unless the plan is as published."""

    @property
    def selected(self) -> Mask:
        """The features that the selection switch keeps, given all rows."""
        return best_round(self.rounds).kept if self.rounds else self.vote.kept


def study(
    dataset: Dataset, plan: Plan, workers: Workers, progress: Progress = silent
) -> BehavioursStudy:
    data = inputs.study_data(dataset, plan.seed, scale_scores=False)
    preparation = AS_PUBLISHED if plan.as_published else PREPARATION
    validation = inputs.cross_validation(data, plan.folds, plan.seed, preparation)

    progress("Voting on the features", 0.02)
    tasks = [(data, target, plan.seed) for target in range(len(data.targets))]
    vote = Vote.joined(list(workers.map(vote_on, tasks)))
    rounds = voting_rounds(data, vote.kept, plan.seed) if plan.as_published else []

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
    described, sample = inputs.describe(validation), check_sample(dataset, data.features)
    return BehavioursStudy(data, described, comparison, vote, tuners, plan, sample, rounds)
