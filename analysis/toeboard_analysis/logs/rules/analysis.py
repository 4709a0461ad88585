"""From cases to rules, their reliability, and the few that deserve to lead."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain, product

from toeboard_analysis.logs.factors import find_name, is_vague
from toeboard_analysis.logs.rules.blocks import Blocks
from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.items import Item, Items, occurrences
from toeboard_analysis.logs.rules.mining import Thresholds, mine
from toeboard_analysis.logs.rules.reliability import Reliability, split_half
from toeboard_analysis.logs.rules.rule import Rule, describe
from toeboard_analysis.page.text import counted
from toeboard_stats.redundancy import Redundancy, find_redundancy

# In a big log a trifling difference is significant too.
SMALLEST_LEADING_LIFT = 1.1


@dataclass(frozen=True, eq=False)
class RuleAnalysis:
    cases: Cases
    thresholds: Thresholds
    itemsets: int
    rules: Sequence[Rule]
    """Every rule that meets the thresholds, flagged but never left out."""
    reliability: Reliability | None
    redundancy: Redundancy

    @cached_property
    def shown(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.can_be_stored]

    def leading(self, most: int) -> list[Rule]:
        """Plain, sure and unlike each other, with rules about a target first."""
        candidates = [
            rule
            for rule in self.shown
            if rule.is_plain
            and not any(is_vague(item.label) for item in rule.given + rule.then)
            and rule.lift >= SMALLEST_LEADING_LIFT
        ]
        # Sites differ in nearly everything, which would crowd out what holds on all of them.
        candidates.sort(key=lambda r: (r.then[0].column not in self.cases.targets, r.names_site))
        chosen: list[Rule] = []
        dependent = self.redundancy.dependent_pairs()
        for rule in candidates:
            if not any(_retells(rule, earlier, dependent) for earlier in chosen):
                chosen.append(rule)
            if len(chosen) == most:
                break
        return chosen

    @property
    def data_notes(self) -> list[str]:
        notes = list(self.cases.notes)
        if hidden := sum(rule.stands and not rule.can_be_stored for rule in self.rules):
            notes.append(
                f"Only --json has {counted(hidden, 'rule that stands', 'rules that stand')} on "
                "too few people, or on what may be a name or somebody's own words. An answer "
                "that a codebook lists is never taken for either."
            )
        return notes

    @property
    def notes(self) -> list[str]:
        notes = self.data_notes
        if self.cases.cleaning:
            notes.append(self.cases.cleaning.summary)
        return notes if self.leading(1) else [*notes, self.why_no_finding()]

    def why_no_finding(self) -> str:
        if self.rules:
            return (
                "No rule is a finding. Each could be chance, is true by definition, adds little, "
                "or rests on too few people."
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
            "rules": [rule.to_json() for rule in self.rules],
        }


def analyse(
    cases: Cases, thresholds: Thresholds, outcomes: Sequence[str] = (), seed: int = 0
) -> RuleAnalysis:
    """An outcome is `column` or `column=level`; with any, only rules that end in one are found."""
    # A rarer item could still reach the support within one half.
    fewest = thresholds.support * len(cases.design) / 4
    ticks = (tick for tick in cases.ticks if len(tick[1]) >= fewest)
    blocks = Blocks.of(cases.design, seed)
    items = Items.pack(chain(occurrences(cases.fields, fewest), ticks), blocks)
    named = {item for outcome in outcomes for item in _items_named(outcome, cases)}
    wanted = {at for at, item in enumerate(items.names) if item in named} if outcomes else None
    redundancy = find_redundancy(
        cases.fields, prefer=[*cases.targets, *(item.column for item in named)]
    )
    redundancy = replace(redundancy, fixes=redundancy.fixes | cases.joined)
    mined = mine(items, thresholds, wanted)
    rules = describe(cases, items.names, blocks, mined, redundancy)
    rules = [r for r in rules if cases.consequences.isdisjoint(item.column for item in r.given)]
    reliability = split_half(items, thresholds, wanted) if rules else None
    return RuleAnalysis(cases, thresholds, len(mined.itemsets), rules, reliability, redundancy)


def _retells(rule: Rule, earlier: Rule, dependent: set[frozenset[str]]) -> bool:
    """Whether they share two items, or one item and a pair of dependent columns."""
    ours, theirs = {*rule.given, *rule.then}, {*earlier.given, *earlier.then}
    others = product(ours - theirs, theirs - ours)
    restated = any(frozenset((a.column, b.column)) in dependent for a, b in others)
    return len(ours & theirs) + restated >= 2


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
