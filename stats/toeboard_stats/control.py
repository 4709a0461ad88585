"""A control chart of counts per period, whose centre follows any trend and season."""

from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.intervals import ALPHA
from toeboard_stats.limits import UNITS_PER_OUTLIER, Limits, count_limits, ordinary_units, spread_at
from toeboard_stats.poisson import (
    FEWEST_EVENTS,
    Counts,
    evident_harmonics,
    improvement_p,
    poisson_regression,
)

FEWEST_PERIODS = 6
# Moving ranges miss ordinary drift, for which an autocorrelation of 0.6 leaves this much room.
_MOST_DRIFT = 2.5
_SAME_SEASON = 0.04  # In years: under half a month.


@dataclass(frozen=True, eq=False)
class ControlChart:
    counts: Counts
    design: Floats
    baseline: Mask
    """The periods that the centre and the limits are estimated from."""

    def limits(self, tail: float, baseline: Mask | None = None) -> Limits:
        """For every period, as if it were a new one."""
        used = self.baseline if baseline is None else baseline
        fit = poisson_regression(self.counts.take(used), self.design[used])
        expected = np.exp(np.clip(self.design @ fit.coefficients, -40, 30)) * self.counts.exposure
        leverage = expected * ((self.design @ fit.covariance) * self.design).sum(axis=1)
        dispersion = min(fit.dispersion, _MOST_DRIFT * fit.short_term_dispersion)
        variance = (dispersion - 1) / fit.fitted.mean() * (1 + len(fit.coefficients) / used.sum())
        # Periods that resemble their neighbours say less about the spread.
        freedom = fit.freedom * (1 - fit.autocorrelation**2) / (1 + fit.autocorrelation**2)
        spread = spread_at(variance, max(freedom, min(fit.freedom, 4)), tail)
        return count_limits(expected, 1 + np.minimum(leverage, 100), spread, tail)


def control_chart(counts: Counts, usable: Mask) -> ControlChart | None:
    """None if too few periods or events are usable."""
    known = counts.take(usable)
    if len(known) < FEWEST_PERIODS or known.events.sum() < FEWEST_EVENTS:
        return None
    harmonics = evident_harmonics(known)
    flat, sloped = (poisson_regression(known, known.design(s, harmonics)) for s in (False, True))
    design = counts.design(improvement_p(flat, sloped) < ALPHA, harmonics)
    return ControlChart(counts, design, usable)


def signal_limits(chart: ControlChart, alpha: float) -> Limits:
    """With no change, any period at all falls outside them with probability `alpha`."""
    counts, tail = chart.counts, alpha / 2 / chart.baseline.sum()
    most = int(chart.baseline.sum()) // UNITS_PER_OUTLIER
    ordinary = ordinary_units(
        counts.events, lambda used, _: chart.limits(tail, used), chart.baseline, most
    )
    limits = chart.limits(tail, ordinary)
    # A smooth season misses a yearly shutdown, which the same month of other years shows.
    scale = np.ones(len(counts))
    for period in np.flatnonzero(limits.sides(counts.events)):
        apart = np.abs(counts.years - counts.years[period])
        same = chart.baseline & (apart > 0.5) & (np.abs(apart - apart.round()) < _SAME_SEASON)
        if same.any():
            usual = (counts.events[same].sum() + 0.5) / (limits.centre[same].sum() + 0.5)
            own = (counts.events[period] + 0.5) / (limits.centre[period] + 0.5)
            scale[period] = usual if np.log(usual) / np.log(own) > 1 / 3 else 1
    inflation = np.maximum(scale, 1)
    low = np.where(scale < 1, 0, limits.low)
    return Limits(limits.centre * scale, low, limits.high * inflation)
