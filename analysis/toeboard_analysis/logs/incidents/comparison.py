"""Paper 003's predictive tables: merged levels (Table 4) and each field from the rest (Table 5)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from toeboard_analysis.logs.incidents.merging import MERGED_LEVELS, merged
from toeboard_analysis.logs.incidents.task import (
    BOOSTING,
    OUTER_FOLDS,
    Accuracy,
    Task,
)
from toeboard_core.arrays import Floats, Rows
from toeboard_stats.factor import Factor
from toeboard_training.comparison import Fold
from toeboard_training.workers import Workers

MOST_MERGED_FIELDS = 3
# The loss that the paper accepted.
TOLERATED_LOSS = 0.03
SURE_Z = 3

Selections = Sequence[tuple[Fold, Sequence[Factor]]]
"""Each outer fold, with the fields that its own training rows select."""


@dataclass(frozen=True)
class MergeTrial:
    merged: tuple[str, ...]
    accuracy: dict[str, Accuracy]
    """By learner."""


@dataclass(frozen=True, eq=False)
class Prediction:
    column: str
    accuracy: dict[str, Accuracy]
    contributions: dict[str, float]
    """Each other field's importance; 0 where it cannot be told from chance."""

    def strongest(self, most: int) -> list[str]:
        return sorted(self.contributions, key=lambda name: -self.contributions[name])[:most]


def try_merges(
    task: Task,
    selected: Sequence[Factor],
    by_fold: Selections,
    workers: Workers,
) -> Iterator[MergeTrial]:
    """Each of the widest fields merged or not."""
    widest = sorted(selected, key=lambda each: -len(each.levels))[:MOST_MERGED_FIELDS]
    wide = [each.name for each in widest if len(each.levels) > MERGED_LEVELS + 1]
    choices = [sum(picks, ()) for picks in product(*([(), (name,)] for name in wide))]
    results = workers.map(_accuracy, [(task, by_fold, names) for names in choices])
    return map(MergeTrial, choices, results)


def simplest(trials: Sequence[MergeTrial]) -> MergeTrial:
    """The most merging that keeps boosting's nested accuracy."""

    def accuracy(trial: MergeTrial) -> float:
        return trial.accuracy[BOOSTING].nested.accuracy

    baseline = trials[0].accuracy[BOOSTING].baseline
    # Where there is little to lose, three points could be all of it.
    loss = min(TOLERATED_LOSS, max(accuracy(trials[0]) - baseline, 0) / 4)
    holding = [trial for trial in trials if accuracy(trial) >= accuracy(trials[0]) - loss]
    return max(holding, key=lambda trial: (len(trial.merged), accuracy(trial)))


def predict_from_rest(
    jobs: Sequence[tuple[Task, Sequence[Factor], Selections]], workers: Workers
) -> Iterator[Prediction]:
    """Each task from its other fields.

    Where those were selected for going with the target, the `Selections` stand in for the scoring.
    """
    scored = [
        (task, by_fold or [(fold, rest) for fold in task.folds(task.rows, OUTER_FOLDS)])
        for task, rest, by_fold in jobs
    ]
    accuracies = workers.map(_accuracy, scored)
    contributions = workers.map(_contributions, [(task, rest) for task, rest, _ in jobs])
    return map(Prediction, [task.target.name for task, _ in scored], accuracies, contributions)


def _accuracy(
    task: Task, by_fold: Selections, merging: Collection[str] = ()
) -> dict[str, Accuracy]:
    """Folds that select the same fields get the same function, and so share their inner fits."""
    names = [tuple(each.name for each in own) for _, own in by_fold]
    features = {
        key: partial(_merge, own, merging, task.target)
        for key, (_, own) in zip(names, by_fold, strict=True)
    }
    return task.accuracy(
        [(fold, features[key]) for key, (fold, _) in zip(names, by_fold, strict=True)]
    )


def _contributions(task: Task, rest: Sequence[Factor]) -> dict[str, float]:
    rise, error = task.importance(rest, task.rows)
    sure: Floats = np.where(rise > SURE_Z * error, rise, 0)
    return dict(zip((each.name for each in rest), sure.tolist(), strict=True))


def _merge(
    fields: Sequence[Factor], names: Collection[str], target: Factor, rows: Rows
) -> list[Factor]:
    return [merged(each, target, rows) if each.name in names else each for each in fields]
