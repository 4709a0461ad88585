"""The first screen."""

from collections.abc import Iterator

import pandas as pd

from toeboard_analysis.page import Block, Card, Cards, DataTable, Prose, Section
from toeboard_analysis.page.output import SIMULATED
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.drivers import strongest_first
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.priorities import Priority
from toeboard_analysis.survey.sections import wording
from toeboard_analysis.survey.sections.quality import USUAL_ALPHA
from toeboard_core.variable import Variable

_FEWEST_RESPONSES = 30
_CARELESS_SHARE = 0.02
_NOT_CAUSE = (
    "These are associations, not causes: they say where to look first, "
    "not that changing one thing will change the other."
)


def section(findings: Findings) -> Section:
    blocks: list[Block] = [_soundness(findings), *_restatements(findings), *_priorities(findings)]
    if findings.drivers:
        rows = [_strongest(target, findings) for target in findings.codebook.targets]
        columns = ["Outcome", "Most strongly associated with it", "Evidence"]
        blocks.append(DataTable("Each outcome", pd.DataFrame(rows, columns=columns)))
    if findings.card:
        cards = findings.card.model.manifest.targets.values()
        good = sum(card.beats_baseline for card in cards)
        which = {0: "no outcome", len(cards): "every outcome"}.get(
            good, f"{good} of {len(cards)} outcomes"
        )
        text = f"The model is shown to beat guessing for {which}; see the model card."
        blocks.append(Prose(text))
    return Section("What the survey shows", blocks)


def in_brief(findings: Findings) -> Iterator[str]:
    """The first screen's priorities, for a terminal."""
    if findings.codebook.simulated:
        yield SIMULATED
    for block in [_soundness(findings), *_restatements(findings), *_priorities(findings)]:
        if isinstance(block, Cards):
            yield from (f"\n{c.headline} ({c.label.lower()})\n  {c.lines[0]}" for c in block.cards)
        elif isinstance(block, Prose):
            yield f"\n{block.text}"


def _soundness(findings: Findings) -> Prose:
    gate, flags = findings.gate, findings.quality.flags
    rows = f"All {gate.read:,} responses passed the checks"
    if gate.quarantined:
        rows = f"{gate.accepted:,} of {gate.read:,} responses passed the checks"
    if gate.accepted < _FEWEST_RESPONSES:
        return Prose(f"There is too little data to rely on. {rows}.", "caution")
    if not flags:
        return Prose(f"The data is sound. {rows}, and the quality tests raise no doubt.", "good")
    more = f"Survey quality, below, lists {counted(len(flags), 'point')} to check."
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
    if quality.rows < quality.cochran.needed:
        yield f"with this few, a percentage can be {100 * quality.cochran.margin:.0f} points out"
    alphas = [scale.alpha for scale in quality.scales if scale.alpha is not None]
    if loose := sum(alpha < USUAL_ALPHA for alpha in alphas):
        yield f"the questions agree only loosely in {loose} of {counted(len(alphas), 'scale')}"


def _restatements(findings: Findings) -> list[Block]:
    pairs = [
        f"“{driver.feature.wording}” and “{driver.target.wording}”"
        for driver in findings.drivers
        if driver.restates_target and not driver.withheld
    ]
    text = (
        f"Left out of the findings, because they agree so closely that they probably record the "
        f"same fact: {'; '.join(pairs[:3])}{'; and others' * (len(pairs) > 3)}."
    )
    return [Prose(text, "caution")] if pairs else []


def _priorities(findings: Findings) -> list[Block]:
    if not findings.codebook.targets:
        return [
            Prose("No outcome was named, so no drivers were looked for. Name one with --target.")
        ]
    if not findings.priorities:
        reason = (
            "No association is firm enough to act on, once the number of comparisons is allowed "
            "for. That does not show that there is none: a larger survey might find one."
            if any(not driver.withheld for driver in findings.drivers)
            else "Too few responses differ in their answers or outcomes to be compared."
        )
        return [Cards([Card("Priorities", "No priority was found", [reason], "quiet")])]
    cards = [_card(place, each) for place, each in enumerate(findings.priorities, start=1)]
    return [Cards(cards), Prose(_NOT_CAUSE, "quiet")]


def _card(place: int, priority: Priority) -> Card:
    first, *others = priority.drivers
    lines = [wording.sentence(first)]
    if others:
        lines.append(f"Also associated with {_listed([d.target for d in others], 'outcome')}.")
    if priority.alike:
        lines.append(f"Closely related, so counted with it: {_listed(priority.alike, 'question')}.")
    return Card(f"Priority {place} · strong evidence", priority.feature.wording, lines)


def _listed(variables: list[Variable], noun: str) -> str:
    first = f"“{variables[0].wording}”"
    return (
        first
        if len(variables) == 1
        else f"{first} and {counted(len(variables) - 1, f'other {noun}')}"
    )


def _strongest(target: Variable, findings: Findings) -> tuple[str, str, str]:
    drivers = strongest_first([d for d in findings.drivers if d.target is target])
    if not any(not driver.withheld for driver in drivers):
        return target.wording, "Too few responses differ to tell", "–"
    best = drivers[0]
    if not best.is_finding:
        return target.wording, "Nothing stands out from chance", "–"
    name = target.wording if best.means else wording.outcome(best)
    return (
        name,
        f"{best.feature.wording}: {wording.contrast(best)}",
        best.evidence.capitalize(),
    )
