"""Effects that a straight line misses: a threshold or a hump."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.survey.adjustment import Adjustment, Model, Plan
from toeboard_analysis.survey.splits import Split, humps, steps
from toeboard_analysis.survey.terms import Regressor, Term, indicator
from toeboard_stats.coefficients import Coefficient, departure_z
from toeboard_stats.selection import added_f

# The line's share of a term's error rate, in a weighted Bonferroni correction.
LINE_SHARE = 0.9
_LEAST_DEPARTURE, _LEAST_Z = 1.7, 2.5
# In F. With less, a threshold and a stray level at its far end would pass as a hump.
_LEAST_GAIN_OF_A_HUMP = 4.0
_SMALLEST_SIDE = 10


@dataclass(frozen=True, eq=False)
class Shape:
    regressor: Regressor
    model: Model
    share: float
    """Of the term's error rate."""
    is_hump: bool
    beats_line: bool

    @property
    def coefficient(self) -> Coefficient:
        return self.model.coefficients[-1]


def has_shapes(term: Term) -> bool:
    return term.bands.is_ordered and len(term.bands.members) > 2


def best_shape(
    term: Term, line: Coefficient, adjustment: Adjustment, plan: Plan, model: Model, *, always: bool
) -> Shape | None:
    """The likeliest threshold or hump, fitted in the line's place if it beats it, or `always`."""
    cuts, middles = (
        [split for split in splits(term.bands) if _has_room(split)] for splits in (steps, humps)
    )
    if not cuts:
        return None
    rows, splits = adjustment.rows[plan.rows], [*cuts, *middles]
    values = term.bands.values[rows]
    sides = np.column_stack([split.exposed.rows[rows] for split in splits]).astype(np.float64)
    departures, likeness = departure_z(model.fit, np.nan_to_num(values - np.nanmean(values)), sides)
    guesses = np.abs(likeness * line.z + np.sqrt(np.maximum(1 - likeness**2, 0)) * departures)
    may_beat_line = (np.abs(departures) > _LEAST_DEPARTURE) & (guesses > max(abs(line.z), _LEAST_Z))
    if not (always or may_beat_line.any()):
        return None
    # Those guesses start from the line's fit, and go astray where it is far out.
    others = np.delete(model.fit.x, model.places[adjustment.columns[term][0]], axis=1)
    response = adjustment.outcome.response[rows]
    gains = added_f(others, sides, response, model.fit.weights)
    best = int(gains[: len(cuts)].argmax())
    # Advice must not contradict the plain figures beside it, so a hump in those counts too.
    plain = added_f(np.ones((len(rows), 1)), sides, response, model.fit.weights)
    if any(each.max() > each[: len(cuts)].max() + _LEAST_GAIN_OF_A_HUMP for each in (gains, plain)):
        best = len(cuts) + int(gains[len(cuts) :].argmax())
    beats_line = bool(may_beat_line[best])
    if not (beats_line or always):
        return None
    regressor = indicator(splits[best])
    refitted = adjustment.with_instead(term, plan, [regressor.values])
    if refitted is None or -1 not in refitted.coefficients:
        return None
    # A hump is never a priority, so it takes nothing from the thresholds' share.
    share = (1 - LINE_SHARE) / len(cuts)
    return Shape(regressor, refitted, share, best >= len(cuts), beats_line)


def _has_room(split: Split) -> bool:
    sizes = (split.bands.sizes @ side.inside for side in (split.exposed, split.reference))
    return bool(min(sizes) >= _SMALLEST_SIDE)
