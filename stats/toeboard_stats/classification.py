"""How well named classes agree with the true ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats


@dataclass(frozen=True)
class Classification:
    """A measure that is not defined is NaN."""

    accuracy: float = np.nan
    precision: float = np.nan
    recall: float = np.nan
    f1: float = np.nan

    @classmethod
    def of(
        cls,
        truth: NDArray[Any],
        named: NDArray[Any],
        positive: int | None = None,
        weights: Floats | None = None,
    ) -> Self:
        """For the `positive` class; without one, means over the classes that occur."""
        classes = (np.unique(truth) if positive is None else np.array([positive]))[:, None]
        weights = np.ones(len(truth)) if weights is None else weights
        actual, called = (truth == classes) @ weights, (named == classes) @ weights
        hits = ((truth == classes) & (named == classes)) @ weights
        totals = called, actual, (called + actual) / 2
        shares = (float(np.mean(hits / np.maximum(total, 1e-12))) for total in totals)
        return cls(float(np.average(truth == named, weights=weights)), *shares)

    @property
    def f1_of_means(self) -> float:
        """Paper 003's F1: the harmonic mean of the mean precision and the mean recall."""
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)
