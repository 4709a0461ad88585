"""The honest score: bootstrap bias correction on the stored out-of-fold predictions.

After Tsamardinos, Greasidou and Borboudakis (2018). Each resample of whole units makes its own
choices and is scored on the units it left out, so no choice is scored on the rows that made it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from toeboard_core.arrays import Floats
from toeboard_stats import metrics
from toeboard_training.evaluation.cross_validation import CrossValidation

Chooser = Callable[[Floats], Floats]
"""From how often each scored row is drawn to the chosen model's deviations for all of them."""

FAMILY_WISE_LEVEL = 0.01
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
    problem, rows = validation.problem, validation.scored_rows(target)
    span, categorical = problem.spans[target], problem.targets[target].is_categorical
    truth, baselines = problem.truth[rows, span], validation.rival(target)
    units, unit_of_row = np.unique(problem.units[rows], return_inverse=True)
    rng = np.random.default_rng([seed, target])

    aucs, errors = [], []
    summed, times_left_out = np.zeros(truth.shape), np.zeros(len(rows))
    for _ in range(int(np.clip(200_000 / len(rows), 100, 300))):
        drawn = np.bincount(rng.integers(len(units), size=len(units)), minlength=len(units))
        counts = drawn[unit_of_row].astype(np.float64)
        out = counts == 0
        if not out.any():
            continue
        deviations = choose(counts)[out]
        summed[out] += deviations
        times_left_out[out] += 1
        predicted = validation.predictions(target, rows[out], deviations)
        errors.append(
            [metrics.squared_error(truth[out], each) for each in (predicted, baselines[out])]
        )
        if categorical:
            ranked = validation.rankings(target, deviations)
            aucs.append(metrics.class_aucs(truth[out], ranked, validation.periods[rows[out]]))

    held_out = summed / np.maximum(times_left_out, 1)[:, None]
    skill, spread = _skill(np.array(errors).reshape(-1, 2))
    value, chance, chance_spread = skill, 0.0, spread
    if categorical:
        value, spread, chance_spread = _auc(np.array(aucs), truth.sum(axis=0))
        chance = 0.5
    freedom = max(len(units) - 1, 1)
    reach = float(stdtrit(freedom, 0.975)) * spread
    return Estimate(
        value,
        low=max(value - reach, 0.0 if categorical else -np.inf),
        high=min(value + reach, 1.0),
        skill=skill,
        p_value=float(stdtr(freedom, (chance - value) / max(chance_spread, 1e-9))),
        deviations=held_out,
    )


def verdicts(estimates: Sequence[Estimate]) -> list[bool]:
    """Whether each target beats its baseline, by Holm's step-down test.

    Ranking well is not enough: the squared error must be below the baseline's too.
    """
    p_values = np.array([estimate.p_value for estimate in estimates])
    order = np.argsort(p_values)
    passed = np.empty(len(order), dtype=bool)
    levels = FAMILY_WISE_LEVEL / np.arange(len(order), 0, -1)
    passed[order] = np.logical_and.accumulate(p_values[order] <= levels)
    return [bool(ok and estimate.skill > 0) for ok, estimate in zip(passed, estimates, strict=True)]


def _skill(errors: Floats) -> tuple[float, float]:
    """Skill and its standard error, from each resample's errors of model and baseline."""
    model, baseline = errors.T
    if not baseline.any():
        return 0.0, 1.0
    ratio = model.mean() / baseline.mean()
    return float(1 - ratio), float((model - ratio * baseline).std() / baseline.mean())


def _auc(resampled: Floats, class_rows: Floats) -> tuple[float, float, float]:
    """The macro AUC, its standard error, and the error to judge it against chance by."""
    if not np.isfinite(resampled).any():
        return 0.5, 0.5, 0.5
    seen = np.isfinite(resampled).any(axis=0)
    means = np.nanmean(resampled[:, seen], axis=0)
    complete = np.where(np.isnan(resampled[:, seen]), means, resampled[:, seen])
    spread = float(complete[np.isfinite(resampled).any(axis=1)].mean(axis=1).std())

    # Resampling a handful of cases understates their uncertainty: Hanley and McNeil's formula,
    # at an AUC drawn towards a half by one doubtful case, is the floor.
    members = class_rows[-resampled.shape[1] :][seen]
    few = np.minimum(members, class_rows.sum() - members)
    many = class_rows.sum() - few

    def textbook(a: Floats) -> float:
        pairs = (few - 1) * (a / (2 - a) - a**2) + (many - 1) * (2 * a**2 / (1 + a) - a**2)
        return float(np.sqrt(((a * (1 - a) + pairs) / (few * many)).sum()) / len(few))

    spread = max(spread, textbook((few * means + 0.5) / (few + 1)))
    at_chance = _CHANCE_WIDENING * textbook(np.full(len(few), 0.5))
    return float(means.mean()), spread, max(spread, at_chance)
