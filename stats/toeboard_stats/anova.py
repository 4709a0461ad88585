"""One-way analysis of variance, as a score test. On ranks it is Kruskal and Wallis's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc

from toeboard_core.arrays import Codes, Floats

_SHUFFLES = 200


@dataclass(frozen=True, eq=False)
class OneWay:
    basis: Floats
    """The scores, centred and made orthonormal."""
    levels: Codes

    @classmethod
    def of(cls, scores: Floats, levels: Codes, clusters: Codes) -> Self:
        """A cluster's rows at one level are not independent, so their mean is one observation."""
        if len(levels) < 2:
            return cls(np.empty((0, 0)), levels[:0])
        _, first, cell, sizes = np.unique(
            clusters * (levels.max() + 1) + levels, True, return_inverse=True, return_counts=True
        )
        means = np.column_stack([np.bincount(cell, column) / sizes for column in scores.T])
        basis, spread, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
        return cls(basis[:, spread > 1e-9], np.unique(levels[first], return_inverse=True)[1])

    @cached_property
    def _sizes(self) -> Codes:
        return np.bincount(self.levels)

    def _explained(self, levels: Codes) -> float:
        """Pillai's trace: for one score, the share of its variance that lies between levels."""
        return float(sum((np.bincount(levels, y) ** 2 / self._sizes).sum() for y in self.basis.T))

    @cached_property
    def _chi_square(self) -> tuple[float, int]:
        freedom = (len(self._sizes) - 1) * self.basis.shape[1]
        return (len(self.levels) - 1) * self._explained(self.levels), freedom

    @property
    def p(self) -> float:
        statistic, freedom = self._chi_square
        return float(chdtrc(freedom, statistic)) if freedom else 1.0

    @property
    def z(self) -> float:
        """The standardised statistic, which ranks tests whose p-values underflow."""
        statistic, freedom = self._chi_square
        return float((statistic - freedom) / np.sqrt(2 * max(freedom, 1)))

    @property
    def intraclass_correlation(self) -> float:
        """Of one score, as the adjusted R2."""
        rows, count = len(self.levels), len(self._sizes)
        if rows <= count or not self.basis.size:
            return 0.0
        return 1 - (1 - self._explained(self.levels)) * (rows - 1) / (rows - count)

    def beats_shuffles(self) -> bool:
        """A permutation check, since the chi-square p is too small for sparse data."""
        rng, observed = np.random.default_rng(0), self._explained(self.levels)
        shuffled = (self._explained(rng.permutation(self.levels)) for _ in range(_SHUFFLES))
        return all(each < observed - 1e-12 for each in shuffled)
