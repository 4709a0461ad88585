"""What an outcome might be if one side of a question answered like the other."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from toeboard_analysis.survey.adjustment import Adjustment, Model, Plan
from toeboard_analysis.survey.splits import Split
from toeboard_analysis.survey.terms import Regressor
from toeboard_core.arrays import Floats
from toeboard_stats.intervals import Estimate
from toeboard_stats.regression import mean_response

_LONGEST_MOVE = 30  # On the scale of a link, where it is already all or nothing.


@dataclass(frozen=True)
class Baseline:
    """One model's rows as they are."""

    mean: float
    """Of everyone who answered, so that every scenario starts from the same figure."""
    linear: Floats
    """Shifted so that the fitted values have that mean."""
    unit: float
    """Makes changes comparable between outcomes: the rarer share, a count's mean, or the SD."""


@dataclass(frozen=True)
class Scenario:
    split: Split
    """The exposed side takes the reference side's average answer."""
    moved: float
    """The exposed side's share of the people."""
    now: float
    then: Estimate
    size: float
    """The change, in the baseline's unit."""

    @property
    def change(self) -> Estimate:
        then = self.then
        return Estimate(then.value - self.now, then.low - self.now, then.high - self.now)


def baseline(adjustment: Adjustment, model: Model) -> Baseline:
    numbers, weights = adjustment.numbers, model.fit.weights
    mean, linear = float(np.average(numbers, weights=adjustment.weights)), model.linear
    if model.fit.family == "linear":
        return Baseline(mean, linear, float(numbers.std()))
    if model.fit.family == "poisson":
        shift = np.log(mean / np.average(np.exp(linear), weights=weights))
        return Baseline(mean, linear + shift, mean)
    reach = np.abs(linear).max() + _LONGEST_MOVE
    shift = optimize.brentq(
        lambda by: weights @ special.expit(linear + by) / len(weights) - mean, -reach, reach
    )
    return Baseline(mean, linear + shift, min(mean, 1 - mean))


def scenario(
    regressor: Regressor,
    slope: Estimate,
    adjustment: Adjustment,
    plan: Plan,
    model: Model,
    now: Baseline,
) -> Scenario | None:
    """Model-based standardisation, with the slope's limits put in its place (Daly, 1998).

    The worse side moves or, if nobody has said which that is, the smaller one.
    """
    rows, weights, split = adjustment.rows[plan.rows], model.fit.weights, regressor.split
    values = regressor.values[rows]
    sides = [side.rows[rows] & ~np.isnan(values) for side in (split.exposed, split.reference)]
    if not all(side.any() for side in sides):
        return None
    sizes = [float(weights @ side) for side in sides]
    better = adjustment.outcome.better
    is_exposed_worse = (slope.value > 0) == (better == "lower") if better else sizes[0] <= sizes[1]
    if not is_exposed_worse:
        split, sides, sizes = split.reversed(), sides[::-1], sizes[::-1]
    moved, rest = sides
    distances = np.average(values[rest], weights=weights[rest]) - values[moved]
    moves = np.outer([slope.value, slope.low, slope.high], distances)
    family, linear = model.fit.family, now.linear[moved]
    if family != "linear":
        moves = moves.clip(-_LONGEST_MOVE, _LONGEST_MOVE)
    changes = mean_response(family, linear + moves) - mean_response(family, linear)
    then, *limits = (now.mean + changes @ weights[moved] / len(rows)).tolist()
    size = abs(then - now.mean) / now.unit
    return Scenario(split, sizes[0] / len(rows), now.mean, Estimate(then, *sorted(limits)), size)
