"""Time per suggestion, ours beside TPE's, on the same history."""

import time
from statistics import median

import optuna
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial

from toeboard_training.sampler import SlimeMouldSampler

from . import fronts, functions
from .problem import Problem
from .tables import markdown

# Long enough to hold the sampler's refits in their true proportion.
TIMED_TRIALS = 32
REPEATS = 3

PROBLEMS = [
    functions.shifted(functions.levy, 2),
    functions.shifted(functions.levy, 8),
    functions.shifted(functions.levy, 20),
    functions.mixed(functions.levy, 4),
    functions.conditional(functions.manhattan, 3),
    functions.categorical(10, 3),
    functions.constrained(functions.ellipsoid, 5),
    fronts.rivals(functions.levy, 8, (20,) * 2),
    fronts.families(functions.manhattan, (7,) * 5),
]


def timing() -> str:
    rows: list[list[str | float]] = []
    for problem in PROBLEMS:
        for trials in (100, 2000):
            # A trial to warm up, then a window centred on `trials`.
            history = _study(problem, RandomSampler(seed=0))
            history.optimize(problem.instance(0), trials - TIMED_TRIALS // 2 - 1)
            past = history.get_trials(deepcopy=False)
            pairs = [
                [
                    _time(problem, build(seed=seed), past)
                    for build in (SlimeMouldSampler, TPESampler)
                ]
                for seed in range(REPEATS if trials == 100 else 1)
            ]
            ours, theirs = map(median, zip(*pairs, strict=True))
            rows.append([problem.title, f"{trials:,}", ours, theirs, ours / theirs])
    header = ["Problem", "Trials", "Slime mould, ms", "TPE, ms", "Ratio (target: at most 1)"]
    return markdown(header, rows)


def _study(problem: Problem, sampler: BaseSampler) -> optuna.Study:
    return optuna.create_study(sampler=sampler, directions=problem.directions)


def _time(problem: Problem, sampler: BaseSampler, past: list[FrozenTrial]) -> float:
    """CPU milliseconds for a whole trial, over all threads. The objectives take microseconds."""
    study, objective = _study(problem, sampler), problem.instance(0)
    study.add_trials(past)
    study.optimize(objective, 1)
    start = time.process_time()
    study.optimize(objective, TIMED_TRIALS)
    return (time.process_time() - start) / TIMED_TRIALS * 1000
