"""The first screen."""

from collections.abc import Iterator

import pandas as pd

from toeboard_analysis.page import Block, Card, Cards, DataTable, Prose, Section
from toeboard_analysis.page.output import SIMULATED
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.priorities import Priority
from toeboard_analysis.survey.sections import wording
from toeboard_analysis.survey.sections.model import reliances
from toeboard_analysis.survey.sections.quality import USUAL_ALPHA
from toeboard_core.codebook import Variable
from toeboard_stats.intervals import FEWEST_CLUSTERS

_FEWEST_RESPONSES = 30
_CARELESS_SHARE = 0.02
_NOT_CAUSE = (
    "These are associations, not causes: they say where to look first, "
    "not that changing one thing will change the other."
)


def section(findings: Findings) -> Section:
    blocks: list[Block] = _opening(findings)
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
    for block in _opening(findings):
        if isinstance(block, Cards):
            yield from (f"\n{c.headline} ({c.label.lower()})\n  {c.lines[0]}" for c in block.cards)
        elif isinstance(block, Prose):
            yield f"\n{block.text}"


def _opening(findings: Findings) -> list[Block]:
    cautions = filter(None, [_restatements(findings), _unshown(findings), _few_sites(findings)])
    blocks: list[Block] = [_soundness(findings), *(Prose(c, "caution") for c in cautions)]
    return [*blocks, *(reliances(findings.card) if findings.card else ()), *_priorities(findings)]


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


def _restatements(findings: Findings) -> str:
    pairs = [
        f"“{driver.feature.wording}” and “{driver.target.wording}”"
        for driver in findings.shown
        if driver.restates_target
    ]
    text = (
        f"Left out of the findings, because they agree so closely that they probably record the "
        f"same fact: {'; '.join(pairs[:3])}{'; and others' * (len(pairs) > 3)}."
    )
    return text if pairs else ""


def _unshown(findings: Findings) -> str:
    """Only where a target is left with nothing, since the page would then reassure."""
    told = {driver.target for driver in findings.shown if driver.is_finding}
    untold = [d.target for d in findings.drivers if d.is_finding and d.target not in told]
    if not untold:
        return ""
    return (
        f"Something is associated with {_listed([*dict.fromkeys(untold)], 'outcome')}, but showing "
        "it would give a small group's answers away. Whoever holds the data can see it with --json."
    )


def _few_sites(findings: Findings) -> str:
    count = sum(len(rows) > 0 for rows in findings.sites.rows) if findings.sites else 0
    if not 0 < count < FEWEST_CLUSTERS:
        return ""
    return (
        f"The responses come from {counted(count, 'site or group', 'sites or groups')}, too few to "
        "show how others might differ. The findings and intervals speak for these alone."
    )


def _priorities(findings: Findings) -> list[Block]:
    if not findings.codebook.targets:
        return [
            Prose("No outcome was named, so no drivers were looked for. Name one with --target.")
        ]
    if not findings.priorities:
        reason = (
            "No association is firm enough to act on, once the number of comparisons is allowed "
            "for. That does not show that there is none: a larger survey might find one."
            if findings.shown
            else "Too few responses differ in their answers or outcomes to be compared."
        )
        return [Cards([Card("Priorities", "No priority was found", [reason], "quiet")])]
    cards = [_card(place, each) for place, each in enumerate(findings.priorities, start=1)]
    return [Cards(cards), Prose(_NOT_CAUSE, "quiet")]


def _card(place: int, priority: Priority) -> Card:
    first, *others = priority.drivers
    lines = [f"{wording.subject(first)}: {wording.contrast(first)}."]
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
    best = next((driver for driver in findings.shown if driver.target is target), None)
    if best and best.is_finding:
        contrast = f"{best.feature.wording}: {wording.contrast(best)}"
        return wording.subject(best), contrast, best.evidence.capitalize()
    if any(driver.is_finding for driver in findings.drivers if driver.target is target):
        return target.wording, "Left out, to protect a small group", "–"
    reason = "Nothing stands out from chance" if best else "Too few responses differ to tell"
    return target.wording, reason, "–"
