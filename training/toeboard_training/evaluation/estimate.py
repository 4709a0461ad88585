"""The honest score: bootstrap bias correction on the stored out-of-fold predictions.

After Tsamardinos, Greasidou and Borboudakis (2018). Each resample of whole clusters makes its own
choices and is scored on the clusters it left out, so no choice is scored on the rows that made it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from toeboard_core.arrays import Floats
from toeboard_core.inference.verdict import FAMILY_WISE_LEVEL
from toeboard_stats import intervals, metrics
from toeboard_stats.multiplicity import holm
from toeboard_stats.score_intervals import auc_error, class_sizes, hanley_mcneil_error
from toeboard_stats.weights import degrees_of_freedom
from toeboard_training.evaluation.cross_validation import CrossValidation

Chooser = Callable[[Floats], Floats]
"""From what each scored row counts for (its draws times its weight) to the chosen model's
deviations for all of them."""

FEWEST_SCORED_ROWS = 5
# Folds train on each other's test rows, which widens a chance AUC beyond its textbook spread.
_CHANCE_WIDENING = 1.2


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    """AUC, or R2 for a number."""
    low: float
    high: float
    skill: float
    p_value: float
    """One-sided, against the baseline."""
    deviations: Floats
    """For each scored row, from choices that were made without it."""


def estimate_score(
    validation: CrossValidation, target: int, choose: Chooser, seed: int
) -> Estimate:
    data, rows = validation.data, validation.scored_rows(target)
    span, categorical = data.spans[target], data.targets[target].is_categorical
    truth, baselines = data.truth[rows, span], validation.reference(target)
    clusters, cluster_of_row = np.unique(data.clusters[rows], return_inverse=True)
    weights = validation.scored_weights(target)
    rng = np.random.default_rng([seed, target])

    aucs, errors = [], []
    summed, times_left_out = np.zeros(truth.shape), np.zeros(len(rows))
    for _ in range(int(np.clip(200_000 / len(rows), 100, 300))):
        drawn = np.bincount(
            rng.integers(len(clusters), size=len(clusters)), minlength=len(clusters)
        )
        counts = drawn[cluster_of_row] * weights
        out = counts == 0
        if not out.any():
            continue
        deviations = choose(counts)[out]
        summed[out] += deviations
        times_left_out[out] += 1
        predicted = validation.predictions(target, rows[out], deviations)
        rivals = predicted, baselines[out]
        errors.append([metrics.squared_error(truth[out], each, weights[out]) for each in rivals])
        if categorical:
            ranked, periods = validation.rankings(target, deviations), validation.periods[rows[out]]
            aucs.append(metrics.class_aucs(truth[out], ranked, periods, weights[out]))

    held_out = summed / np.maximum(times_left_out, 1)[:, None]
    skill, spread = _skill(np.array(errors).reshape(-1, 2))
    value, chance, chance_spread = skill, 0.0, spread
    if categorical:
        value, spread, chance_spread = _auc(np.array(aucs), *class_sizes(truth, weights))
        chance = 0.5
    freedom = degrees_of_freedom(cluster_of_row, weights)
    interval = intervals.Estimate.student(value, spread, freedom)
    interval = interval.within(0.0 if categorical else -np.inf, 1.0)
    return Estimate(
        value,
        low=interval.low,
        high=interval.high,
        skill=skill,
        p_value=float(stdtr(freedom, (chance - value) / max(chance_spread, 1e-9))),
        deviations=held_out,
    )


def verdicts(estimates: Sequence[Estimate]) -> list[bool]:
    """Whether each target beats its baseline, by Holm's step-down test.

    Ranking well is not enough: the squared error must be below the baseline's too.
    """
    passed = holm([estimate.p_value for estimate in estimates]) <= FAMILY_WISE_LEVEL
    return [bool(ok and estimate.skill > 0) for ok, estimate in zip(passed, estimates, strict=True)]


def _skill(errors: Floats) -> tuple[float, float]:
    """Skill and its standard error, from each resample's errors of model and baseline."""
    model, baseline = errors.T
    if not baseline.any():
        return 0.0, 1.0
    ratio = model.mean() / baseline.mean()
    return float(1 - ratio), float((model - ratio * baseline).std() / baseline.mean())


def _auc(resampled: Floats, class_rows: Floats, other_rows: Floats) -> tuple[float, float, float]:
    """The macro AUC, its standard error, and the error to judge it against chance by."""
    is_common = class_rows >= FEWEST_SCORED_ROWS
    if resampled.size and is_common.sum() >= 2:
        # The AUC of a handful of rows is luck, which a macro average would give a full share.
        resampled = np.where(is_common[-resampled.shape[1] :], resampled, np.nan)
    if not np.isfinite(resampled).any():
        return 0.5, 0.5, 0.5
    seen = np.isfinite(resampled).any(axis=0)
    means = np.nanmean(resampled[:, seen], axis=0)
    complete = np.where(np.isnan(resampled[:, seen]), means, resampled[:, seen])
    spread = float(complete[np.isfinite(resampled).any(axis=1)].mean(axis=1).std())

    cases, others = (rows[-resampled.shape[1] :][seen] for rows in (class_rows, other_rows))
    spread = auc_error(means, cases, others, spread)
    at_chance = _CHANCE_WIDENING * hanley_mcneil_error(np.full(len(cases), 0.5), cases, others)
    return float(means.mean()), spread, max(spread, at_chance)
