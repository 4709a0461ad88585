"""Scale scores and outcomes by site or group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.splits import target_splits
from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import Estimate, design_effect, share_among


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

    def break_down(self, grouping: Factor | None, design: SamplingDesign) -> Breakdown:
        everyone = self._score("Everyone", np.flatnonzero(self.bands.answered), design)
        members = zip(grouping.labels, grouping.rows, strict=True) if grouping else ()
        groups = [(label, rows) for label, rows in members if len(rows)]
        scores = [self._score(*group, design) for group in groups if len(groups) > 1]
        return Breakdown(self.bands.variable, self.outcome, everyone, scores)

    def _score(self, group: str, rows: Rows, design: SamplingDesign) -> GroupScore:
        numbers, design, count = self.numbers[rows], design.take(rows), len(rows)
        clusters = design.interval_clusters
        if self.outcome is None:
            error = math.sqrt(numbers.var(ddof=1) * design_effect(numbers, clusters) / count)
            estimate = Estimate.student(float(numbers.mean()), error, count - 1)
            estimate = estimate.within(*self.bands.variable.bounds or (-math.inf, math.inf))
        else:
            estimate = share_among(numbers, clusters)
        return GroupScore(group, count, estimate, design.has_few_clusters)
