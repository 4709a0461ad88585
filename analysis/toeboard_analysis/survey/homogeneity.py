"""Whether the questions of a group share their effect. One that does not is taken out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from toeboard_analysis.survey.adjustment import Adjustment
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.outcomes import Outcome
from toeboard_analysis.survey.shapes import LINE_SHARE
from toeboard_analysis.survey.terms import ITEMS_WEIGHT, Term, Terms, grouped, in_order, mean_score
from toeboard_stats.coefficients import departure_z
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import ALPHA

# Dividing a firm group names no question that was not named already, so the level is lenient.
_DIFFERS_BELOW = 0.2
_LEAST_DEPARTURE = 1.0


def divide_groups(terms: Terms, outcomes: Sequence[Outcome], design: SamplingDesign) -> Terms:
    """What remains of a group is clustered again, and tested in its turn."""
    numbers = [outcome.measure.numbers for outcome in outcomes]
    untested = [term for term in terms.each if term.is_divisible]
    while untested:
        tests = len(outcomes) * sum(term.weight for term in terms.each if not term.is_background)
        odd: dict[Term, Bands] = {}
        for outcome in outcomes:
            adjustment = Adjustment(outcome, terms.each, design)
            for term in untested:
                if term not in odd and (item := _odd_item(term, adjustment, ALPHA / tests)):
                    odd[term] = item
        parts = []
        for term, item in odd.items():
            rest = [one for one in term.items if one is not item and _varies(one)]
            parts += [Term(item), *grouped(rest, numbers)]
        terms = replace(
            terms,
            each=in_order([*(term for term in terms.each if term not in odd), *parts]),
            taken_apart=[*terms.taken_apart, *(item.variable for item in odd.values())],
        )
        untested = [term for term in parts if term.is_divisible]
    return terms


def _odd_item(term: Term, adjustment: Adjustment, alpha: float) -> Bands | None:
    """The question that adds most beside the group's score, if the group is better divided.

    `alpha` is a lone question's part of the error rate. A firm group is divided if that leaves
    something firm. In any other, opposite effects may cancel, and the difference must be firm.
    """
    items = [item for item in term.items if _varies(item)]
    if term not in adjustment.columns or len(items) < 2:
        return None
    plan = adjustment.plan(term)
    model = adjustment.adjusted(term, plan)
    if model is None or not (line := model.coefficients.get(adjustment.columns[term][0])):
        return None
    answers = np.column_stack([item.values for item in items])
    scores = (answers - np.nanmean(answers, axis=0)) / np.nanstd(answers, axis=0)
    scores *= [-1 if item in term.reversed_items else 1 for item in items]
    rows = adjustment.rows[plan.rows]
    # A gap takes the person's own score, so that skipping a question is no departure.
    mean = np.nan_to_num(mean_score(scores))
    filled = np.where(np.isnan(scores), mean[:, None], scores)
    departures = np.abs(departure_z(model.fit, mean[rows], filled[rows])[0])
    odd, is_pair = int(departures.argmax()), len(items) == 2
    is_firm = line.tail_p < alpha * term.own_weight * LINE_SHARE
    # The departures are rough, so half of what would be firm is worth a fit.
    firm_departure = -special.ndtri(alpha * ITEMS_WEIGHT / len(items) / 2)
    least = _LEAST_DEPARTURE if is_firm else firm_departure / 2
    if departures[odd] < least and not (is_pair and is_firm):
        return None

    beside = adjustment.with_instead(term, plan, [term.bands.values, filled[:, odd]])
    if beside is None or -1 not in beside.coefficients:
        return None
    p = beside.coefficients[-1].tail_p * (1 if is_pair else len(items))
    if p < alpha * ITEMS_WEIGHT:
        return items[odd]
    # Two questions are seldom a scale, so they need not be shown to differ.
    if not is_firm or (p >= _DIFFERS_BELOW and not is_pair):
        return None
    rest = mean_score(np.delete(scores, odd, axis=1))
    apart = adjustment.with_instead(term, plan, [rest, scores[:, odd]])
    found = apart.coefficients.values() if apart else ()
    return items[odd] if any(each.tail_p < alpha * LINE_SHARE for each in found) else None


def _varies(item: Bands) -> bool:
    return item.can_be_shown and len(item.members) > 1
