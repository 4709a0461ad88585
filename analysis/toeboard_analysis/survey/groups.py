"""Scale scores and outcomes by site or group, with small groups pooled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from toeboard_analysis.suppression import withheld
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.splits import target_splits
from toeboard_core.arrays import Floats, Mask, Rows
from toeboard_core.codebook import Variable
from toeboard_stats.contingency import by_group
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import Estimate, design_effect, share_among

POOL = "Other groups, together"


@dataclass(frozen=True, eq=False)
class Grouping:
    title: str
    labels: Sequence[str]
    """The last, which may have no rows, pools the groups that cannot be shown."""
    positions: Rows
    """Each row's group. A row that does not count comes after the last."""

    @classmethod
    def of(cls, title: str, groups: pd.Categorical) -> Self:
        codes = np.where(groups.codes < 0, len(groups.categories), groups.codes).astype(np.intp)
        return cls(title, [*map(str, groups.categories), "Not given", POOL], codes)

    @classmethod
    def of_bands(cls, bands: Bands) -> Self:
        labels = [*bands.labels, "Not given", POOL]
        return cls(bands.variable.wording, labels, bands.positions.astype(np.intp))

    @property
    def rows(self) -> list[Rows]:
        """Of each group."""
        return by_group(np.arange(len(self.positions)), self.positions, len(self.labels) + 1)[:-1]

    def among(self, rows: Mask) -> Self:
        """Of these rows alone, pooled so that no group is small."""
        count = len(self.labels)
        sizes = np.bincount(self.positions[rows], minlength=count)
        fewer = replace(self, positions=np.where(rows, self.positions, count))
        return fewer.without((sizes == 0) | withheld(sizes))

    def without(self, hidden: Mask) -> Self:
        """With these groups in the pool."""
        kept = np.append(~hidden[:-1], False)
        places = np.append(np.where(kept, kept.cumsum() - 1, kept.sum()), kept.sum() + 1)
        labels = [label for label, keep in zip(self.labels, kept, strict=True) if keep]
        return type(self)(self.title, [*labels, POOL], places[self.positions])


@dataclass(frozen=True)
class GroupScore:
    group: str
    rows: int
    estimate: Estimate
    has_few_clusters: bool
    """So few that the interval speaks for those alone."""


@dataclass(frozen=True)
class Breakdown:
    variable: Variable
    outcome: str | None
    everyone: GroupScore
    groups: Sequence[GroupScore]


@dataclass(frozen=True, eq=False)
class Measure:
    """What is averaged: a number, or 1 where a categorical target has its `outcome`."""

    bands: Bands
    numbers: Floats
    outcome: str | None

    @classmethod
    def of(cls, bands: Bands) -> Self | None:
        """None where even the figure for everyone would describe a small group."""
        if not bands.can_be_shown:
            return None
        if not bands.variable.is_categorical:
            return cls(bands, bands.values, None)
        if len(bands.members) < 2:
            return None
        split = target_splits(bands).each[0]
        return cls(bands, split.rows.astype(np.float64), split.label)

    def break_down(self, grouping: Grouping | None, sample: SamplingDesign) -> Breakdown:
        everyone = self._score("Everyone", np.flatnonzero(self.bands.answered), sample)
        members = zip(grouping.labels, grouping.rows, strict=True) if grouping else ()
        groups = [(label, rows) for label, rows in members if len(rows)]
        scores = [self._score(*group, sample) for group in groups if len(groups) > 1]
        return Breakdown(self.bands.variable, self.outcome, everyone, scores)

    def _score(self, group: str, rows: Rows, sample: SamplingDesign) -> GroupScore:
        numbers, sample, count = self.numbers[rows], sample.take(rows), len(rows)
        units = sample.interval_clusters
        if self.outcome is None:
            error = math.sqrt(numbers.var(ddof=1) * design_effect(numbers, units) / count)
            estimate = Estimate.student(float(numbers.mean()), error, count - 1)
            estimate = estimate.within(*self.bands.variable.bounds or (-math.inf, math.inf))
        else:
            estimate = share_among(numbers, units)
        return GroupScore(group, count, estimate, sample.has_few_clusters)
