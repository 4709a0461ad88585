"""Scores of predictions. They run once per resample, so they skip scikit-learn's input checks."""

import numpy as np

from toeboard_core.arrays import Floats, Rows


def class_aucs(truth: Floats, predictions: Floats, strata: Rows | None = None) -> Floats:
    """Each class against the rest, over the pairs of rows that share a stratum; NaN with none."""
    from scipy.stats import rankdata  # Slow to import.

    if truth.shape[1] == 2:
        truth, predictions = truth[:, 1:], predictions[:, 1:]
    wins, pairs = np.zeros((2, truth.shape[1]))
    for rows in [slice(None)] if strata is None else strata == np.unique(strata)[:, None]:
        own, ranks = truth[rows], rankdata(predictions[rows], axis=0)
        members = own.sum(axis=0)
        pairs += members * (len(own) - members)
        wins += (ranks * own).sum(axis=0) - members * (members + 1) / 2
    aucs: Floats = wins / np.where(pairs > 0, pairs, np.nan)
    return aucs


def auc(truth: Floats, predictions: Floats, strata: Rows | None = None) -> float:
    """Macro one-vs-rest over the classes that occur."""
    aucs = class_aucs(truth, predictions, strata)
    return float(np.nanmean(aucs)) if np.isfinite(aucs).any() else 0.5


def squared_errors(truth: Floats, predictions: Floats, *, halve_binary: bool = True) -> Floats:
    """Each row's squared error, or Brier score. As in scikit-learn, two classes count as one."""
    total: Floats = ((truth - predictions) ** 2).sum(axis=1)
    return total / 2 if halve_binary and truth.shape[1] == 2 else total


def squared_error(truth: Floats, predictions: Floats) -> float:
    return float(squared_errors(truth, predictions).mean())


def skill(truth: Floats, predictions: Floats, baseline: Floats) -> float:
    """1 - squared error / the baseline's: the Brier skill score, or R2 for a number."""
    reference = squared_error(truth, baseline)
    return 1 - squared_error(truth, predictions) / reference if reference else np.nan
