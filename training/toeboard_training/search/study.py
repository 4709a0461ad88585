"""The Optuna study: the portfolio first, then what the slime-mould sampler proposes."""

import time
import uuid
from collections.abc import Callable, Sequence

import numpy as np
import optuna

from toeboard_core.errors import ToeboardError
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.options import Options
from toeboard_training.sampler import SlimeMouldSampler
from toeboard_training.search.checkpoint import Checkpoint
from toeboard_training.search.plan import TRIALS_AT_ONCE, Plan, Trial
from toeboard_training.workers import Workers

# In times the slowest trial before it, to keep to a deadline.
_DEEP_BOOSTING_COST = 5


def search(
    validation: CrossValidation,
    options: Options,
    workers: Workers,
    checkpoint: Checkpoint | None,
    seconds_to_finish: Callable[[Sequence[Trial]], float],
    advance: Callable[[float], None],
) -> tuple[list[Trial], str]:
    """The trials, of which there is one whatever the time, and in words why they ended.

    Each target's squared error is an objective.
    """
    data, plan = validation.data, Plan(validation, options)
    study = _create_study(len(data.targets), options)
    trials: list[Trial] = []
    started = time.monotonic()
    slowest = reached = 0.0
    while batch := plan.next_batch(trials):
        spare = options.seconds_left - seconds_to_finish(trials)
        opens_deep_boosting = plan.went_deep and len(trials) == plan.unconditional
        if trials and spare < slowest * (_DEEP_BOOSTING_COST if opens_deep_boosting else 1):
            break
        if options.deadline is not None and (not trials or spare < 3 * TRIALS_AT_ONCE * slowest):
            batch = batch[:1]
        for number, start in enumerate(batch, len(trials)):
            if start:
                study.enqueue_trial(plan.space.parameters(start))
            elif fixed := plan.fixed_parameters(number):
                study.enqueue_trial(fixed)

        def advance_batch(share: float, size: int = len(batch), spare: float = spare) -> None:
            nonlocal reached
            spent = time.monotonic() - started
            counted = (len(trials) + share * size) / plan.expected(len(trials))
            reached = max(reached, counted, spent / (spent + max(spare, 1)))
            advance(reached)

        batch_started = time.monotonic()
        asked = [study.ask() for _ in batch]
        strategies = [plan.space.suggest(trial) for trial in asked]
        kept = [checkpoint.load(strategy) if checkpoint else None for strategy in strategies]
        missing = [strategy for strategy, known in zip(strategies, kept, strict=True) if not known]
        fresh = iter(validation.evaluate(missing, workers, advance_batch) if missing else ())
        for trial, known in zip(asked, kept, strict=True):
            evaluation = known or next(fresh)
            if checkpoint and not known:
                checkpoint.save(evaluation)
            scores = [validation.score(t, evaluation.deviations) for t in range(len(data.targets))]
            study.tell(trial, [np.nan_to_num(1 - score.skill, nan=1) for score in scores])
            number = len(trials)
            is_start = number < len(plan.starts)
            conditional = is_start and number >= plan.unconditional
            trials.append(Trial(evaluation, scores, is_start, bool(known), conditional))
        slowest = max(0.9 * slowest, (time.monotonic() - batch_started) / len(batch))
    return trials, plan.summary(trials, out_of_time=bool(batch))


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
