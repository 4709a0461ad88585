"""Splits shared by every target and strategy. A cluster never sits on both sides of one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Rows
from toeboard_core.errors import DataError
from toeboard_stats.binning import quartiles
from toeboard_training.data import TrainingData


@dataclass(frozen=True, eq=False)
class Fold:
    train: Rows
    test: Rows
    period: int = 0
    """Predictions are ranked only against others of the same period."""


def make_folds(data: TrainingData, count: int, seed: int) -> list[Fold]:
    """Up to `count` folds, in time order if the data has times. No row is tested twice."""
    if not np.ptp(data.clusters):
        # One site, as inside a fold of two, leaves no other to train on.
        data = replace(data, clusters=np.arange(len(data)))
    if data.times is not None:
        return _forward_folds(data, count)
    assigned = _balanced_assignment(data, count, np.random.default_rng(seed))
    return [
        Fold(np.flatnonzero(assigned != fold), np.flatnonzero(assigned == fold))
        for fold in np.unique(assigned)
    ]


def sample_rows(data: TrainingData, most: int, seed: int) -> Rows:
    """The rows with an answered target: all of them, or a random `most`."""
    rows = np.flatnonzero(~np.isnan(data.outcomes).all(axis=1))
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def rebalanced(data: TrainingData, folds: Sequence[Fold], seed: int) -> list[TrainingData]:
    """Each fold's training rows, with the same class counts in all the folds of a period.

    What a fold trains on is what its test rows leave, so its counts would encode their labels,
    and any model whose output moves with the counts would pass them on (Austin, Pe'er and Korem,
    2025). A surplus row is left unanswered for that target, and still counts for the others.
    """
    rng = np.random.default_rng(seed)
    trainings = [data.take(fold.train) for fold in folds]
    for position, target in enumerate(data.targets if _is_stratified(data) else ()):
        for level, period in product(range(len(target.levels)), {fold.period for fold in folds}):
            outcomes = [
                training.outcomes[:, position]
                for training, fold in zip(trainings, folds, strict=True)
                if fold.period == period
            ]
            members = [np.flatnonzero(each == level) for each in outcomes]
            fewest = min(map(len, members))
            for each, rows in zip(outcomes, members, strict=True):
                each[rng.choice(rows, len(rows) - fewest, replace=False)] = np.nan
    return trainings


def _is_stratified(data: TrainingData) -> bool:
    """With many small classes, folds that share their counts flatter the triage's accuracy."""
    return not (data.corpus and data.has_many_classes)


def _balanced_assignment(data: TrainingData, count: int, rng: np.random.Generator) -> Rows:
    """Deals clusters, the rarest classes first, to the fold that most lacks what they hold.

    scikit-learn's splitters balance one target; here all targets share the folds.
    """
    _, cluster_of_row = np.unique(data.clusters, return_inverse=True)
    strata = [np.ones((len(data), 1))]
    for target, outcome in zip(data.targets, data.outcomes.T, strict=True):
        classes = outcome if target.is_categorical else quartiles(outcome)
        if _is_stratified(data):
            strata.append(classes[:, None] == np.unique(classes[~np.isnan(classes)]))
    membership = np.hstack(strata)
    shares = np.zeros((cluster_of_row.max() + 1, membership.shape[1]))
    np.add.at(shares, cluster_of_row, membership / membership.sum(axis=0))

    shuffled = rng.permutation(len(shares))
    order = shuffled[np.argsort(-shares.max(axis=1)[shuffled], kind="stable")]
    held = np.zeros((min(count, len(shares)), shares.shape[1]))
    fold_of_cluster = np.empty(len(shares), dtype=np.intp)
    for cluster in order:
        fold = (held @ shares[cluster]).argmin()
        held[fold] += shares[cluster]
        fold_of_cluster[cluster] = fold
    return fold_of_cluster[cluster_of_row]


def _forward_folds(data: TrainingData, count: int) -> list[Fold]:
    """The later 60% of rows in `count` periods, each predicted from strictly earlier rows."""
    assert data.times is not None
    dated = np.sort(data.times[~np.isnat(data.times)])
    later = dated[dated > dated[0]] if len(dated) else dated
    folds = []
    if len(later):
        cuts = dated[(len(dated) * (0.4 + 0.6 * np.arange(count) / count)).astype(int)]
        starts = np.unique(np.maximum(cuts, later[0]))
        period = np.searchsorted(starts, data.times, "right")
        period[np.isnat(data.times)] = -1
        for number in range(1, len(starts) + 1):
            earlier, current = (period >= 0) & (period < number), period == number
            folds += [replace(fold, period=number) for fold in _purged(data, earlier, current)]
    if not folds:
        raise DataError(
            "The time column does not separate earlier rows from later ones, so the model cannot "
            'be validated in time order. Give that column role = "ignore".'
        )
    return folds


def _purged(
    data: TrainingData, earlier: NDArray[np.bool_], current: NDArray[np.bool_]
) -> list[Fold]:
    """Keeps a period's clusters out of its training rows.

    Sites that run throughout would leave nothing to train on, so the period's clusters are tested
    in parts, each from the earlier rows of all other clusters.
    """
    _, cluster_of_row = np.unique(data.clusters, return_inverse=True)
    recurring = np.isin(cluster_of_row, cluster_of_row[current]) & earlier
    parts = 1 if recurring.sum() <= 0.2 * earlier.sum() else 3
    folds = []
    for part in range(parts):
        test = current & (cluster_of_row % parts == part)
        train = earlier & ~np.isin(cluster_of_row, cluster_of_row[test])
        if test.any() and train.sum() > 1:
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test)))
    return folds
