"""What the sampling design adds to a regression: a baseline for each site, and a trend in time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toeboard_core.arrays import Codes, Floats, Mask, Rows
from toeboard_stats.agreement import intraclass_correlation
from toeboard_stats.coefficients import MANY_CLUSTERS
from toeboard_stats.design import SamplingDesign, effective_clusters
from toeboard_stats.intervals import ALPHA

LEAST_WITHIN_SITES = 0.25
"""With less of a question's variance within sites, only sites can be compared."""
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


@dataclass(frozen=True, eq=False)
class SiteMeans:
    """Mundlak's (1978) adjustment, for sites that are too many or too small for an intercept each.

    Beside its site's mean, an answer is compared with others from the same site. That costs power,
    so it is kept for where a site's trait could confound: both answer and outcome differ by site.
    """

    sites: Codes
    once_each: Mask
    """A person who answers alike twice says nothing about their site."""
    weights: Floats

    @classmethod
    def of(cls, design: SamplingDesign, outcome: Floats, weights: Floats) -> Self | None:
        once = design.once_each
        icc = intraclass_correlation(outcome[once], design.clusters[once])
        return cls(design.clusters, once, weights) if icc and icc.icc1 > 0 else None

    def beside(self, columns: Floats, rows: Rows) -> list[Floats]:
        """The means that `columns` need, which hold these rows alone."""
        sites = np.unique(self.sites[rows], return_inverse=True)[1]
        once, weights = self.once_each[rows], self.weights[rows]
        needed = []
        for values in columns.T:
            icc = intraclass_correlation(values[once], sites[once])
            if icc and icc.p < ALPHA:
                means = (np.bincount(sites, weights * values) / np.bincount(sites, weights))[sites]
                if (values - means).var() >= LEAST_WITHIN_SITES * values.var():
                    needed.append(means)
        return needed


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
