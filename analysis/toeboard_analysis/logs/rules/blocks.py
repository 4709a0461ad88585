"""Cases dealt into blocks, so that any count comes block by block.

The blocks give the split halves, and the spread between sites and between people.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.logs.clustering import effective_units, is_shared

MOST_SETS = 64
# The spread between fewer units than this can confirm almost no rule.
MANY_UNITS = 20
FEWEST_PARTS = 4


@dataclass(frozen=True, eq=False)
class Blocks:
    """Whole units make a set. Where people in sites give many cases, whole people make a part."""

    of_case: NDArray[np.intp]
    """The position in the flattened `sizes`."""
    sizes: NDArray[np.intp]
    """A row per set and a column per part."""
    clustered: bool
    strata: NDArray[np.intp]
    """Where units are few, the sets that are a single unit: a rule can be tested inside them."""

    @classmethod
    def deal(cls, units: NDArray[np.intp], people: NDArray[np.intp], seed: int) -> Self:
        _, unit_of, cases = np.unique(units, return_inverse=True, return_counts=True)
        clustered = is_shared(units)
        few = clustered and effective_units(cases) < MANY_UNITS
        sets = min(len(cases), MOST_SETS if clustered else 2)
        # Large units each get a set, however many small ones or cases with no site there are.
        large = few & (cases > 2 * len(units) / MOST_SETS)
        order = np.random.default_rng(seed).permutation(len(cases)) - large * len(cases)
        places, own = order.argsort().argsort(), int(large.sum())
        set_of = np.where(large, places, own + (places - own) % max(sets - own, 1))

        parts, part_of = 1, np.zeros(len(units), np.intp)
        if few and is_shared(people) and len(np.unique(people)) > len(cases):
            parts = max(FEWEST_PARTS, 2 * MOST_SETS // sets)
            in_order = set_of[unit_of] * (people.max() + 1) + people
            part_of = np.unique(in_order, return_inverse=True)[1] % parts
        of_case = set_of[unit_of] * parts + part_of
        sizes = np.bincount(of_case, minlength=sets * parts).reshape(sets, parts)
        return cls(of_case, sizes, clustered, np.flatnonzero(few & (np.bincount(set_of) == 1)))

    @property
    def are_nested(self) -> bool:
        return len(self.sizes[0]) > 1
