"""Effects that a straight line misses: a threshold, a hump, or one question of a group alone."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.survey.adjustment import Adjustment, Model, Plan
from toeboard_analysis.survey.splits import steps_and_humps
from toeboard_analysis.survey.terms import Regressor, Term, indicator, mean_score
from toeboard_stats.coefficients import Coefficient, departure_z

# The line's share of a term's error rate, in a weighted Bonferroni correction.
LINE_SHARE = 0.8
_LEAST_DEPARTURE, _LEAST_Z = 1.7, 2.5
_SMALLEST_SIDE = 10


@dataclass(frozen=True, eq=False)
class Shape:
    term: Term
    regressor: Regressor
    model: Model
    share: float
    """Of the term's error rate."""

    @property
    def coefficient(self) -> Coefficient:
        return self.model.coefficients[-1]


def has_shapes(term: Term) -> bool:
    return term.is_group or (term.bands.is_ordered and len(term.bands.members) > 2)


def best_shape(
    term: Term, line: Coefficient, adjustment: Adjustment, plan: Plan, model: Model
) -> Shape | None:
    """The likeliest rival of the term's straight line, fitted in its place, if one beats it."""
    rows = adjustment.rows[plan.rows]
    splits = [
        split
        for split in steps_and_humps(term.bands)
        if min(term.bands.sizes @ side.inside for side in (split.exposed, split.reference))
        >= _SMALLEST_SIDE
    ]
    items = [Term(item) for item in term.items] if term.is_group else []
    if not splits and not items:
        return None
    columns = [term.bands.values, *(item.bands.values for item in items)]
    x = np.column_stack([column[rows] for column in columns])
    x = np.nan_to_num(x - np.nansum(x, axis=0) / np.maximum(np.isfinite(x).sum(axis=0), 1))
    steps = [split.exposed.rows[rows] for split in splits]
    departures, likeness = departure_z(model.fit, x[:, 0], np.column_stack([x[:, 1:], *steps]))
    guesses = np.abs(likeness * line.z + np.sqrt(np.maximum(1 - likeness**2, 0)) * departures)
    best = int(np.where(np.abs(departures) > _LEAST_DEPARTURE, guesses, 0).argmax())
    if abs(departures[best]) <= _LEAST_DEPARTURE or guesses[best] <= max(abs(line.z), _LEAST_Z):
        return None

    share, beside = (1 - LINE_SHARE) / len(guesses), []
    if best < len(items) and term.scores is not None:
        rival, (regressor,) = items[best], items[best].regressors
        beside = [mean_score(np.delete(term.scores, best, axis=1))]
    else:
        rival, regressor = term, indicator(splits[best - len(items)])
    refitted = adjustment.with_instead(term, plan, [*beside, regressor.values])
    if refitted is None or -1 not in refitted.coefficients:
        return None
    return Shape(rival, regressor, refitted, share)
