"""Scale scores and outcomes by site or group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.splits import Split, outcome_splits
from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import Estimate, mean_among, share_among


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

    split: Split

    @classmethod
    def each_of(cls, bands: Bands) -> list[Self]:
        """One for each class of a nominal target, and none where it would describe a few people."""
        if not bands.can_be_shown or len(bands.members) < 2:
            return []
        return [cls(split) for split in outcome_splits(bands)]

    @property
    def bands(self) -> Bands:
        return self.split.bands

    @property
    def outcome(self) -> str | None:
        return self.split.exposed.label if self.bands.variable.is_categorical else None

    @cached_property
    def numbers(self) -> Floats:
        if self.outcome is None:
            return self.bands.values
        return np.where(self.bands.answered, self.split.exposed.rows, np.nan)

    def break_down(
        self, grouping: Factor | None, design: SamplingDesign, *, are_sites: bool = False
    ) -> Breakdown:
        everyone = self._score("Everyone", np.flatnonzero(self.bands.answered), design)
        members = zip(grouping.labels, grouping.rows, strict=True) if grouping else ()
        groups = [(label, rows) for label, rows in members if len(rows)]
        scores = [self._score(*group, design) for group in groups if len(groups) > 1]
        if are_sites:  # A site's figure is not meant to speak for any other.
            scores = [replace(score, has_few_clusters=False) for score in scores]
        return Breakdown(self.bands.variable, self.outcome, everyone, scores)

    def _score(self, group: str, rows: Rows, design: SamplingDesign) -> GroupScore:
        design = design.take(rows)
        among = mean_among if self.outcome is None else share_among
        estimate = among(self.numbers[rows], design.interval_clusters, design.weights)
        estimate = estimate.within(*self.bands.variable.bounds or (-math.inf, math.inf))
        return GroupScore(group, len(rows), estimate, design.has_few_clusters)
