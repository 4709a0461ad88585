"""What an outcome might be if one side of a question answered like the other."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.survey.adjustment import Adjustment, Model, Plan
from toeboard_analysis.survey.splits import Split
from toeboard_analysis.survey.terms import Regressor
from toeboard_core.arrays import Floats
from toeboard_stats.intervals import Estimate
from toeboard_stats.regression import Fit, mean_response

_EXTREME = 30  # On the scale of a link, where it is already all or nothing.
_MOST_STEPS, _SETTLED = 50, 1e-3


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
    numbers, family = adjustment.numbers, model.fit.family
    mean = float(np.average(numbers, weights=adjustment.weights))
    unit = {"linear": float(numbers.std()), "poisson": mean}.get(family, min(mean, 1 - mean))
    return Baseline(mean, _centred(model.fit, model.linear, mean), unit)


def scenario(
    regressor: Regressor,
    column: int,
    adjustment: Adjustment,
    plan: Plan,
    model: Model,
    now: Baseline,
) -> Scenario | None:
    """Model-based standardisation, repeated with the slope at its limits (Daly, 1998).

    The worse side moves or, if nobody has said which that is, the one with the higher outcome.
    """
    slope = model.coefficients[column].estimate
    rows, weights, split = adjustment.rows[plan.rows], model.fit.weights, regressor.split
    values = regressor.values[rows]
    sides = [side.rows[rows] & ~np.isnan(values) for side in (split.exposed, split.reference)]
    if not all(side.any() for side in sides):
        return None
    sizes = [float(weights @ side) for side in sides]
    is_exposed_worse = (slope.value > 0) != (adjustment.outcome.better == "higher")
    if not is_exposed_worse:
        split, sides, sizes = split.reversed(), sides[::-1], sizes[::-1]
    moved, rest = sides
    distances = np.average(values[rest], weights=weights[rest]) - values[moved]
    fit, direction = model.fit, model.direction(column)

    def outcome_at(value: float) -> float:
        # The other coefficients make up for this one's change, so today's figure stays as it is.
        linear = _centred(fit, now.linear + (value - slope.value) * direction, now.mean)
        linear[moved] += value * distances
        return float(weights @ _response(fit, linear) / len(rows))

    then, *limits = map(outcome_at, (slope.value, slope.low, slope.high))
    ends = min(then, *limits), max(then, *limits)
    size = abs(then - now.mean) / now.unit
    return Scenario(split, sizes[0] / len(rows), now.mean, Estimate(then, *ends), size)


def _response(fit: Fit, linear: Floats) -> Floats:
    is_linked = fit.family != "linear"
    return mean_response(fit.family, linear.clip(-_EXTREME, _EXTREME) if is_linked else linear)


def _centred(fit: Fit, linear: Floats, mean: float) -> Floats:
    """With the intercept moved until the fitted values have this mean."""
    for _ in range(_MOST_STEPS):
        fitted = _response(fit, linear)
        found = fit.weights @ fitted / len(linear)
        if fit.family == "linear":
            return linear + float(mean - found)
        rate = (
            found
            if fit.family == "poisson"
            else fit.weights @ (fitted * (1 - fitted)) / len(linear)
        )
        step = float(np.clip(np.log(mean / found) * found / max(float(rate), 1e-12), -2, 2))
        linear = linear + step
        if abs(step) < _SETTLED:
            break
    return linear
