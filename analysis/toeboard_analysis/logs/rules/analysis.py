"""From cases to rules, their reliability, and the few that deserve to lead."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain

from toeboard_analysis.logs.drift import unlike_periods
from toeboard_analysis.logs.factors import find_name
from toeboard_analysis.logs.rules.blocks import Blocks
from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.findings import Finding, FindingSearch, Link
from toeboard_analysis.logs.rules.items import Item, Items, occurrences
from toeboard_analysis.logs.rules.measurements import with_bands
from toeboard_analysis.logs.rules.mining import Thresholds, TooManyRules, mine
from toeboard_analysis.logs.rules.reliability import Reliability, split_half
from toeboard_analysis.logs.rules.rule import Rule, describe, with_nested_places
from toeboard_analysis.logs.subjects import ABOUT_THE_RECORD, Subject, Subjects, find_subjects
from toeboard_analysis.page.text import counted
from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_stats.redundancy import Redundancy, find_redundancy
from toeboard_validation.drafting.doubts import quoted

ENOUGH_FINDINGS = 4
# Lowered thresholds: the support of this many cases, within these bounds.
LOWERED_CASES, LOWEST_SUPPORT, LOWERED_CONFIDENCE = 15, 0.005, 0.2
# With more rules than this at the usual thresholds, lower ones would give too many.
MOST_RULES_TO_LOWER = 20_000


@dataclass(frozen=True, eq=False)
class RuleAnalysis:
    cases: Cases
    thresholds: Thresholds
    itemsets: int
    rules: Sequence[Rule]
    """Every rule that meets the thresholds, flagged but never left out."""
    findings: Sequence[Finding]
    redundancy: Redundancy
    subjects: Subjects
    reliability: Reliability | None = None
    lowered_from: Thresholds | None = None

    @cached_property
    def shown(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.can_be_stored]

    def leading(self, most: int) -> list[Rule]:
        return [finding.rule for finding in self.findings[:most]]

    @cached_property
    def cautions(self) -> list[str]:
        """The outcomes of the findings that shift over time."""
        cases, lines = self.cases, []
        named = {finding.rule.then[0].column for finding in self.findings}
        graded = {item.column for item in cases.graded_serious}
        if named & graded and cases.drift:
            lines, named = [cases.drift.caution], named - graded
        columns = (each for each in cases.fields if each.name in named)
        if shifting := [each.name for each in columns if unlike_periods(each, cases.design.times)]:
            lines.append(
                f"The mix of “{'”, “'.join(shifting)}” shifts sharply over time, as when a log "
                "starts to cover other kinds of record. The shares here blend those periods."
            )
        return lines

    @property
    def data_notes(self) -> list[str]:
        notes = list(self.cases.notes)
        if usual := self.lowered_from:
            notes.append(
                f"Support {usual.support:g} and confidence {usual.confidence:g} gave few findings, "
                f"so {self.thresholds.support:g} and {self.thresholds.confidence:g} were used. "
                "The command line can set others."
            )
        if kept_back := self.subjects.columns(*ABOUT_THE_RECORD):
            notes.append(
                f"No finding rests on how records were filed or handled: {quoted(kept_back)}. "
                "The command line can name one as the outcome."
            )
        if hidden := sum(rule.stands and not rule.can_be_stored for rule in self.rules):
            notes.append(
                "Only the JSON result has "
                f"{counted(hidden, 'rule that stands', 'rules that stand')} on "
                "too few people, or on what may be a name or somebody's own words. An answer "
                "that a codebook lists is never taken for either."
            )
        return notes

    @property
    def notes(self) -> list[str]:
        notes = self.data_notes
        if self.cases.cleaning:
            notes.append(self.cases.cleaning.summary)
        return notes if self.findings else [*notes, self.why_no_finding()]

    def why_no_finding(self) -> str:
        if self.rules:
            return (
                "No rule is a finding. Each could be chance, is true by definition or by how the "
                "log is kept, adds little, or rests on too few people."
            )
        needed = math.ceil(self.thresholds.support * len(self.cases.design.clusters))
        if not self.itemsets:
            return f"No answer occurs in the {needed:,} cases that the support asks for; lower it."
        return (
            f"No rule meets the thresholds, among {self.itemsets:,} answers and combinations that "
            f"occur in {needed:,} cases or more. Lower the support or the confidence."
        )

    @property
    def metrics(self) -> dict[str, float]:
        counts = {"rules": len(self.rules), "standing": sum(rule.stands for rule in self.rules)}
        return {**counts, **(self.reliability.to_json() if self.reliability else {})}

    def to_json(self) -> dict[str, object]:
        cleaning = self.cases.cleaning
        return {
            "simulated": self.cases.simulated,
            "cases": len(self.cases.design.clusters),
            "thresholds": asdict(self.thresholds),
            "itemsets": self.itemsets,
            "cleaning": cleaning and asdict(cleaning),
            "reliability": self.reliability and self.reliability.to_json(),
            "repeated_columns": self.redundancy.repeats,
            "notes": self.notes,
            "cautions": self.cautions,
            "findings": [finding.to_json() for finding in self.findings],
            "rules": [rule.to_json() for rule in self.rules],
        }


def analyse(
    cases: Cases,
    thresholds: Thresholds,
    outcomes: Sequence[str] = (),
    seed: int = 0,
    *,
    may_lower: bool = False,
) -> RuleAnalysis:
    """An outcome is `column` or `column=level`; with any, only rules that end in one are found.

    With `may_lower`, thresholds that give few findings are lowered once, to suit the log.
    """
    cases = with_bands(cases, exact=_numbers_named(outcomes, cases))
    named = frozenset(item for outcome in outcomes for item in _items_named(outcome, cases))
    redundancy = find_redundancy(
        cases.fields, prefer=[*cases.targets, *(item.column for item in named)]
    )
    redundancy = replace(redundancy, fixes=redundancy.fixes | cases.joined | cases.derived)
    subjects = find_subjects(cases.subjects, cases.fields, redundancy)
    search = FindingSearch(cases, subjects, redundancy, named or cases.serious)
    blocks = Blocks.of(cases.design, seed)

    def at(limits: Thresholds) -> tuple[RuleAnalysis, Items, set[int] | None]:
        items = _items(cases, limits, blocks)
        wanted = {n for n, item in enumerate(items.names) if item in named} if outcomes else None
        mined = mine(items, limits, wanted)
        rules = describe(cases, items.names, blocks, mined, redundancy)
        rules = [r for r in rules if cases.consequences.isdisjoint(i.column for i in r.given)]
        rules = with_nested_places(rules, subjects.columns(Subject.WHERE))
        findings = search.among([rule for rule in rules if rule.can_be_stored])
        found = RuleAnalysis(
            cases, limits, len(mined.itemsets), rules, findings, redundancy, subjects
        )
        return found, items, wanted

    analysis, items, wanted = at(thresholds)
    if may_lower and _is_worth_lowering(analysis):
        with suppress(TooManyRules):
            analysis, items, wanted = at(_lowered(thresholds, len(cases.design)))
            analysis = replace(analysis, lowered_from=thresholds)
    if not analysis.rules:
        return analysis
    return replace(analysis, reliability=split_half(items, analysis.thresholds, wanted))


def _items(cases: Cases, thresholds: Thresholds, blocks: Blocks) -> Items:
    # A rarer item could still reach the support within one half.
    fewest = thresholds.support * len(cases.design) / 4
    ticks = (tick for tick in cases.ticks if len(tick[1]) >= fewest)
    return Items.pack(chain(occurrences(cases.fields, fewest), ticks), blocks)


def _is_worth_lowering(analysis: RuleAnalysis) -> bool:
    strong = sum(finding.link < Link.WEAK for finding in analysis.findings)
    return strong < ENOUGH_FINDINGS and len(analysis.rules) <= MOST_RULES_TO_LOWER


def _lowered(usual: Thresholds, cases: int) -> Thresholds:
    support = min(max(round(LOWERED_CASES / cases, 3), LOWEST_SUPPORT), usual.support)
    return replace(usual, support=support, confidence=min(LOWERED_CONFIDENCE, usual.confidence))


def _numbers_named(outcomes: Sequence[str], cases: Cases) -> set[str]:
    """The columns of which an outcome names one number, as `days=0` does."""
    halves = (outcome.rpartition("=") for outcome in outcomes)
    named = {
        spelling_key(name) for name, _, level in halves if isinstance(answer_key(level), float)
    }
    return {name for name in cases.numbers if spelling_key(name) in named}


def _items_named(outcome: str, cases: Cases) -> list[Item]:
    by_name: dict[str, list[Item]] = {}
    answers = (
        Item(each.name, level, label)
        for each in cases.fields
        for level, label in zip(each.levels, each.labels, strict=True)
    )
    everything = [*answers, *(item for item, _ in cases.ticks)]
    for item in everything:
        by_name.setdefault(item.column, []).append(item)
    for item in everything:
        by_name[str(item)] = by_name[f"{item.column}={item.label}"] = [item]
    return by_name[find_name(outcome, list(by_name), "column or column=level")]
