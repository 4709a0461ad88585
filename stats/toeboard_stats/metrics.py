"""Scores of predictions. They run once per resample, so they skip scikit-learn's input checks."""

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_stats.weights import or_ones


def weight_below(predictions: Floats, weights: Floats) -> Floats:
    """Column by column, the weight of the rows that each row outranks. A tie counts as half."""
    order, columns = predictions.argsort(axis=0), np.arange(predictions.shape[1])
    ordered, own = predictions[order, columns], weights[order, columns]
    passed = own.cumsum(axis=0)
    is_cut = np.ones((len(order) + 1, len(columns)), dtype=bool)
    is_cut[1:-1] = ordered[1:] != ordered[:-1]
    before_ties = np.maximum.accumulate(np.where(is_cut[:-1], passed - own, 0))
    after_ties = np.minimum.accumulate(np.where(is_cut[1:], passed, np.inf)[::-1])[::-1]
    below = np.empty(predictions.shape)
    below[order, columns] = (before_ties + after_ties) / 2
    return below


def class_aucs(
    truth: Floats, predictions: Floats, strata: Rows | None = None, weights: Floats | None = None
) -> Floats:
    """Each class against the rest, over the pairs of rows that share a stratum; NaN with none.

    A pair counts for the product of its rows' weights.
    """
    if truth.shape[1] == 2:
        truth, predictions = truth[:, 1:], predictions[:, 1:]
    column = or_ones(weights, len(truth))[:, None]
    cases, others = truth * column, (1 - truth) * column
    wins, pairs = np.zeros((2, truth.shape[1]))
    for rows in [slice(None)] if strata is None else strata == np.unique(strata)[:, None]:
        pairs += cases[rows].sum(axis=0) * others[rows].sum(axis=0)
        wins += (cases[rows] * weight_below(predictions[rows], others[rows])).sum(axis=0)
    aucs: Floats = wins / np.where(pairs > 0, pairs, np.nan)
    return aucs


def auc(
    truth: Floats, predictions: Floats, strata: Rows | None = None, weights: Floats | None = None
) -> float:
    """Macro one-vs-rest over the classes that occur."""
    aucs = class_aucs(truth, predictions, strata, weights)
    return float(np.nanmean(aucs)) if np.isfinite(aucs).any() else 0.5


def squared_errors(truth: Floats, predictions: Floats, *, halve_binary: bool = True) -> Floats:
    """Each row's squared error, or Brier score. As in scikit-learn, two classes count as one."""
    total: Floats = ((truth - predictions) ** 2).sum(axis=1)
    return total / 2 if halve_binary and truth.shape[1] == 2 else total


def squared_error(truth: Floats, predictions: Floats, weights: Floats | None = None) -> float:
    return float(np.average(squared_errors(truth, predictions), weights=weights))


def skill(
    truth: Floats, predictions: Floats, baseline: Floats, weights: Floats | None = None
) -> float:
    """1 - squared error / the baseline's: the Brier skill score, or R2 for a number."""
    reference = squared_error(truth, baseline, weights)
    return 1 - squared_error(truth, predictions, weights) / reference if reference else np.nan
