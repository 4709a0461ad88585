"""Funnel plots (Spiegelhalter, 2005): groups' counts against what is expected of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from toeboard_core.arrays import Codes, Floats, Mask
from toeboard_stats.intervals import ALPHA
from toeboard_stats.limits import (
    UNITS_PER_OUTLIER,
    Limits,
    count_limits,
    ordinary_units,
    share_limits,
    spread_at,
)

# A handful of groups cannot show how widely groups vary, so more of a difference counts as real,
# unless they plainly do vary.
_LEAST_FREEDOM, _LEAST_IF_SPREAD = 12, 4
_FAR_OFF, _SPREAD_P = 2, 0.05
# A low group matters less than a high one, so it gets less of the chance of a false report.
_LOW_SHARE = 0.1
_DIFFERING_P = 0.001


def expected_counts(events: Floats, exposure: Floats, factors: Sequence[Codes]) -> Floats:
    """Indirect standardisation: each cell's count in a Poisson model of these main effects.

    Iterative proportional fitting needs no design matrix, of which a large log's would not fit.
    """
    expected = exposure * events.sum() / exposure.sum()
    for _ in range(500):
        before = expected
        for codes in factors:
            scale = np.bincount(codes, events) / np.maximum(np.bincount(codes, expected), 1e-300)
            expected = expected * scale[codes]
        if np.allclose(expected, before, rtol=1e-8):
            break
    return np.asarray(expected)


@dataclass(frozen=True, eq=False)
class Funnel:
    observed: Floats
    sizes: Floats
    """Each group's expected count or, for shares, its number of records."""
    of_shares: bool
    dispersion: float
    """Of a group's counts from period to period."""
    tail: float
    ordinary: Mask
    """The groups that the centre and the limits are estimated from."""

    @property
    def centre(self) -> float:
        """Half a case keeps it off zero."""
        events, size = self.observed[self.ordinary].sum(), self.sizes[self.ordinary].sum()
        return float((events + 0.5) / (size + self.of_shares))

    @property
    def _unit_variance(self) -> float:
        return self.dispersion * self.centre * (1 - self.centre * self.of_shares)

    @property
    def _cochrans_q(self) -> float:
        observed, sizes = self.observed[self.ordinary], self.sizes[self.ordinary]
        residuals = observed - sizes * observed.sum() / sizes.sum()
        return float((residuals**2 / sizes).sum() / self._unit_variance)

    @property
    def _heterogeneity_p(self) -> float:
        freedom = self.ordinary.sum() - 1
        return float(special.chdtrc(freedom, self._cochrans_q)) if freedom else 1.0

    @property
    def is_heterogeneous(self) -> bool:
        """Whether even the ordinary groups differ by more than chance."""
        return self._heterogeneity_p < _DIFFERING_P

    @property
    def typical(self) -> float:
        """The centre; but where rates differ, their weighted median, which is robust."""
        if self.of_shares or not self.is_heterogeneous:
            return self.centre
        ratios, sizes = (
            ((self.observed + 0.5) / self.sizes)[self.ordinary],
            self.sizes[self.ordinary],
        )
        return float(np.quantile(ratios, 0.5, weights=sizes, method="inverted_cdf"))

    def chance_limits(self, sizes: Floats) -> Limits:
        """The inner, 95% limits, which allow neither for the number of groups nor their spread."""
        return self._limits(sizes, self.typical, 0, ALPHA / 2)

    def limits(self, sizes: Floats) -> Limits:
        """With the variance between groups, by DerSimonian and Laird's estimate."""
        weights, freedom = self.sizes[self.ordinary] / self._unit_variance, self.ordinary.sum() - 1
        scale = weights.sum() - weights @ weights / weights.sum()
        variance = (self._cochrans_q - freedom) / scale if freedom else 0
        least = _LEAST_FREEDOM if self._heterogeneity_p > _SPREAD_P else _LEAST_IF_SPREAD
        lower, upper = (
            self._limits(sizes, self.centre, spread_at(variance, max(freedom, least), tail), tail)
            for tail in (_LOW_SHARE * self.tail, self.tail)
        )
        return replace(upper, low=lower.low)

    def _limits(self, sizes: Floats, centre: float, spread: float, tail: float) -> Limits:
        # The centre is itself an estimate.
        inflation = self.dispersion * (1 + sizes / self.sizes[self.ordinary].sum())
        if self.of_shares:
            return share_limits(sizes, centre, inflation, spread, tail)
        return count_limits(sizes * centre, inflation, spread / centre, tail)


def fit_funnel(events: Floats, sizes: Floats, alpha: float, *, of_shares: bool) -> Funnel:
    """From tables with a row per group and a column per period. Every group needs some size.

    With no true outlier, any group at all falls outside the limits with probability `alpha`.
    """
    observed, totals = events.sum(axis=1), sizes.sum(axis=1)
    rates = (observed / totals)[:, None]
    variance = sizes * rates * (1 - sizes / totals[:, None])
    # Expected counts are fitted to each period's total, which takes some of their variance.
    variance *= 1 - (rates if of_shares else sizes / np.maximum(sizes.sum(axis=0), 1e-300))
    squares = float(((events - sizes * rates) ** 2).sum())
    dispersion = max(squares / variance.sum(), 1.0) if variance.sum() > 1 else 1.0
    everyone = np.ones(len(totals), dtype=bool)
    funnel = Funnel(observed, totals, of_shares, dispersion, alpha / 2 / len(totals), everyone)

    def limits_from(used: Mask, gone: int) -> Limits:
        limits = replace(funnel, ordinary=used).limits(totals)
        # Extremes are ranked from the median, as several high groups would make the rest look low.
        limits = replace(limits, centre=totals * np.median(observed[used] / totals[used]))
        if gone <= max(len(totals) // UNITS_PER_OUTLIER, 1):
            return limits
        # Any set looks alike once many of its extremes are gone, so those must be far off too.
        low, high = limits.centre / _FAR_OFF, limits.centre * _FAR_OFF
        return Limits(limits.centre, np.minimum(limits.low, low), np.maximum(limits.high, high))

    ordinary = ordinary_units(observed, limits_from, everyone, (len(totals) - 1) // 2)
    return replace(funnel, ordinary=ordinary)
