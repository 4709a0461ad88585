"""A measurement, such as an age or a height, as a few bands of like size."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from toeboard_stats.binning import quantile_edges
from toeboard_stats.factor import MISSING, Factor

BANDS = 5
MOST_NUMBERS_AS_LEVELS = 31
# The usual least support of a rule.
_RARE_SHARE = 0.05


def needs_bands(numbers: Factor) -> bool:
    """Whether there are many numbers, or most answers are at numbers too rare to show a pattern."""
    counts = numbers.counts[numbers.counts > 0]
    scattered = counts[counts < _RARE_SHARE * counts.sum()].sum()
    return len(counts) > MOST_NUMBERS_AS_LEVELS or bool(scattered > counts.sum() / 2)


def band_starts(numbers: Factor) -> list[int]:
    """The first level of each band after the lowest. The levels are numbers, in rising order."""
    places = numbers.codes[numbers.codes != MISSING].astype(np.float64)
    return [int(level) for level in quantile_edges(places, BANDS)]


def banded(numbers: Factor, starts: Sequence[int]) -> Factor:
    """The outer bands are open, since the least and the greatest may each be one case's answer."""
    bands = np.searchsorted(starts, np.arange(len(numbers.levels)), "right")
    edges = [numbers.levels[level] for level in starts]
    names = [
        f"under {edges[0]}",
        *(f"{low} to under {high}" for low, high in pairwise(edges)),
        f"{edges[-1]} or more",
    ]
    return replace(numbers.regroup(bands, names), is_ordered=True)
