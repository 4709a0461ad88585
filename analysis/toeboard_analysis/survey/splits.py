"""The ways of dividing a variable's bands in two, of which a driver reports one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.survey.bands import Bands
from toeboard_core.parsing import Floats

_TREND_WEIGHT = 0.8


@dataclass(frozen=True, eq=False)
class Splits:
    """A column, or an entry, per split."""

    inside: NDArray[np.bool_]
    """Which bands are on the side that the odds ratio is of."""
    scores: Floats
    """What is tested: `inside` itself, or for a trend the bands' ranks."""
    weights: Floats
    """Each split's share of the chance of a false finding."""
    labels: list[tuple[str, str]]
    """Inside and outside, in words."""


def feature_splits(bands: Bands) -> Splits:
    """With an order: the two halves, then every cut, then each middle band against the rest."""
    count = len(bands.members)
    if count == 2:
        return _splits([_cut(bands, 1)])
    if not bands.is_ordered:
        return _splits([_one(bands, band) for band in range(count)])
    others = [_cut(bands, first) for first in range(1, count)]
    others += [_one(bands, band) for band in range(1, count - 1)]
    weights = [_TREND_WEIGHT] + [(1 - _TREND_WEIGHT) / len(others)] * len(others)
    return _splits([_halves(bands), *others], ranks(bands), weights)


def target_splits(bands: Bands) -> Splits:
    if bands.variable.kind == "binary":
        inside, labels = _cut(bands, 1)
        return _splits([(inside, labels) if bands.variable.positive else (~inside, labels[::-1])])
    if bands.is_ordered:
        return _splits([_halves(bands)], ranks(bands))
    return feature_splits(bands)


def ranks(bands: Bands) -> Floats:
    """Each band's middle rank, from 0 to 1."""
    middles: Floats = (bands.sizes.cumsum() - bands.sizes / 2) / bands.sizes.sum()
    return middles


_Split = tuple[NDArray[np.bool_], tuple[str, str]]


def _halves(bands: Bands) -> _Split:
    below = bands.sizes.cumsum()[:-1]
    return _cut(bands, int(np.abs(below - bands.sizes.sum() / 2).argmin()) + 1)


def _cut(bands: Bands, first: int) -> _Split:
    count = len(bands.members)
    labels = bands.describe(first, count - 1), bands.describe(0, first - 1)
    return np.arange(count) >= first, labels


def _one(bands: Bands, band: int) -> _Split:
    return np.arange(len(bands.members)) == band, (bands.describe(band, band), "anything else")


def _splits(
    splits: list[_Split], trend: Floats | None = None, weights: list[float] | None = None
) -> Splits:
    inside = np.column_stack([mask for mask, _ in splits])
    scores = inside.astype(np.float64)
    if trend is not None:
        scores[:, 0] = trend
    shares = np.array(weights or [1 / len(splits)] * len(splits))
    return Splits(inside, scores, shares, [labels for _, labels in splits])
