"""The search space as a unit cube, in which all the mathematics is done.

A suggestion's time goes on NumPy's calls rather than on arithmetic, hence the short cuts.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

CATEGORY_SIZE = 0.4  # beside a number's 1, since a category has few values


@dataclass(frozen=True)
class Cube:
    """One axis per parameter. A category is its index, and NaN marks an absent parameter."""

    low: Floats
    high: Floats
    step: Floats  # 0 on a continuous axis
    log: Flags
    categorical: Flags

    def __len__(self) -> int:
        return len(self.low)

    def to_unit(self, values: Floats) -> Floats:
        start, width = self._extent
        points: Floats = (self._halved(values) - start) / width
        return points

    def to_values(self, points: Floats) -> Floats:
        """The parameter values nearest to the points that are in bounds and on the grid."""
        start, width = self._extent
        values = 2 * (start + points * width)
        if self.log.any():
            values[..., self.log] = np.exp(values[..., self.log])
        if self.stepped.any():
            low, step = self.low[self.stepped], self.step[self.stepped]
            steps = np.rint((values[..., self.stepped] - low) / step)
            values[..., self.stepped] = low + steps * step
        return np.minimum(np.maximum(values, self.low), self.high)

    def snap(self, points: Floats) -> Floats:
        """The nearest points on the grid."""
        if not self.stepped.any():
            return points
        if (self.stepped & self.log).any():
            return np.where(self.stepped, self.to_unit(self.to_values(points)), points)
        levels = np.where(self.stepped, self.levels, 1)
        cells = np.minimum(np.floor(points * levels), levels - 1)
        return np.where(self.stepped, (cells + 0.5) / levels, points)

    def features(self, points: Floats) -> Floats:
        """Centred coordinates, with categories one-hot so that their order means nothing."""
        if self.categorical.all():
            return self._one_hot(points)
        centred = points - 0.5
        centred[np.isnan(centred)] = 0
        if not self.categorical.any():
            return centred
        features, numeric = self._one_hot(points), ~self.categorical
        features[:, numeric[self.feature_axes]] = centred[:, numeric]
        return features

    def breadth(self, point: Floats) -> float:
        """How many dimensions a point uses."""
        return float(np.where(self.categorical, CATEGORY_SIZE, 1)[~np.isnan(point)].sum())

    @cached_property
    def feature_axes(self) -> Indices:
        """The axis that each column of `features` comes from."""
        widths = np.where(self.categorical, self.high + 1, 1).astype(np.intp)
        return np.repeat(np.arange(len(self)), widths)

    @cached_property
    def stepped(self) -> Flags:
        return self.step > 0

    @cached_property
    def levels(self) -> Floats:
        """How many values each axis has."""
        steps = np.full(len(self), np.inf)
        np.divide(self.high / 2 - self.low / 2, self.step / 2, out=steps, where=self.stepped)
        levels: Floats = np.rint(steps) + 1
        return levels

    @cached_property
    def origin(self) -> Floats:
        """Where zero lies on each axis (one, on a log scale)."""
        start, width = self._extent
        return -start / width

    @cached_property
    def _extent(self) -> tuple[Floats, Floats]:
        # Half a step beyond each end gives the end values their fair share of the axis.
        start = self._halved(self.low - self.step / 2)
        width = self._halved(self.high + self.step / 2) - start
        return start, np.where(width > 0, width, 1.0)

    @cached_property
    def _feature_levels(self) -> Floats:
        axes = self.feature_axes
        return (np.arange(len(axes)) - axes.searchsorted(axes)).astype(float)

    def _one_hot(self, points: Floats) -> Floats:
        chosen = np.floor(points * np.where(self.categorical, self.levels, 0))
        is_chosen = chosen.take(self.feature_axes, axis=1) == self._feature_levels
        return np.asarray(CATEGORY_SIZE * is_chosen)

    def _halved(self, values: Floats) -> Floats:
        # Halved, so that the width of (-1e308, 1e308) does not overflow.
        return np.log(values, out=values.copy(), where=self.log) / 2
