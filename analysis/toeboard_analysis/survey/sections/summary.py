"""The first screen."""

from collections.abc import Iterator
from dataclasses import astuple

import pandas as pd

from toeboard_analysis.page import Block, Bullets, Card, Cards, DataTable, Prose, Section
from toeboard_analysis.page.output import SIMULATED
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.outcomes import Outcome
from toeboard_analysis.survey.sections import triage, wording
from toeboard_analysis.survey.sections.cards import lead_card, priority_card
from toeboard_analysis.survey.sections.caveats import cautions, caveats, directions
from toeboard_analysis.survey.sections.measurement import fits_poorly
from toeboard_analysis.survey.sections.model import reliances
from toeboard_analysis.survey.sections.quality import USUAL_ALPHA
from toeboard_validation.quality import WANTED_MARGIN

_FEWEST_RESPONSES = 30
_CARELESS_SHARE = 0.02
_NOT_CAUSE = (
    "These are associations, with background and the other questions allowed for. They say where "
    "to look first, not that changing one thing will change the other. In brackets: 95% intervals."
)
_CANNOT_CHANGE = (
    "Answers cannot show what is yours to change. If a priority is not, give its question the role "
    "“background”, in the codebook or the workbench's Columns."
)


def section(findings: Findings) -> Section:
    blocks: list[Block] = _opening(findings)
    if findings.outcomes:
        rows = [_overview(outcome, findings) for outcome in findings.outcomes]
        columns = ["Outcome", "Answers", "Now (95% interval)", "What goes with it and can change"]
        frame = pd.DataFrame(rows, columns=columns)
        frame = frame[columns[:-1]] if _is_text_alone(findings) else frame
        blocks.append(DataTable("Each outcome", frame))
    if notes := list(caveats(findings)):
        blocks.append(Bullets(notes))
    if findings.card:
        cards = findings.card.model.manifest.targets.values()
        good = sum(card.beats_baseline for card in cards)
        which = {0: "no outcome", len(cards): "every outcome"}.get(
            good, f"{good} of {len(cards)} outcomes"
        )
        text = f"The model is shown to beat its baseline for {which}; see the model card."
        blocks.append(Prose(text))
    return Section(f"What the {findings.quality.kind} shows", blocks)


def in_brief(findings: Findings) -> Iterator[str]:
    """The first screen's priorities, for a terminal."""
    if findings.codebook.simulated:
        yield SIMULATED
    for block in _opening(findings):
        if isinstance(block, Cards):
            yield from (f"\n{c.headline} ({c.label.lower()})\n  {c.lines[0]}" for c in block.cards)
        elif isinstance(block, Prose):
            yield f"\n{block.text}"


def _opening(findings: Findings) -> list[Block]:
    blocks: list[Block] = [_soundness(findings), *(Prose(c, "caution") for c in cautions(findings))]
    if findings.card:
        blocks += [*triage.verdicts(findings.card.model), *reliances(findings.card)]
    return blocks if _is_text_alone(findings) else [*blocks, *_priorities(findings)]


def _is_text_alone(findings: Findings) -> bool:
    """Then no question could have an effect, and none was looked for."""
    return bool(findings.codebook.text_features) and not findings.codebook.features


def _soundness(findings: Findings) -> Prose:
    gate, flags, unit = findings.gate, findings.quality.flags, findings.quality.unit
    some = f"{gate.accepted:,} of" if gate.quarantined else "All"
    rows = f"{some} {gate.read - gate.repeated:,} {unit}s passed the checks"
    if gate.repeated:
        rows += f" ({counted(gate.repeated, 'copy', 'copies')} in other files left out)"
    if gate.accepted < _FEWEST_RESPONSES:
        return Prose(f"There is too little data to rely on. {rows}.", "caution")
    if not flags and fits_poorly(findings):
        text = f"{rows}, but the scales do not fit their questions well; see the measurement model."
        return Prose(f"The data can be used, with care. {text}", "caution")
    if not flags:
        return Prose(f"The data is sound. {rows}, and the quality tests raise no doubt.", "good")
    kind = findings.quality.kind.capitalize()
    more = f"{kind} quality, below, lists {counted(len(flags), 'point')} to check."
    if doubts := "; ".join(list(_doubts(findings))[:3]):
        return Prose(f"The data can be used, with care. {rows}, but {doubts}. {more}", "caution")
    return Prose(f"The data can be used. {rows}. {more}", "good")


def _doubts(findings: Findings) -> Iterator[str]:
    """The gravest of the quality flags, without their statistics."""
    quality = findings.quality
    if turned := sum(item.looks_reversed for scale in quality.scales for item in scale.items):
        yield f"{counted(turned, 'question seems', 'questions seem')} scored the wrong way round"
    if quality.duplicates + quality.straight_lining > _CARELESS_SHARE * quality.rows:
        yield "some look copied, or give one answer throughout"
    if quality.cochran.margin > WANTED_MARGIN and quality.has_shares and not quality.is_log:
        yield f"with this few, a percentage can be {100 * quality.cochran.margin:.0f} points out"
    alphas = [scale.alpha for scale in quality.scales if scale.alpha is not None]
    if loose := sum(alpha < USUAL_ALPHA for alpha in alphas):
        yield f"the questions agree only loosely in {loose} of {counted(len(alphas), 'scale')}"
    if fits_poorly(findings):
        yield "the scales do not fit their questions well"


def _priorities(findings: Findings) -> list[Block]:
    if not findings.codebook.targets:
        return [
            Prose("No outcome was named, so no effects were looked for. Choose one as the target.")
        ]
    places = enumerate(findings.priorities, start=1)
    cards = [priority_card(place, each, findings) for place, each in places]
    if not cards:
        reason = (
            "Nothing that can be changed is firm enough to act on, once the other questions and "
            "the number of tests are allowed for. A larger survey might find something."
            if findings.effects.tests
            else "Too few responses differ in their answers or outcomes to be compared."
        )
        cards = [Card("Priorities", "No priority was found", [reason], "quiet")]
    cards += [lead_card(lead, findings) for lead in findings.leads]
    has_findings = bool(findings.priorities or findings.leads)
    notes = [*directions(findings), *[_NOT_CAUSE] * has_findings]
    notes += [_CANNOT_CHANGE] * bool(findings.priorities)
    return [Cards(cards), *(Prose(note, "quiet") for note in notes)]


def _overview(outcome: Outcome, findings: Findings) -> tuple[str, int, str, str]:
    measure = outcome.measure
    everyone = measure.break_down(None, findings.design).everyone
    value, low, high = (wording.level(measure, each) for each in astuple(everyone.estimate))
    own = [e for e in findings.effects.each if e.outcome is outcome and not e.term.is_background]
    firm = sorted((e for e in own if e.is_priority), key=lambda effect: -effect.scenario.size)
    if firm:
        found = wording.listed([effect.term.variable for effect in firm], 8)
    elif any(effect.is_firm for effect in own):
        found = "Nothing with a steady direction"
    else:
        found = "Nothing stands out from chance" if own else "Too few responses differ to tell"
    return wording.subject(measure), everyone.rows, f"{value} ({low} to {high})", found
