"""Which rows are not independent, because they share a site or are one person's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.association import FEWEST_UNITS
from toeboard_analysis.survey.bands import Mask
from toeboard_analysis.survey.chance import Clusters
from toeboard_validation.table import Table

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Sample:
    units: Rows
    """Each row's site or, without one, its person."""
    people: Rows

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(table.units, np.arange(len(table)) if table.people is None else table.people)

    def take(self, rows: Rows) -> Self:
        return type(self)(self.units[rows], self.people[rows])

    @cached_property
    def has_few_units(self) -> bool:
        return len(pd.unique(self.units)) < FEWEST_UNITS

    @property
    def interval_units(self) -> Rows:
        """An interval cannot allow for a few sites, but still can for those who answered twice."""
        return self.people if self.has_few_units else self.units

    @cached_property
    def interval_clusters(self) -> Clusters:
        return Clusters.of(self.people) if self.has_few_units else self.clusters

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.of(self.units)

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
        return len(pd.unique(self.units)) < int(self.once_each.sum()) < len(self.units)
