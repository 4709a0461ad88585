"""Tuners compared at one budget, on rows that the tuning never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from toeboard_analysis.studies.measures import classification
from toeboard_core.arrays import Floats
from toeboard_stats.intervals import ALPHA, Estimate
from toeboard_stats.multiplicity import holm
from toeboard_training.comparison import (
    TUNERS,
    CrossValidation,
    Fold,
    Strategy,
    TrainingData,
    fit_predict,
    make_folds,
    sample_rows,
    tune,
)
from toeboard_training.workers import Workers

REFERENCE = "mosma"
ALL_FAMILIES = "all"
MOST_ROWS = 500
_FOLDS = 5

# The slowest come first. CatBoost's rate already does what its length would, and the trees are
# quicker to fit for all targets at once.
TUNED = (
    Strategy("catboost", {"loss": "squared", "trees": 100}, pooled=True),
    Strategy("forest", pooled=True),
    Strategy("exact_svm"),
    Strategy("linear", {"loss": "log"}),
)


@dataclass(frozen=True)
class Tuned:
    """Means over the splits and the targets."""

    family: str
    tuner: str
    score: float
    accuracy: float
    f1: float
    lead: Estimate
    """Its score less the reference tuner's."""
    p: float
    """Corrected for all the comparisons."""

    @property
    def differs(self) -> bool:
        return self.p < ALPHA


@dataclass(frozen=True)
class Tuning:
    rows: int
    splits: int
    trials: int
    results: Sequence[Tuned]


def compare_tuners(
    data: TrainingData,
    splits: int,
    trials: int,
    workers: Workers,
    seed: int,
    advance: Callable[[float], None] | None = None,
) -> Tuning | None:
    """None if the rows allow fewer than two splits, from which no error can be had."""
    data = data.take(sample_rows(data, MOST_ROWS, seed))
    folds = _splits(data, splits, seed)
    if len(folds) < 2:
        return None
    tasks = [
        (data, fold, base, trials, (seed + 2 * number) % 2**31)
        for base in TUNED
        for number, fold in enumerate(folds)
    ]
    done = []
    for result in workers.map(_tune_and_test, tasks):
        done.append(result)
        if advance:
            advance(len(done) / len(tasks))

    by_family = np.reshape(done, (len(TUNED), len(folds), len(TUNERS), -1))
    measured = {base.family: each for base, each in zip(TUNED, by_family, strict=True)}
    measured[ALL_FAMILIES] = by_family.mean(axis=0)
    overlap = float(np.mean([len(fold.test) / len(fold.train) for fold in folds]))
    results = []
    for family, values in measured.items():
        for place, tuner in enumerate(TUNERS):
            leads = values[:, place, 0] - values[:, TUNERS.index(REFERENCE), 0]
            score, accuracy, f1 = values[:, place].mean(axis=0).tolist()
            results.append(Tuned(family, tuner, score, accuracy, f1, *paired(leads, overlap)))
    return Tuning(len(data), len(folds), trials, _corrected(results))


def paired(differences: Floats, overlap: float) -> tuple[Estimate, float]:
    """Nadeau and Bengio's t-test. Splits share rows, so more of them buy less than it seems.

    `overlap` is the number of test rows per training row.
    """
    mean, freedom = float(differences.mean()), len(differences) - 1
    error = float(np.sqrt(differences.var(ddof=1) * (1 / len(differences) + overlap)))
    p = 2 * float(special.stdtr(freedom, -abs(mean) / max(error, 1e-9)))
    return Estimate.student(mean, error, freedom), p


def _corrected(results: Sequence[Tuned]) -> list[Tuned]:
    p_values = iter(holm([each.p for each in results if each.tuner != REFERENCE]).tolist())
    return [replace(r, p=np.nan if r.tuner == REFERENCE else next(p_values)) for r in results]


def _splits(data: TrainingData, count: int, seed: int) -> list[Fold]:
    """The folds of repeated cross-validation. Time order, or a few groups, give fewer."""
    distinct = {
        fold.test.tobytes(): fold
        for repeat in range(-(-count // _FOLDS))
        for fold in make_folds(data, _FOLDS, seed + repeat)
        if len(fold.train) >= 2 * _FOLDS and len(fold.test) > 1
    }
    return list(distinct.values())[:count]


def _tune_and_test(
    data: TrainingData, fold: Fold, base: Strategy, trials: int, seed: int
) -> Floats:
    """For each tuner: the score, accuracy and F1 of its pick on the fold's test rows."""
    training = data.take(fold.train)
    picks = list(tune(training, base, trials, seed).values())
    outer = CrossValidation(data, [fold], seed)
    deviations = np.full(data.truth.shape, np.nan)
    results = []
    for predicted in fit_predict(training, picks, data.answers[fold.test], seed):
        deviations[fold.test] = predicted
        results.append(_measured(outer, deviations))
    return np.array(results)


def _measured(outer: CrossValidation, deviations: Floats) -> list[float]:
    data, scores, classified = outer.data, [], []
    for position, (target, span) in enumerate(zip(data.targets, data.spans, strict=True)):
        if not len(rows := outer.scored_rows(position)):
            continue
        scores.append(np.nan_to_num(outer.score(position, deviations).value))
        if target.is_categorical:
            predicted = outer.predictions(position, rows, deviations[rows, span])
            measured = classification(target, data.truth[rows, span], predicted)
            classified.append((measured.accuracy, measured.f1))
    return [float(np.mean(scores)), *np.mean(classified or [(np.nan, np.nan)], axis=0).tolist()]
