"""Confidence intervals for AUC and R2. Any weights must be positive."""

import math

import numpy as np

from toeboard_core.arrays import Codes, Floats, Mask, Rows
from toeboard_stats.intervals import Z_95, Estimate, design_effect
from toeboard_stats.metrics import class_aucs, skill, weight_below
from toeboard_stats.variance import cluster_error, mean_influence
from toeboard_stats.weights import effective_size, or_ones


def class_sizes(indicators: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The effective number of rows in each class, and outside it."""
    weights = or_ones(weights, len(indicators))
    cases, others = (
        np.array([effective_size(weights[column == side]) for column in indicators.T])
        for side in (1, 0)
    )
    return cases, others


def hanley_mcneil_error(aucs: Floats, cases: Floats, others: Floats) -> float:
    """Of the mean of one-vs-rest AUCs, whose classes have these `class_sizes` (1982)."""
    few, many = np.minimum(cases, others), np.maximum(cases, others)
    # Shrunk towards a half by one doubtful case, since at 0 or 1 the formula claims certainty.
    a = (few * aucs + 0.5) / (few + 1)
    pairs = (few - 1) * (a / (2 - a) - a**2) + (many - 1) * (2 * a**2 / (1 + a) - a**2)
    return float(np.sqrt(((a * (1 - a) + pairs) / (few * many)).sum()) / len(few))


def auc_error(aucs: Floats, cases: Floats, others: Floats, empirical_error: float) -> float:
    """An error measured on a handful of cases is too small, so Hanley and McNeil's is its floor."""
    return max(empirical_error, hanley_mcneil_error(aucs, cases, others))


def scored_classes(truth: Floats, width: int, fewest: int, weights: Floats | None) -> Rows:
    """Those with an effective `fewest` rows in and out of them. Of two, only the last is scored."""
    classes = np.arange(width == 2, width)
    sizes = class_sizes((truth[:, None] == classes).astype(np.float64), weights)
    return classes[np.minimum(*sizes).round(6) >= fewest]


def auc_estimate(
    truth: Floats,
    predictions: Floats,
    clusters: Codes,
    fewest: int,
    weights: Floats | None = None,
    among: Rows | None = None,
) -> Estimate | None:
    """The macro AUC of the `scored_classes` that are `among` these; None if there is none."""
    rows, width = predictions.shape
    weights = or_ones(weights, rows)
    classes = scored_classes(truth, width, fewest, weights)
    classes = classes if among is None else np.intersect1d(classes, among)
    if not len(classes):
        return None
    indicators = (truth[:, None] == np.arange(width)).astype(np.float64)
    aucs = class_aucs(indicators, predictions, weights=weights)[classes - width]
    influences = [_auc_influence(truth == k, predictions[:, [k]], weights) for k in classes]
    influence = np.mean(influences, axis=0)
    delong_error, _ = cluster_error(influence, np.arange(rows))
    error = auc_error(aucs, *class_sizes(indicators[:, classes], weights), delong_error)
    error *= math.sqrt(design_effect(influence, clusters))
    freedom = max(effective_size(weights) - 1, 1)
    return Estimate.student(float(aucs.mean()), error, freedom).within(0, 1)


def _auc_influence(is_case: Mask, predictions: Floats, weights: Floats) -> Floats:
    """How far each row moves the AUC: the share of the other side that it outranks, centred."""
    influence = np.zeros(len(is_case))
    for side, sign in ((is_case, 1), (~is_case, -1)):
        rivals = np.where(side, 0, weights)
        outranked = weight_below(predictions, rivals[:, None])[side, 0] / rivals.sum()
        influence[side] = sign * mean_influence(outranked, weights[side])[1]
    return influence


def r2_estimate(
    truth: Floats, predictions: Floats, clusters: Codes, weights: Floats | None = None
) -> Estimate | None:
    """Against the subgroup's own mean, with the delta method on the log of the ratio of errors."""
    weights = or_ones(weights, len(truth))
    mean = np.average(truth, weights=weights, keepdims=True)
    errors, deviations = weights * (truth - predictions[:, 0]) ** 2, weights * (truth - mean) ** 2
    if not errors.any() or truth.min() == truth.max():
        return None
    value = skill(truth[:, None], predictions, mean, weights)
    influence = errors / errors.mean() - deviations / deviations.mean()
    variance = influence.var(ddof=1) * design_effect(influence, clusters) / len(truth)
    factor = math.exp(Z_95 * math.sqrt(variance))
    return Estimate(value, 1 - (1 - value) * factor, 1 - (1 - value) / factor)
