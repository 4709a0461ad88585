"""Scale scores and outcomes by site or group, with small groups pooled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from toeboard_analysis.association import Estimate, share
from toeboard_analysis.privacy import SMALLEST_GROUP, withheld
from toeboard_analysis.survey.bands import Bands, Positions
from toeboard_analysis.survey.splits import target_splits
from toeboard_core.parsing import Floats
from toeboard_core.variable import Variable

POOL = "Smaller groups, together"
_NOT_GIVEN = "Not given"


@dataclass(frozen=True, eq=False)
class Grouping:
    """Every row is in one group. The last, which may be empty, pools those too small to show."""

    title: str
    labels: Sequence[str]
    positions: Positions

    @classmethod
    def of(cls, title: str, groups: pd.Categorical) -> Self:
        codes = np.where(groups.codes < 0, len(groups.categories), groups.codes)
        return cls._pooled(title, [*map(str, groups.categories), _NOT_GIVEN], codes)

    @classmethod
    def of_bands(cls, bands: Bands) -> Self:
        return cls._pooled(bands.variable.wording, [*bands.labels, _NOT_GIVEN], bands.positions)

    @classmethod
    def _pooled(cls, title: str, labels: list[str], positions: Positions) -> Self:
        whole = cls(title, [*labels, POOL], positions.astype(np.intp))
        return whole.among(np.ones(len(positions), dtype=bool))

    def among(self, answered: NDArray[np.bool_]) -> Self:
        """Pooled further, so that no group is small among these rows either."""
        sizes = np.bincount(self.positions[answered], minlength=len(self.labels))
        kept = (sizes > 0) & ~withheld(sizes)
        kept[-1] = False
        places = np.where(kept, kept.cumsum() - 1, kept.sum())
        labels = [label for label, keep in zip(self.labels, kept, strict=True) if keep]
        return type(self)(self.title, [*labels, POOL], places[self.positions])


@dataclass(frozen=True)
class GroupScore:
    group: str
    rows: int
    estimate: Estimate


@dataclass(frozen=True)
class Breakdown:
    """The mean of a number, or the share of a categorical target that has its `outcome`."""

    variable: Variable
    outcome: str | None
    everyone: GroupScore
    groups: Sequence[GroupScore]


def break_down(bands: Bands, values: Floats, grouping: Grouping | None) -> Breakdown | None:
    """None where even the figure for everyone would describe a small group."""
    variable, answered = bands.variable, ~np.isnan(values)
    if not bands.can_be_shown or (variable.is_categorical and len(bands.members) < 2):
        return None
    numbers, outcome = values[answered], None
    if variable.is_categorical:
        splits = target_splits(bands)
        numbers = splits.inside[bands.positions[answered], 0].astype(np.float64)
        outcome = splits.labels[0][0]
    (everyone,) = _scores(variable, numbers, np.zeros(len(numbers), np.intp), ["Everyone"])
    if grouping is None:
        return Breakdown(variable, outcome, everyone, [])
    grouping = grouping.among(answered)
    groups = _scores(variable, numbers, grouping.positions[answered], grouping.labels)
    return Breakdown(variable, outcome, everyone, groups if len(groups) > 1 else [])


def _scores(
    variable: Variable, numbers: Floats, positions: Positions, labels: Sequence[str]
) -> list[GroupScore]:
    sizes = np.bincount(positions, minlength=len(labels))
    sums = np.bincount(positions, numbers, len(labels))
    means = sums / np.maximum(sizes, 1)
    squares = np.bincount(positions, (numbers - means[positions]) ** 2, len(labels))
    scores = []
    for group in np.flatnonzero(sizes >= SMALLEST_GROUP).tolist():
        rows, mean = int(sizes[group]), float(means[group])
        if variable.is_categorical:
            estimate = share(float(sums[group]), rows)
        else:
            error = math.sqrt(squares[group] / (rows - 1) / rows)
            half = float(special.stdtrit(rows - 1, 0.975)) * error
            least, greatest = variable.bounds or (-math.inf, math.inf)
            estimate = Estimate(mean, max(mean - half, least), min(mean + half, greatest))
        scores.append(GroupScore(labels[group], rows, estimate))
    return scores
