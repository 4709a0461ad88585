"""The figures of one comparison: two sides of a feature by two sides of a target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from toeboard_analysis.survey.splits import Split
from toeboard_core.arrays import Floats, Mask
from toeboard_stats.contingency import OddsRatio, jackknifed_odds_ratio, odds_ratio, tally
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import FEWEST_CLUSTERS, Estimate


@dataclass(frozen=True, eq=False)
class Contrast:
    counts: Floats
    """Exposed and reference rows, by with and without the outcome."""
    means: list[float] | None
    """Of a numeric target, on each side."""
    woolf: OddsRatio
    odds: Estimate
    """The same ratio, with an interval that allows for rows that share a cluster."""
    has_few_clusters: bool
    """A side comes from so few clusters that the interval speaks for those alone."""

    @classmethod
    def of(cls, x: Split, y: Split, rows: Mask, design: SamplingDesign) -> Self:
        sides = rows & x.rows, rows & ~x.rows
        cells = [side & outcome for side in sides for outcome in (y.rows, ~y.rows)]
        counts = np.array([np.count_nonzero(cell) for cell in cells], dtype=np.float64)
        means = None
        if not y.bands.variable.is_categorical:
            means = [float(y.bands.values[side].mean()) for side in sides]
        woolf = odds_ratio(counts)
        if not design.shared_cluster_count:
            return cls(counts.reshape(2, 2), means, woolf, woolf, has_few_clusters=False)

        kept = rows[design.shared_rows]
        places = (np.int8(2) * ~x.rows + ~y.rows)[design.shared_rows]
        shared = tally(design.shared_clusters[kept], places[kept], (design.shared_cluster_count, 4))
        shared = shared[shared.any(axis=1)]
        # An unclustered row is a cluster of one, whose table is one of just four.
        tables = np.vstack([shared, np.eye(4)])
        copies = np.append(np.ones(len(shared)), counts - shared.sum(axis=0)).astype(np.intp)
        clusters_per_side = copies @ tables.reshape(-1, 2, 2).any(axis=2)
        odds = (
            jackknifed_odds_ratio(woolf, tables, copies)
            if copies.sum() >= FEWEST_CLUSTERS
            else woolf
        )
        is_few = bool(clusters_per_side.min() < FEWEST_CLUSTERS)
        return cls(counts.reshape(2, 2), means, woolf, odds, is_few)

    @property
    def rows(self) -> list[int]:
        return [int(side) for side in self.counts.sum(axis=1)]

    @property
    def shares(self) -> list[float]:
        return [float(side[0] / side.sum()) for side in self.counts]
