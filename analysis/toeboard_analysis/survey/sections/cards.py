"""The first screen's cards: a priority or a lead each."""

import re
from collections import defaultdict
from collections.abc import Iterator

from toeboard_analysis.page import Card
from toeboard_analysis.suppression import NOT_GIVEN, POOL
from toeboard_analysis.survey.effects import Effect
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.priorities import Lead, Priority
from toeboard_analysis.survey.sections import wording
from toeboard_analysis.survey.terms import Term
from toeboard_core.codebook import Variable
from toeboard_stats.intervals import ALPHA

_MOST_ANSWERS = 6
_STRONG = 0.01
_NUMBERED_REPEAT = re.compile(r"(.+) \(\d+\)")


def priority_card(place: int, priority: Priority, findings: Findings) -> Card:
    first, *others = priority.effects
    lines = [wording.finding(first), *_figures(first, findings), *_makeup(first)]
    alone = None if first.withheld else first.unadjusted
    if alone and alone.value * first.adjusted.value < 0:
        lines.append("Taken alone it points the other way: the other questions hide it.")
    if targets := [e.outcome.target for e in others if e.outcome.target != first.outcome.target]:
        lines.append(f"It also goes with {wording.listed(targets)}.")
    strength = "strong" if first.p_corrected < _STRONG else "good"
    return Card(f"Priority {place} · {strength} evidence", _title(first, findings), lines)


def lead_card(lead: Lead, findings: Findings) -> Card:
    effect, beside = lead.effect, lead.beside_priorities
    target, alone = f"“{effect.outcome.target.wording}”", effect.unadjusted
    label = "Worth a look · tied to other questions"
    if effect.adjusted.p < ALPHA:
        label = f"Worth a look · {'no steady direction' if effect.is_hump else 'could be chance'}"
        verdict = wording.finding(effect)
    elif beside and beside.p < ALPHA:
        verdict = (
            f"It goes with {target} when only background and the priorities are allowed for. With "
            "related questions allowed for too, as in the chart and table, it could be chance."
        )
    elif alone and alone.p < ALPHA:
        verdict = (
            f"Taken alone it goes with {target}. With the other questions allowed for, as in the "
            "chart and table, it could be chance."
        )
    else:
        label, verdict = "Also checked", f"It is not shown to go with {target}."
    lines = [verdict, *_figures(effect, findings), *_makeup(effect)]
    return Card(label, _title(effect, findings), lines, "quiet")


def _title(effect: Effect, findings: Findings) -> str:
    """Questions that share a header are told apart by their answers, and not by a number."""
    variable = effect.term.variable
    repeat = _NUMBERED_REPEAT.fullmatch(variable.wording)
    if repeat and repeat[1] in findings.codebook.columns and variable.is_categorical:
        return f"{repeat[1]} … “{effect.scenario.split.reference.label}”"
    return variable.wording


def _figures(effect: Effect, findings: Findings) -> Iterator[str]:
    """The outcome by score or, if that has too many bands, by a question that runs its way."""
    term, measure = effect.term, effect.outcome.measure
    profiles = findings.profiles.get(effect, {})
    for bands in sorted(profiles, key=lambda bands: bands in term.reversed_items):
        groups = [score for score in profiles[bands].groups if score.group != NOT_GIVEN]
        if 1 < len(groups) <= _MOST_ANSWERS:
            is_score = bands.variable.is_scale
            link = "at" if is_score else "for"
            names = ["all others" if score.group == POOL else score.group for score in groups]
            figures = (
                f"{wording.level(measure, g.estimate.value)} {link} {name}"
                for g, name in zip(groups, names, strict=True)
            )
            by = f"answer to “{bands.variable.wording}”" if term.items else "answer"
            by += ", which is scored in reverse" * (bands in term.reversed_items)
            yield f"Now, by {'score' if is_score else by}: {'; '.join(figures)}."
            return


def _makeup(effect: Effect) -> Iterator[str]:
    term = effect.term
    is_scored = term.items and (effect.withheld or effect.scenario.split.bands.variable.is_scale)
    if term.is_divisible:
        items = wording.listed([item.variable for item in term.items], 5)
        yield f"Answered much alike, so counted as one, though not all need matter: {items}."
    if is_scored:
        bounds = term.variable.bounds
        span = f"Scores run from {bounds[0]:g} to {bounds[1]:g}. " if bounds else ""
        yield f"{span}A higher score means {_high_score(term)}."


def _high_score(term: Term) -> str:
    ends: dict[str, list[Variable]] = defaultdict(list)
    for item in term.items:
        labels, end = item.variable.labels, 0 if item in term.reversed_items else -1
        said = f"answers nearer “{labels[end]}”" if labels else ("less", "more")[end]
        ends[said].append(item.variable)
    if len(ends) == 1:
        return next(iter(ends))
    return ", and ".join(f"{said} for {wording.listed(each, 2)}" for said, each in ends.items())
