"""Paper 003's steps that fit predictive models: selection, merging, each field from the rest."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.logs.incidents.comparison import (
    MergeTrial,
    Prediction,
    Selections,
    predict_from_rest,
    simplest,
    try_merges,
)
from toeboard_analysis.logs.incidents.log import MOST_GRADES, Log
from toeboard_analysis.logs.incidents.merging import like_levels
from toeboard_analysis.logs.incidents.selection import (
    Candidate,
    rank_fields,
    select_within,
    separation,
)
from toeboard_analysis.logs.incidents.task import OUTER_FOLDS, Task
from toeboard_analysis.logs.subjects import Subject
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Rows
from toeboard_core.progress import Progress
from toeboard_stats.factor import MISSING, Factor
from toeboard_training.workers import Workers

# An exact SVM's time grows with the square of the cases, and it is fitted hundreds of times.
MOST_CASES = 2_000
FEWEST_CASES = 60
MAIN_FIELDS = 7
MAIN_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Study:
    cases: int
    """How many the models were fitted and scored on."""
    candidates: Sequence[Candidate] = ()
    merge_trials: Sequence[MergeTrial] = ()
    chosen_merge: MergeTrial | None = None
    merged_levels: Sequence[tuple[str, Sequence[str]]] = ()
    """A column and the labels of one group, for each group of the chosen merge."""
    main_fields: Sequence[Factor] = ()
    """The severity and the selected fields, each cut down to its commonest levels."""
    predictions: Sequence[Prediction] = ()


def run_study(
    log: Log, classes: Factor, seed: int, progress: Progress, workers: Workers
) -> Study | None:
    """None when the log is too short to cross-validate.

    Every fit is handed to the workers before any is waited for, so that none of them idles.
    """
    usable = np.flatnonzero((log.severity or classes).codes != MISSING)
    if len(usable) < FEWEST_CASES:
        return None
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.choice(usable, min(len(usable), MOST_CASES), replace=False))
    candidates: Sequence[Candidate] = ()
    by_fold: Selections = ()
    trials: Iterable[MergeTrial] = ()
    if log.severity and log.others:
        progress("Selecting variables and merging levels", 0.2)
        task = Task(log.severity.pool(MOST_GRADES).take(rows), log.design.take(rows), seed)
        candidates, by_fold = _select(log, classes, task, rows, workers)
        names = {each.column for each in candidates if each.selected}
        if selected := [each for each in log.others if each.name in names]:
            trials = try_merges(task, selected, by_fold, workers)

    main = _main_fields(log, classes, candidates)
    sampled = [each.take(rows) for each in main]
    tasks = [Task(each, log.design.take(rows), seed) for each in sampled]
    afresh = {log.severity and log.severity.name: [(f, _pooled(own)) for f, own in by_fold]}
    jobs = [
        (task, [e for e in sampled if e is not task.target], afresh.get(task.target.name, ()))
        for task in tasks
        if len(task.rows) >= FEWEST_CASES and len(sampled) > 1
    ]
    predictions = predict_from_rest(jobs, workers)
    trials = list(trials)
    progress("Predicting each variable from the rest", 0.45)
    chosen = simplest(trials) if trials else None
    merged_levels = _merged_levels(log, chosen.merged) if chosen else ()
    return Study(len(rows), candidates, trials, chosen, merged_levels, main, list(predictions))


def _select(
    log: Log, classes: Factor, task: Task, rows: Rows, workers: Workers
) -> tuple[list[Candidate], Selections]:
    """On all of the rows, and afresh in each outer fold."""
    assert log.severity
    sampled, outside = [each.take(rows) for each in log.others], _outside(log)
    folds = task.folds(task.rows, OUTER_FOLDS)
    importances = workers.map(task.importance, [(sampled, task.rows)])
    selections = workers.map(
        select_within, [(task, sampled, len(classes.levels), fold.train, outside) for fold in folds]
    )
    importance, _ = next(importances)
    candidates = rank_fields(log.others, log.severity, classes, log.design, importance, outside)
    return candidates, list(zip(folds, selections, strict=True))


def _merged_levels(log: Log, names: Collection[str]) -> list[tuple[str, list[str]]]:
    assert log.severity
    groups = [
        (each.name, [each.labels[i] for i in group if each.counts[i] >= SMALLEST_GROUP])
        for each in log.others
        if each.name in names
        for group in like_levels(each, log.severity.pool(MOST_GRADES))
    ]
    return [group for group in groups if group[1]]


def _outside(log: Log) -> set[str]:
    """The fields that classes are never fitted to."""
    return {each.name for each in log.fields if each not in log.describing}


def _main_fields(log: Log, classes: Factor, candidates: Sequence[Candidate]) -> list[Factor]:
    """Without a selection, the fields that best separate the classes stand in."""
    unreadable = {*log.subjects.columns(Subject.CODE, Subject.PRIVATE), *log.numbered_areas}
    readable = [each for each in log.others if each.name not in unreadable]
    by_name = {each.name: each for each in (readable if len(readable) > 1 else log.others)}
    main = [by_name[c.column] for c in candidates if c.selected and c.column in by_name]
    if len(main) < 2:
        rest = [each for each in by_name.values() if each not in main]
        rest.sort(key=lambda each: -separation(each, classes))
        # That one place predicts another is no news.
        telling = [each for each in rest if each in log.describing]
        is_enough = len(main) + len(telling) + bool(log.severity) > 1
        main += telling if is_enough else rest
    main = [log.severity, *main] if log.severity else main
    return _pooled(main[:MAIN_FIELDS])


def _pooled(fields: Sequence[Factor]) -> list[Factor]:
    """Pooling by frequency looks at no other field, so it cannot flatter their prediction."""
    pooled = (each.pool(MAIN_LEVELS, SMALLEST_GROUP) for each in fields)
    return [each for each in pooled if len(each.levels) > 1]
