"""What the first screen says beside its priorities: what was left out, and what was assumed."""

from collections.abc import Iterator

from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.effects import Effect
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.sections.wording import answer, listed
from toeboard_stats.intervals import ALPHA, FEWEST_CLUSTERS

_CLEARLY_GONE = 0.1
_MOST_NAMED = 3
_WHERE = "in the codebook or the workbench's Columns"
_SET_BETTER = f"To set this, say which end is better, {_WHERE}."
_OVERRULE = "To overrule this, mark the question as trusted in the codebook."


def cautions(findings: Findings) -> Iterator[str]:
    """Those that go above the priorities."""
    pairs = [
        f"“{driver.feature.wording}” and “{driver.target.wording}”"
        for driver in findings.drivers
        if driver.restates_target and not driver.withheld
    ]
    if pairs:
        yield (
            "Left out of the findings, because they agree so closely that they probably record "
            f"the same fact: {'; '.join(pairs[:3])}{'; and others' * (len(pairs) > 3)}."
        )
    count = sum(len(rows) > 0 for rows in findings.sites.rows) if findings.sites else 0
    if 0 < count < FEWEST_CLUSTERS:
        group = findings.codebook.column_with_role("group")
        yield (
            f"The responses come from {counted(count, 'site or group', 'sites or groups')} in "
            f"“{group}”, too few to show how others might differ. The findings and intervals speak "
            "for these alone."
        )


def caveats(findings: Findings) -> Iterator[str]:
    shown = sorted((e for e in findings.effects.each if not e.withheld), key=lambda e: e.adjusted.p)
    readable = [effect for effect in shown if not _is_private(effect, findings)]
    first = findings.priorities[0].effects[0].outcome if findings.priorities else None
    outcome = first or next(iter(findings.outcomes), None)
    background = [e for e in readable if e.term.is_background and e.is_firm]
    background.sort(key=lambda effect: effect.outcome is not outcome)
    if who := [_who(effect) for effect in background[:_MOST_NAMED]]:
        yield f"Background cannot be changed, but says whom to help. {' '.join(who)}"
    yield from _explained([e for e in readable if e.outcome is outcome], findings)
    if others := list(findings.terms.other_outcomes):
        yield (
            f"Taken as outcomes in their own right, so neither priorities nor allowed for: "
            f"{listed(others, 5)}. {_OVERRULE}"
        )
    if assumed := list(findings.terms.assumed_background):
        yield f"Taken as background, by their names: {listed(assumed, 5)}. {_OVERRULE}"
    headlines = [*(priority.term for priority in findings.priorities)]
    headlines += [lead.effect.term for lead in findings.leads]
    variables = [bands.variable for term in headlines for bands in term.items or [term.bands]]
    if any(v.wording == v.name and " " not in v.name and v.name.isascii() for v in variables):
        yield (
            "Some questions have only a column name. To see them in words, give each its wording "
            f"(and labels, for coded answers), {_WHERE}."
        )


def _is_private(effect: Effect, findings: Findings) -> bool:
    return any(findings.codebook.columns[name].private for name in effect.term.variable.sources)


def _who(effect: Effect) -> str:
    split = effect.regressor.split
    side = split.exposed if effect.adjusted.value > 0 else split.reference
    measure = effect.outcome.measure
    more = "higher" if measure.outcome is None else f"more often {answer(measure.split.exposed)}"
    return (
        f"“{effect.outcome.target.wording}” is {more} where “{effect.term.variable.wording}” is "
        f"{answer(side)}."
    )


def _explained(own: list[Effect], findings: Findings) -> Iterator[str]:
    """Questions that a plain table would single out, for the outcome that leads the page."""
    standing = {effect.term for effect in own if effect.adjusted.p < _CLEARLY_GONE}
    standing |= {lead.effect.term for lead in findings.leads}
    gone = {
        effect.term.variable: effect.unadjusted.p
        for effect in own
        if effect.unadjusted and effect.term not in standing
        if effect.unadjusted.p * len(own) < ALPHA
    }
    if gone:
        yield (
            f"These go with “{own[0].outcome.target.wording}” when taken alone, but are not shown "
            f"to once the rest is allowed for: {listed(sorted(gone, key=gone.__getitem__), 5)}."
        )


def directions(findings: Findings) -> Iterator[str]:
    """What was assumed about the good end of the cards' outcomes, or is not known."""
    effects = [priority.effects[0] for priority in findings.priorities]
    effects += [lead.effect for lead in findings.leads if lead.effect.adjusted.p < ALPHA]
    used = [effect.outcome for effect in effects if effect.outcome.target.kind != "nominal"]
    said = [
        f"{better.capitalize()} was assumed to be better for {listed(targets)}."
        for better in ("lower", "higher")
        if (targets := [o.target for o in used if o.is_better_assumed and o.better == better])
    ]
    if unknown := [outcome.target for outcome in used if outcome.better is None]:
        said.append(
            f"It is not known which end of {listed(unknown)} is good, so the findings say what "
            "goes together, and not which way to push."
        )
    if said:
        yield " ".join([*said, _SET_BETTER])
