"""Confidence intervals for AUC and R2."""

import math

import numpy as np

from toeboard_core.arrays import Codes, Floats, Mask
from toeboard_stats.intervals import Z_95, Estimate, design_effect
from toeboard_stats.metrics import class_aucs, skill
from toeboard_stats.variance import cluster_error


def hanley_mcneil_error(aucs: Floats, cases: Floats, rows: float) -> float:
    """Of the mean of one-vs-rest AUCs, whose classes have these numbers of `cases` (1982)."""
    few = np.minimum(cases, rows - cases)
    many = rows - few
    # Shrunk towards a half by one doubtful case, since at 0 or 1 the formula claims certainty.
    a = (few * aucs + 0.5) / (few + 1)
    pairs = (few - 1) * (a / (2 - a) - a**2) + (many - 1) * (2 * a**2 / (1 + a) - a**2)
    return float(np.sqrt(((a * (1 - a) + pairs) / (few * many)).sum()) / len(few))


def auc_error(aucs: Floats, cases: Floats, rows: float, empirical_error: float) -> float:
    """An error measured on a handful of cases is too small, so Hanley and McNeil's is its floor."""
    return max(empirical_error, hanley_mcneil_error(aucs, cases, rows))


def auc_estimate(
    truth: Floats, predictions: Floats, clusters: Codes, fewest: int
) -> Estimate | None:
    """The macro AUC of the classes with `fewest` rows in and out of them; None if there is none."""
    rows, width = predictions.shape
    indicators = (truth[:, None] == np.arange(width)).astype(np.float64)
    aucs = class_aucs(indicators, predictions)
    classes = np.arange(width)[-len(aucs) :]  # Of two classes, only the last is scored.
    cases = indicators.sum(axis=0)[classes]
    enough = np.minimum(cases, rows - cases) >= fewest
    if not enough.any():
        return None
    aucs, classes, cases = aucs[enough], classes[enough], cases[enough]
    influence = np.mean([_auc_influence(truth == k, predictions[:, k]) for k in classes], axis=0)
    delong_error, _ = cluster_error(influence, np.arange(rows))
    error = auc_error(aucs, cases, rows, delong_error)
    error *= math.sqrt(design_effect(influence, clusters))
    return Estimate.student(float(aucs.mean()), error, rows - 1).within(0, 1)


def _auc_influence(is_case: Mask, predictions: Floats) -> Floats:
    """How far each row moves the AUC: the share of the other side that it outranks, centred."""
    from scipy.stats import rankdata  # Slow to import.

    ranks, influence = rankdata(predictions), np.zeros(len(is_case))
    for side, sign in ((is_case, 1), (~is_case, -1)):
        outranked = (ranks[side] - rankdata(predictions[side])) / (~side).sum()
        influence[side] = sign * (outranked - outranked.mean()) / side.sum()
    return influence


def r2_estimate(truth: Floats, predictions: Floats, clusters: Codes) -> Estimate | None:
    """Against the subgroup's own mean, with the delta method on the log of the ratio of errors."""
    errors, deviations = (truth - predictions[:, 0]) ** 2, (truth - truth.mean()) ** 2
    if not errors.any() or truth.min() == truth.max():
        return None
    value = skill(truth[:, None], predictions, truth.mean(keepdims=True))
    influence = errors / errors.mean() - deviations / deviations.mean()
    variance = influence.var(ddof=1) * design_effect(influence, clusters) / len(truth)
    factor = math.exp(Z_95 * math.sqrt(variance))
    return Estimate(value, 1 - (1 - value) * factor, 1 - (1 - value) / factor)
