"""What the sampling design adds to a regression: a baseline for each site, and a trend in time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toeboard_core.arrays import Codes, Floats
from toeboard_stats.coefficients import MANY_CLUSTERS
from toeboard_stats.design import SamplingDesign, effective_clusters

_SMALLEST_SITE = 5
_EVENTS_PER_KNOT, _FEWEST_PIECES, _MOST_PIECES = 25, 3, 10


@dataclass(frozen=True, eq=False)
class Controls:
    """With few sites, errors clustered by site have too few degrees of freedom to find anything.

    Each site then gets its own intercept, which also removes whatever sites differ in.
    """

    has_sites: bool
    sites: Floats
    """An indicator for each site but the first; none where clusters are many."""
    trend: Floats
    clusters: Codes
    within_clusters: Codes
    """What is still correlated once sites have their intercepts: one person's rows."""

    @classmethod
    def of(cls, design: SamplingDesign, events: float) -> Self:
        _, clusters, sizes = np.unique(design.clusters, return_inverse=True, return_counts=True)
        largest = np.argsort(-sizes, kind="stable")[:MANY_CLUSTERS]
        fixed = largest[sizes[largest] >= _SMALLEST_SITE]
        if effective_clusters(sizes) >= MANY_CLUSTERS:
            fixed = fixed[:0]
        within = np.where(np.isin(clusters, fixed), len(sizes) + design.people, clusters)
        sites = (clusters[:, None] == fixed[int(len(fixed) == len(sizes)) :]).astype(np.float64)
        return cls(bool(len(fixed)), sites, _trend(design, events), clusters, within)


def _trend(design: SamplingDesign, events: float) -> Floats:
    """A linear spline in the rank of time, so a few waves get an intercept each."""
    if design.times is None:
        return np.empty((len(design), 0))
    ranks = pd.Series(design.times).rank(method="min", pct=True).fillna(0.5).to_numpy()
    pieces = int(np.clip(events // _EVENTS_PER_KNOT, _FEWEST_PIECES, _MOST_PIECES))
    knots = np.unique(ranks)
    if len(knots) > _MOST_PIECES:
        knots = np.unique(np.quantile(ranks, np.linspace(0, 1, pieces + 1), method="lower"))
    basis: Floats = np.maximum(ranks[:, None] - knots[:-1], 0) * np.sqrt(12)
    return basis
