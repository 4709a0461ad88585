"""The ways of dividing a variable's bands in two, of which a driver reports one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toeboard_analysis.survey.bands import Bands
from toeboard_core.arrays import Floats, Mask

_TREND_WEIGHT = 0.8


@dataclass(frozen=True, eq=False)
class Split:
    bands: Bands
    inside: Mask
    """The bands on the side that the odds ratio is of."""
    label: str
    outside_label: str

    @cached_property
    def rows(self) -> Mask:
        """Those inside."""
        return np.append(self.inside, False).take(self.bands.factor.codes)


@dataclass(frozen=True, eq=False)
class Splits:
    """The arrays have a column, or an entry, for each split."""

    each: Sequence[Split]
    has_trend: bool = False
    """The first split stands for a trend over all the bands."""

    @property
    def bands(self) -> Bands:
        return self.each[0].bands

    @cached_property
    def inside(self) -> Mask:
        return np.column_stack([split.inside for split in self.each])

    @cached_property
    def scores(self) -> Floats:
        """What is tested: `inside` itself, or for a trend the bands' ranks."""
        scores = self.inside.astype(np.float64)
        if self.has_trend:
            scores[:, 0] = self.bands.ranks
        return scores

    @cached_property
    def weights(self) -> Floats:
        """Each split's share of the error rate, for a weighted Bonferroni correction."""
        count = len(self.each)
        if self.has_trend and count > 1:
            return np.append(_TREND_WEIGHT, np.full(count - 1, (1 - _TREND_WEIGHT) / (count - 1)))
        return np.full(count, 1 / count)


def feature_splits(bands: Bands) -> Splits:
    """With an order: the two halves, then every cut, then each middle band against the rest."""
    count = len(bands.members)
    if count == 2:
        return Splits([_cut(bands, 1)])
    if not bands.is_ordered:
        return Splits([_one(bands, band) for band in range(count)])
    cuts = [_cut(bands, first) for first in range(1, count)]
    middles = [_one(bands, band) for band in range(1, count - 1)]
    return Splits([_halves(bands), *cuts, *middles], has_trend=True)


def target_splits(bands: Bands) -> Splits:
    if bands.variable.kind == "binary":
        last = _cut(bands, 1)
        first = Split(bands, ~last.inside, last.outside_label, last.label)
        return Splits([last if bands.variable.positive else first])
    return Splits([_halves(bands)], has_trend=True) if bands.is_ordered else feature_splits(bands)


def _halves(bands: Bands) -> Split:
    below = bands.sizes.cumsum()[:-1]
    return _cut(bands, int(np.abs(below - bands.sizes.sum() / 2).argmin()) + 1)


def _cut(bands: Bands, first: int) -> Split:
    count = len(bands.members)
    labels = bands.describe(first, count - 1), bands.describe(0, first - 1)
    return Split(bands, np.arange(count) >= first, *labels)


def _one(bands: Bands, band: int) -> Split:
    inside = np.arange(len(bands.members)) == band
    return Split(bands, inside, bands.describe(band, band), "anything else")
