"""The first screen's cards: a priority or a lead each."""

from collections.abc import Iterator

from toeboard_analysis.page import Card
from toeboard_analysis.page.text import p_value
from toeboard_analysis.suppression import NOT_GIVEN, POOL
from toeboard_analysis.survey.effects import Effect
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.priorities import Lead, Priority
from toeboard_analysis.survey.sections import wording
from toeboard_core.codebook import Variable
from toeboard_stats.intervals import ALPHA

_MOST_ANSWERS = 6
_STRONG = 0.01


def priority_card(place: int, priority: Priority, findings: Findings) -> Card:
    first, *others = priority.effects
    lines = [wording.what_if(first), *_evidence(first, findings)]
    if first.unadjusted and first.unadjusted.value * first.adjusted.value < 0:
        lines.append("Taken alone it points the other way: the other questions hide it.")
    if targets := [e.outcome.target for e in others if e.outcome.target != first.outcome.target]:
        lines.append(f"It also goes with {wording.listed(targets)}.")
    strength = "strong" if first.p_corrected < _STRONG else "good"
    return Card(f"Priority {place} · {strength} evidence", first.term.variable.wording, lines)


def lead_card(lead: Lead, findings: Findings) -> Card:
    effect, beside = lead.effect, lead.beside_priorities
    target, alone = f"“{effect.outcome.target.wording}”", effect.unadjusted
    label = "Worth a look · could be chance"
    if effect.adjusted.p < ALPHA:
        verdict = wording.what_if(effect)
    elif beside and beside.p < ALPHA:
        label = "Worth a look · tied to other questions"
        verdict = (
            f"It goes with {target} even with background and the priorities allowed for "
            f"(p {p_value(beside.p)}), but this survey cannot tell it from related questions."
        )
    elif alone and alone.p < ALPHA:
        label = "Worth a look · tied to other questions"
        verdict = (
            f"Taken alone it goes with {target} (p {p_value(alone.p)}), but this survey cannot "
            "tell it from the other questions."
        )
    else:
        label, verdict = "Also checked", f"It is not shown to go with {target}."
    lines = [verdict, *_evidence(effect, findings)]
    return Card(label, effect.term.variable.wording, lines, "quiet")


def _evidence(effect: Effect, findings: Findings) -> Iterator[str]:
    """The plain figures, and what a score is made of."""
    term, measure = effect.term, effect.outcome.measure
    profiles, compared = findings.profiles[effect], effect.regressor.split.bands
    for bands, breakdown in profiles.items():
        groups = [score for score in breakdown.groups if score.group != NOT_GIVEN]
        if 1 < len(groups) <= _MOST_ANSWERS:
            is_score = bands.variable.is_scale
            link = "at" if is_score else "for"
            names = ["the rest" if score.group == POOL else score.group for score in groups]
            figures = (
                f"{wording.level(measure, g.estimate.value)} {link} {name}"
                for g, name in zip(groups, names, strict=True)
            )
            by = f"answer to “{bands.variable.wording}”" if term.items else "answer"
            yield f"Now, by {'score' if is_score else by}: {'; '.join(figures)}."
            break
    items = [item.variable for item in term.items]
    scale = findings.codebook.scales.get(term.variable.name)
    if term.is_group or (scale and scale.proposed):
        yield f"Answered much alike, so counted as one: {wording.listed(items, 5)}."
    if compared.variable.is_scale and compared.variable.bounds:
        item = next((v for v in items if not scale or v.name not in scale.reverse), None)
        if item and item.labels and not item.labels[-1].isdigit():
            ends = item.labels if term.is_group else _by_score(item, findings)
            low, high = compared.variable.bounds
            yield f"Scores run from {low:g} (“{ends[0]}”) to {high:g} (“{ends[-1]}”)."


def _by_score(item: Variable, findings: Findings) -> list[str]:
    """An item's answers from the lowest score up. Its codes may run against its order."""
    column = findings.codebook.columns[item.name]
    scores = findings.codebook.item_scores(item.name) or (0, 1)
    return [
        label for _, label in sorted(zip(scores, column.all_labels or item.labels, strict=False))
    ]
