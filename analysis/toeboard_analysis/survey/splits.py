"""A variable's bands divided in two."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toeboard_analysis.survey.bands import Bands
from toeboard_core.arrays import Mask
from toeboard_core.languages import pattern, plain

_ANYTHING_ELSE = "anything else"
_MOST_BANDS_TRIED_ALONE = 5


@dataclass(frozen=True, eq=False)
class Side:
    bands: Bands
    inside: Mask
    """Which bands it holds."""
    label: str

    @property
    def is_catch_all(self) -> bool:
        """Such as "Other", which nobody can move people into or out of."""
        is_worded = pattern("answers.other", "answers.catch_all").fullmatch(plain(self.label))
        return self.bands.variable.kind == "nominal" and bool(is_worded)

    @cached_property
    def rows(self) -> Mask:
        return np.append(self.inside, False).take(self.bands.factor.codes)


@dataclass(frozen=True, eq=False)
class Split:
    """A ratio or a difference is of `exposed` against `reference`."""

    exposed: Side
    reference: Side

    @property
    def bands(self) -> Bands:
        return self.exposed.bands

    @property
    def label(self) -> str:
        return f"{self.exposed.label}, against {self.reference.label}"

    def reversed(self) -> "Split":
        return Split(self.reference, self.exposed)


def halves(bands: Bands) -> Split:
    """The upper bands against the lower, cut as near the median as ties allow."""
    below = bands.sizes.cumsum()[:-1]
    return _cut(bands, int(np.abs(below - bands.sizes.sum() / 2).argmin()) + 1)


def one_against_rest(bands: Bands, band: int) -> Split:
    exposed = _run(bands, band, band)
    if len(bands.members) == 2:
        return against(bands, band, 1 - band)
    return Split(exposed, Side(bands, ~exposed.inside, _ANYTHING_ELSE))


def against(bands: Bands, band: int, reference: int) -> Split:
    return Split(_run(bands, band, band), _run(bands, reference, reference))


def steps(bands: Bands) -> list[Split]:
    return [_cut(bands, first) for first in range(1, len(bands.members))]


def humps(bands: Bands) -> list[Split]:
    """Of bands with an order: the middle against both ends."""
    count = len(bands.members)
    if count < 3:
        return []
    spans = {(max(count // 4, 1), count - 1 - max(count // 4, 1))}
    if count <= _MOST_BANDS_TRIED_ALONE:
        spans |= {(band, band) for band in range(1, count - 1)}
    found = []
    for first, last in sorted(spans):
        middle = _run(bands, first, last)
        ends = f"{bands.describe(0, first - 1)}, or {bands.describe(last + 1, count - 1)}"
        found.append(Split(middle, Side(bands, ~middle.inside, ends)))
    return found


def outcome_splits(bands: Bands) -> list[Split]:
    """A target's positive level, its upper half or, with no order, each of its classes."""
    count = len(bands.members)
    if bands.variable.kind == "binary" and not bands.variable.positive:
        return [halves(bands).reversed()]
    if bands.is_ordered or count == 2:
        return [halves(bands)]
    return [one_against_rest(bands, band) for band in range(count)]


def _cut(bands: Bands, first: int) -> Split:
    return Split(_run(bands, first, len(bands.members) - 1), _run(bands, 0, first - 1))


def _run(bands: Bands, first: int, last: int) -> Side:
    places = np.arange(len(bands.members))
    return Side(bands, (first <= places) & (places <= last), bands.describe(first, last))
