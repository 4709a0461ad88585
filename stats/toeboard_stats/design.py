"""The sampling design: how rows depend on each other, when they came and what they weigh."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Floats, Mask, Rows
from toeboard_stats.intervals import FEWEST_CLUSTERS
from toeboard_stats.weights import effective_size

# Up to this size (a tenth of the rows repeated), clustering barely changes a test, so the more
# powerful exact tests are kept.
_MOST_ROWS_PER_CLUSTER = 1.2


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    clusters: Codes
    """Rows with one number are never split apart: a site's or, without sites, one person's."""
    people: Codes
    """Rows with one number have the same id, or are one response submitted again."""
    groups: pd.Categorical | None = None
    """The group column as written. A cluster holds whole groups."""
    times: NDArray[np.datetime64] | None = None
    weights: Floats | None = None

    @classmethod
    def independent(cls, rows: int) -> Self:
        return cls(np.arange(rows), np.arange(rows))

    def __len__(self) -> int:
        return len(self.clusters)

    def take(self, rows: NDArray[Any]) -> Self:
        parts = self.clusters, self.people, self.groups, self.times, self.weights
        taken: list[Any] = [None if part is None else part[rows] for part in parts]
        return type(self)(*taken)

    @cached_property
    def has_few_clusters(self) -> bool:
        return len(pd.unique(self.clusters)) < FEWEST_CLUSTERS

    @cached_property
    def by_person(self) -> Self:
        """With people as the clusters, for a figure that speaks of these sites alone."""
        return replace(self, clusters=self.people)

    @property
    def for_intervals(self) -> Self:
        """An interval cannot allow for a few sites, but still can for those who answered twice."""
        return self.by_person if self.has_few_clusters else self

    @property
    def interval_clusters(self) -> Codes:
        return self.for_intervals.clusters

    @cached_property
    def shared_rows(self) -> Rows | slice:
        """The rows that are not alone in their cluster."""
        rows = np.flatnonzero(pd.Index(self.clusters).duplicated(keep=False))
        return slice(None) if len(rows) == len(self) else rows

    @cached_property
    def shared_clusters(self) -> Codes:
        """The clusters of `shared_rows`, numbered from 0."""
        return np.unique(self.clusters[self.shared_rows], return_inverse=True)[1]

    @cached_property
    def shared_cluster_count(self) -> int:
        return int(self.shared_clusters.max(initial=-1)) + 1

    @cached_property
    def is_clustered(self) -> bool:
        """Whether enough rows share a cluster for it to matter."""
        effective = effective_clusters(np.bincount(self.clusters))
        return 1 < effective < len(self) / _MOST_ROWS_PER_CLUSTER

    @cached_property
    def strata(self) -> Codes:
        """Each row's group. Rows without one share the last number."""
        if self.groups is None:
            return np.zeros(len(self), np.intp)
        codes = self.groups.codes.astype(np.intp)
        return np.where(codes < 0, len(self.groups.categories), codes)

    @cached_property
    def once_each(self) -> Mask:
        """A row of each person, drawn at random so that no wave is favoured."""
        rows = np.ones(len(self.people), dtype=bool)
        if not pd.Index(self.people).is_unique:
            order = np.random.default_rng(0).permutation(len(rows))
            rows[order] = ~pd.Index(self.people[order]).duplicated()
        return rows

    @cached_property
    def has_repeats_within_sites(self) -> bool:
        return len(pd.unique(self.clusters)) < int(self.once_each.sum()) < len(self)


def effective_clusters(sizes: NDArray[np.intp]) -> float:
    """Kish's effective number: how many clusters of one size would say as much as these."""
    return effective_size(sizes)
