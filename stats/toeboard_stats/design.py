"""The sampling design: how rows depend on each other, when they came and what they weigh."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Floats, Mask
from toeboard_stats.intervals import FEWEST_CLUSTERS
from toeboard_stats.permutation import Clusters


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

    @property
    def interval_clusters(self) -> Codes:
        """An interval cannot allow for a few sites, but still can for those who answered twice."""
        return self.people if self.has_few_clusters else self.clusters

    @cached_property
    def interval_shared(self) -> Clusters:
        return Clusters.of(self.people) if self.has_few_clusters else self.shared

    @cached_property
    def shared(self) -> Clusters:
        return Clusters.of(self.clusters)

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
