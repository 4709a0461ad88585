"""A sampling design's clusters packed into a few blocks, so that counting by cluster is quick.

The blocks give the split halves, and the spread between sites and between people.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toeboard_stats.design import SamplingDesign, effective_clusters

MOST_SETS = 64
# The spread between fewer clusters than this can confirm almost no rule.
MANY_CLUSTERS = 20
FEWEST_PARTS = 4


@dataclass(frozen=True, eq=False)
class Blocks:
    """Clusters are packed into sets. Where people in sites give many cases, sets have parts."""

    of_case: NDArray[np.intp]
    """The position in the flattened `sizes`."""
    sizes: NDArray[np.intp]
    """A row per set and a column per part."""
    clustered: bool
    strata: NDArray[np.intp]
    """Where clusters are few, the sets that hold just one. A rule can be tested inside them."""

    @classmethod
    def of(cls, design: SamplingDesign, seed: int) -> Self:
        clusters, people = design.clusters, design.people
        _, cluster_of, cases = np.unique(clusters, return_inverse=True, return_counts=True)
        clustered = design.is_clustered
        few = clustered and effective_clusters(cases) < MANY_CLUSTERS
        sets = min(len(cases), MOST_SETS if clustered else 2)
        # Large clusters each get a set, however many small ones or cases with no site there are.
        large = few & (cases > 2 * len(clusters) / MOST_SETS)
        order = np.random.default_rng(seed).permutation(len(cases)) - large * len(cases)
        places, own = order.argsort().argsort(), int(large.sum())
        set_of = np.where(large, places, own + (places - own) % max(sets - own, 1))

        parts, part_of = 1, np.zeros(len(clusters), np.intp)
        if few and design.by_person.is_clustered and len(np.unique(people)) > len(cases):
            parts = max(FEWEST_PARTS, 2 * MOST_SETS // sets)
            in_order = set_of[cluster_of] * (people.max() + 1) + people
            part_of = np.unique(in_order, return_inverse=True)[1] % parts
        of_case = set_of[cluster_of] * parts + part_of
        sizes = np.bincount(of_case, minlength=sets * parts).reshape(sets, parts)
        return cls(of_case, sizes, clustered, np.flatnonzero(few & (np.bincount(set_of) == 1)))

    @property
    def are_nested(self) -> bool:
        return len(self.sizes[0]) > 1
