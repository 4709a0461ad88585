"""A rule, and the flags that say whether it is worth anyone's attention."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from toeboard_analysis.logs.rules.blocks import Blocks
from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.items import Item
from toeboard_analysis.logs.rules.mining import Itemset, Mined
from toeboard_analysis.logs.rules.reliability import accuracy
from toeboard_analysis.logs.rules.significance import assess_rules
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_stats.intervals import ALPHA
from toeboard_stats.redundancy import Redundancy

# Short of 1, as a district may straddle a boundary or be mistyped.
_NESTED = 0.9


@dataclass(frozen=True, slots=True)
class Rule:
    given: tuple[Item, ...]
    then: tuple[Item, ...]
    count: int
    support: float
    confidence: float
    lift: float
    confidence_interval: tuple[float, float]
    lift_interval: tuple[float, float]
    p: float
    p_corrected: float
    simpler_confidence: float
    """The best confidence of a rule with the same then and only some of these conditions."""
    by_definition: bool
    """It runs between columns that are linked by how the log was made, not by what happened."""
    repeats_column: bool
    """It uses a column that repeats another, so the same rule stands under the other's name."""
    names_site: bool
    people: int
    """At least this many people are behind it."""

    @property
    def can_be_stored(self) -> bool:
        is_private = any(item.is_private for item in self.given + self.then)
        return self.people >= SMALLEST_GROUP and not is_private

    @property
    def accuracy(self) -> float:
        return accuracy(self.support, self.confidence, self.lift)

    @property
    def base_rate(self) -> float:
        return self.confidence / self.lift

    @property
    def excess(self) -> float:
        """The cases beyond those that independence would give."""
        return self.count * (1 - 1 / self.lift)

    @property
    def significant(self) -> bool:
        return self.p_corrected < ALPHA

    @property
    def redundant(self) -> bool:
        return self.confidence <= self.simpler_confidence

    @property
    def stands(self) -> bool:
        return self.significant and not (
            self.redundant or self.by_definition or self.repeats_column
        )

    @property
    def is_plain(self) -> bool:
        """It stands, says one thing, and is clearly more confident than any simpler rule."""
        clearly_better = self.confidence_interval[0] > self.simpler_confidence
        return self.stands and len(self.then) == 1 and clearly_better

    def to_json(self) -> dict[str, object]:
        return {
            "if": [str(item) for item in self.given],
            "then": [str(item) for item in self.then],
            "count": self.count,
            "support": self.support,
            "confidence": self.confidence,
            "lift": self.lift,
            "confidence_interval": self.confidence_interval,
            "lift_interval": self.lift_interval,
            "accuracy": self.accuracy,
            "p": self.p,
            "p_corrected": self.p_corrected,
            "significant": self.significant,
            "redundant": self.redundant,
            "by_definition": self.by_definition,
            "repeats_column": self.repeats_column,
        }


def describe(
    cases: Cases, items: Sequence[Item], blocks: Blocks, mined: Mined, redundancy: Redundancy
) -> list[Rule]:
    """Rules that stand come first, and within each kind those with most excess cases."""
    if not len(mined.rules):
        return []
    named = [tuple(items[item] for item in itemset) for itemset in mined.itemsets]
    site = redundancy.repeats.get(cases.site or "", cases.site)
    sites = {item for item in items if redundancy.repeats.get(item.column, item.column) == site}
    sites.update(cases.sole_sites)
    names_site = [not sites.isdisjoint(each) for each in named]
    significance = assess_rules(blocks, mined, np.array(names_site)[mined.rules[:, 2]])
    counts: list[int] = mined.counts.tolist()
    people, dependent, total = (
        _fewest_people(cases, mined),
        redundancy.dependent_pairs(),
        len(cases.design),
    )

    @cache
    def best_simpler(given: Itemset, then: Itemset) -> float:
        best = 0.0
        for place in range(len(given) if len(given) > 1 else 0):
            fewer = given[:place] + given[place + 1 :]
            both = counts[mined.places[tuple(sorted(fewer + then))]]
            best = max(best, both / counts[mined.places[fewer]], best_simpler(fewer, then))
        return best

    rules = [
        Rule(
            given=named[given],
            then=named[then],
            count=counts[both],
            support=counts[both] / total,
            confidence=counts[both] / counts[given],
            lift=counts[both] * total / (counts[given] * counts[then]),
            confidence_interval=tuple(confidence_interval),
            lift_interval=tuple(lift_interval),
            p=p,
            p_corrected=p_corrected,
            simpler_confidence=best_simpler(mined.itemsets[given], mined.itemsets[then]),
            by_definition=any(
                frozenset((left.column, right.column)) in dependent
                for left, right in product(named[given], named[then])
            ),
            repeats_column=any(item.column in redundancy.repeats for item in named[both]),
            names_site=names_site[both],
            people=people[both],
        )
        for (given, then, both), confidence_interval, lift_interval, p, p_corrected in zip(
            mined.rules.tolist(),
            significance.confidence_interval.tolist(),
            significance.lift_interval.tolist(),
            significance.p.tolist(),
            significance.p_corrected.tolist(),
            strict=True,
        )
    ]
    rules.sort(key=lambda rule: (-round(rule.excess, 6), -rule.confidence))
    return _standing_first(rules)


def with_nested_places(rules: Sequence[Rule], places: Collection[str]) -> list[Rule]:
    """Which place lies in which is geography, even where neither column quite fixes the other."""

    def is_nested(rule: Rule) -> bool:
        given, then = ([item.column in places for item in side] for side in (rule.given, rule.then))
        return all(given + then) or (any(given) and any(then) and rule.confidence >= _NESTED)

    return _standing_first([replace(r, by_definition=True) if is_nested(r) else r for r in rules])


def _standing_first(rules: Sequence[Rule]) -> list[Rule]:
    return sorted(
        rules, key=lambda r: (not r.is_plain, not r.stands, r.by_definition or r.repeats_column)
    )


def _fewest_people(cases: Cases, mined: Mined) -> list[int]:
    """For each itemset: one from each block that has it, and enough to give so many cases."""
    most_cases = np.sort(np.bincount(cases.design.people))[::-1].cumsum()
    needed = most_cases.searchsorted(mined.counts) + 1
    return list(np.maximum(needed, np.count_nonzero(mined.block_counts, axis=1)).tolist())
