"""The Optuna study: the portfolio first, then what the slime-mould sampler proposes."""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import optuna

from toeboard_core.errors import ToeboardError
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation, Score
from toeboard_training.options import MAX_TRIALS, Options
from toeboard_training.sampler import SlimeMouldSampler
from toeboard_training.search.checkpoint import Checkpoint
from toeboard_training.search.space import Space
from toeboard_training.workers import Workers

# Fixed, so that the same seed gives the same study on any number of cores.
_TRIALS_AT_ONCE = 4
# Every trial's out-of-fold predictions stay in memory: 800 MB at most.
_MOST_NUMBERS_KEPT = 100_000_000


@dataclass(frozen=True, eq=False)
class Trial:
    evaluation: Evaluation
    scores: Sequence[Score]
    """One per target."""
    from_portfolio: bool
    resumed: bool


def search(
    validation: CrossValidation,
    options: Options,
    workers: Workers,
    checkpoint: Checkpoint | None,
    seconds_to_finish: Callable[[Sequence[Trial]], float],
    advance: Callable[[float], None],
) -> list[Trial]:
    """Each target's squared error is an objective. At least one trial runs, whatever the time."""
    data = validation.data
    space = Space.for_data(data, options.families)
    starts = space.starts(options.portfolio)
    study = _create_study(len(data.targets), options)
    for strategy in starts:
        study.enqueue_trial(space.parameters(strategy))

    wanted = options.trials or _default_trials(data, len(starts), options)
    wanted = min(wanted, max(len(starts), _MOST_NUMBERS_KEPT // data.truth.size))
    if list(space.families) == ["text"]:
        wanted = 1  # It has no setting to search: it weights its own parts in each fold.
    trials: list[Trial] = []
    started = time.monotonic()
    slowest = 0.0
    while len(trials) < wanted:
        spare = options.seconds_left - seconds_to_finish(trials)
        if trials and spare < slowest:
            break
        hurried = options.deadline is not None and (
            not trials or spare < 3 * _TRIALS_AT_ONCE * slowest
        )
        size = min(
            1 if hurried else _TRIALS_AT_ONCE - len(trials) % _TRIALS_AT_ONCE, wanted - len(trials)
        )

        def advance_batch(share: float, size: int = size, spare: float = spare) -> None:
            spent = time.monotonic() - started
            advance(max((len(trials) + share * size) / wanted, spent / (spent + max(spare, 1))))

        batch_started = time.monotonic()
        asked = [study.ask() for _ in range(size)]
        strategies = [space.suggest(trial) for trial in asked]
        kept = [checkpoint.load(strategy) if checkpoint else None for strategy in strategies]
        missing = [strategy for strategy, known in zip(strategies, kept, strict=True) if not known]
        fresh = iter(validation.evaluate(missing, workers, advance_batch) if missing else ())
        for trial, known in zip(asked, kept, strict=True):
            evaluation = known or next(fresh)
            if checkpoint and not known:
                checkpoint.save(evaluation)
            scores = [validation.score(t, evaluation.deviations) for t in range(len(data.targets))]
            study.tell(trial, [np.nan_to_num(1 - score.skill, nan=1) for score in scores])
            trials.append(Trial(evaluation, scores, len(trials) < len(starts), bool(known)))
        slowest = max(0.9 * slowest, (time.monotonic() - batch_started) / size)
    return trials


def _default_trials(data: TrainingData, starts: int, options: Options) -> int:
    if options.deadline is not None:
        return MAX_TRIALS
    if data.corpus and data.has_many_classes:
        return min(starts, 2)
    return starts + (11 if len(data) <= 2000 else 7)


def _create_study(objectives: int, options: Options) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(
            storage=options.study_storage,
            study_name=f"toeboard-{uuid.uuid4().hex[:12]}",
            directions=["minimize"] * objectives,
            sampler=SlimeMouldSampler(seed=options.seed),
        )
    except Exception as error:
        if not options.study_storage:
            raise
        # Each database driver has errors of its own, and their text can hold the password.
        raise ToeboardError(
            f"The study storage cannot be opened ({type(error).__name__}). "
            "Check TOEBOARD_STUDY_STORAGE."
        ) from error
