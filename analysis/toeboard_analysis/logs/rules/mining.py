"""Every rule that meets the thresholds: Apriori's answer, found depth first (Zaki's Eclat)."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.logs.rules.items import Items
from toeboard_core.errors import DataError

MOST_ITEMSETS = 500_000
MOST_RULES = 500_000
MOST_SPLITS = 20_000_000

Itemset = tuple[int, ...]


class TooManyRules(DataError):
    def __init__(self, limit: int, what: str) -> None:
        super().__init__(
            f"These thresholds give more than {limit:,} {what}. Raise --support, lower "
            "--max-length, or leave columns out with --ignore."
        )


@dataclass(frozen=True)
class Thresholds:
    support: float = 0.05
    confidence: float = 0.5
    lift: float = 1.0
    """A rule's lift must be above this; support and confidence may equal theirs."""
    max_length: int | None = 3
    """Items on both sides together."""
    max_then: int | None = None

    def __post_init__(self) -> None:
        if not (0 < self.support <= 1 and 0 <= self.confidence <= 1 and self.lift >= 0):
            raise DataError(
                "Support must be above 0 and at most 1, confidence from 0 to 1, and lift 0 or more."
            )


@dataclass(frozen=True, eq=False)
class Mined:
    itemsets: list[Itemset]
    places: dict[Itemset, int]
    block_counts: NDArray[np.int32]
    """A row per itemset and a column per block of cases."""
    counts: NDArray[np.int64]
    rules: NDArray[np.intp]
    """A row per rule: the places of its if, its then, and both together."""


def mine(items: Items, thresholds: Thresholds, outcomes: Collection[int] | None = None) -> Mined:
    """With `outcomes`, a rule's then holds only those items."""
    itemsets, block_counts = _frequent_itemsets(items, thresholds)
    places = {itemset: place for place, itemset in enumerate(itemsets)}
    totals = block_counts.sum(axis=1, dtype=np.int64)
    counts, cases = totals.tolist(), items.cases
    rules: list[tuple[int, int, int]] = []
    splits = 0
    for both, itemset in enumerate(itemsets):
        candidates = itemset if outcomes is None else [i for i in itemset if i in outcomes]
        for size in range(1, min(len(itemset) - 1, thresholds.max_then or len(itemset)) + 1):
            for then in combinations(candidates, size):
                given = places[tuple(item for item in itemset if item not in then)]
                splits += 1
                if counts[both] / counts[given] < thresholds.confidence:
                    continue
                # Whole numbers until the division, so that independence is exactly 1.
                if counts[both] * cases / (counts[given] * counts[places[then]]) > thresholds.lift:
                    rules.append((given, places[then], both))
        if len(rules) > MOST_RULES:
            raise TooManyRules(MOST_RULES, "rules")
        if splits > MOST_SPLITS:
            raise TooManyRules(MOST_SPLITS, "candidate rules")
    return Mined(itemsets, places, block_counts, totals, np.array(rules, np.intp).reshape(-1, 3))


def _frequent_itemsets(
    items: Items, thresholds: Thresholds
) -> tuple[list[Itemset], NDArray[np.int32]]:
    itemsets: list[Itemset] = []
    block_counts = []
    cases = items.cases

    def extend(prefix: Itemset, additions: NDArray[np.intp], bits: NDArray[np.uint64]) -> None:
        counts = items.count(bits)
        frequent = counts.sum(axis=1) / cases >= thresholds.support
        additions, bits = additions[frequent], bits[frequent]
        longer = [(*prefix, item) for item in additions.tolist()]
        itemsets.extend(longer)
        block_counts.append(counts[frequent])
        # An itemset of n items has 2^n frequent subsets, so a long one settles the matter early.
        if len(itemsets) > MOST_ITEMSETS or 2 ** len(prefix) > MOST_ITEMSETS:
            raise TooManyRules(MOST_ITEMSETS, "frequent combinations")
        if len(prefix) + 1 != thresholds.max_length:
            for place, itemset in enumerate(longer[:-1]):
                extend(itemset, additions[place + 1 :], bits[place + 1 :] & bits[place])

    extend((), np.arange(len(items.names)), items.bits)
    return itemsets, np.concatenate(block_counts)
