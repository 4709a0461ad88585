"""Which way a log is going: its trend and its signals, and what else could explain them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import stats

from toeboard_analysis.logs.periods import Calendar
from toeboard_core.arrays import Floats, Mask
from toeboard_stats.control import control_chart, latest_shift, signal_limits
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import ALPHA, Z_95
from toeboard_stats.limits import Limits, Sides
from toeboard_stats.trend import FEWEST_EVENTS, Counts, Trend, fit_trend, within_groups

# A log with no real change may get a false report one time in twenty, so the tests share that.
FALSE_REPORTS = {
    "trend": 0.007,
    "serious trend": 0.001,
    "signal": 0.005,
    "shift": 0.001,
    "surge": 0.002,
    "outlier": 0.006,
}
_LATE_ENTRY_P = 0.01
# A period with this share of its usual records is nearly empty, however much counts vary.
_NEARLY_EMPTY, _MOST_LATE = 0.15, 3
_TURNOVER_P, _FEWEST_FOR_TURNOVER = 1e-4, 10

Direction = Literal["rising", "falling"]
Explanation = Literal["sites", "reporting"]
Side = Literal["high", "low"]
SIDES: dict[int, Side | None] = {1: "high", -1: "low", 0: None}


@dataclass(frozen=True, eq=False)
class Exposure:
    """Hours worked. Tables have a row per site and a column per period."""

    hours: Floats
    sites: Factor
    counted: Mask
    """The records that those hours are the denominator of."""
    per: int


@dataclass(frozen=True, eq=False)
class Course:
    calendar: Calendar
    exposure: Exposure | None
    counts: Counts
    """With hours, only the records that have some. Exposure is hours, or else days."""
    serious: Floats | None
    """By period, of the same records."""
    is_complete: Mask
    late: Sequence[int]
    """The last whole periods, if they have so few records that more may yet be entered."""
    trend: Trend | None
    serious_trend: Trend | None
    minor_trend: Trend | None
    within_sites: Trend | None
    serious_within_sites: Trend | None
    sites_differ: bool
    """Whether the sites at work, or their hours, differ from period to period."""
    limits: Limits | None
    """As counts."""
    signals: Sides
    is_shift: Mask
    """Periods that signal only as a run."""

    @property
    def usable(self) -> Mask:
        return self.is_complete & (self.counts.exposure > 0)

    @property
    def latest(self) -> int | None:
        """The last complete period."""
        return int(np.flatnonzero(self.is_complete)[-1]) if self.is_complete.any() else None

    @property
    def direction(self) -> Direction | None:
        return _direction(self.trend, FALSE_REPORTS["trend"])

    @property
    def serious_direction(self) -> Direction | None:
        if self.sites_differ and not _agrees(self.serious_within_sites, self.serious_trend):
            return None
        return _direction(self.serious_trend, FALSE_REPORTS["serious trend"])

    @property
    def explained_by(self) -> Explanation | None:
        """What, other than safety, accounts for a firm trend."""
        if not (self.direction and self.trend):
            return None
        sign = np.sign(self.trend.slope)
        if self.sites_differ and not _agrees(self.within_sites, self.trend):
            return "sites"
        serious, minor = self.serious_trend, self.minor_trend
        if serious and minor and not _agrees(serious, self.trend):
            gap = (minor.slope - serious.slope) / np.hypot(minor.error, serious.error)
            return "reporting" if gap * sign > Z_95 else None
        return None

    def is_minor_only(self, period: int) -> bool:
        """Whether a period's excess is in minor records, and the serious ones show none."""
        if self.serious is None or self.limits is None or self.signals[period] < 1:
            return False
        quiet = self.usable & (self.signals == 0)
        share = self.serious[quiet].sum() / max(self.counts.events[quiet].sum(), 1)
        serious, usual = self.serious[period], share * self.limits.centre[period]
        is_short = stats.binom.cdf(serious, int(self.counts.events[period]), share) < ALPHA
        return bool(is_short and stats.poisson.sf(serious - 1, usual) > ALPHA)


def _agrees(check: Trend | None, trend: Trend | None) -> bool:
    return bool(check and trend and check.z * np.sign(trend.slope) > Z_95)


def _direction(trend: Trend | None, alpha: float) -> Direction | None:
    if trend is None or trend.robust_p >= alpha or abs(trend.z) < Z_95:
        return None
    return "rising" if trend.slope > 0 else "falling"


def course_of(
    calendar: Calendar,
    flags: Floats | None = None,
    sites: Factor | None = None,
    exposure: Exposure | None = None,
) -> Course:
    """`flags` say which records are serious. `sites` are for a log without hours."""
    counted = exposure.counted if exposure else np.ones(len(calendar.days), dtype=bool)
    amounts = exposure.hours.sum(axis=0) if exposure else calendar.lengths
    counts = Counts(calendar.tally(counted), amounts, calendar.years)
    by_site = _by_site(calendar, sites, exposure)
    is_complete = calendar.is_whole & ~calendar.gaps

    def standardised(usable: Mask) -> tuple[Counts, Trend | None]:
        if by_site is None or not by_site[0][:, usable].any():
            return counts, None
        weighted, trend = within_groups(*by_site, counts.years, usable)
        # A period of none but new sites has no rate to go by.
        weighted = np.where(
            weighted > 0, weighted * amounts[usable].sum() / weighted[usable].sum(), amounts
        )
        return replace(counts, exposure=weighted), trend

    usable = is_complete & (amounts > 0)
    late = _late_periods(standardised(usable)[0], usable)
    is_complete[late] = usable[late] = False
    adjusted, within_sites = standardised(usable)
    limits, signals, shift = (
        None,
        np.zeros(len(calendar), np.int8),
        np.zeros(len(calendar), np.int8),
    )
    if chart := control_chart(adjusted, usable):
        limits = signal_limits(chart, FALSE_REPORTS["signal"])
        signals = limits.sides(counts.events)
        # More records can only add to a part period, so it can be high but never low.
        signals[(~usable & (signals < 0)) | (adjusted.exposure == 0) | (amounts == 0)] = 0
        shift = latest_shift(chart, FALSE_REPORTS["shift"]) * (signals == 0)

    serious = minor = None
    if flags is not None:
        serious, minor = (calendar.tally(counted & (flags == each)) for each in (1, 0))

    def trend_of(events: Floats | None, base: Counts = counts) -> Trend | None:
        return None if events is None else fit_trend(replace(base, events=events).take(usable))

    return Course(
        calendar=calendar,
        exposure=exposure,
        counts=counts,
        serious=serious,
        is_complete=is_complete,
        late=late,
        trend=trend_of(counts.events),
        serious_trend=trend_of(serious),
        minor_trend=trend_of(minor),
        within_sites=within_sites,
        serious_within_sites=trend_of(serious, adjusted),
        sites_differ=by_site is not None,
        limits=limits,
        signals=signals + shift,
        is_shift=shift != 0,
    )


def _late_periods(counts: Counts, usable: Mask) -> list[int]:
    """The last period if it is well below what the earlier ones predict; more, if nearly empty."""
    periods = np.flatnonzero(usable)
    for length in range(_MOST_LATE, 0, -1):
        last, earlier = periods[-length:], usable.copy()
        earlier[last] = False
        if not earlier.any():
            continue
        rate = np.median(counts.events[earlier][-6:] / counts.exposure[earlier][-6:])
        usual = rate * counts.exposure[last]
        is_empty = (counts.events[last] < _NEARLY_EMPTY * usual) & (usual >= FEWEST_EVENTS)
        if is_empty.all():
            return list(last.tolist())
        if length == 1 and (chart := control_chart(counts, earlier)):
            return list(last[counts.events[last] < chart.limits(_LATE_ENTRY_P).low[last]].tolist())
    return []


def _by_site(
    calendar: Calendar, sites: Factor | None, exposure: Exposure | None
) -> tuple[Floats, Floats] | None:
    """Records and exposure by site and period. Without hours, exposure is the days at work."""
    if exposure:
        events = calendar.table(exposure.sites, exposure.counted)
        return (events, exposure.hours) if np.count_nonzero(events.any(axis=1)) > 1 else None
    if sites is None:
        return None
    dated = (calendar.codes >= 0) & (sites.codes >= 0)
    days, codes = calendar.days[dated].astype(np.int64), sites.codes[dated]
    sizes, ordered = np.bincount(codes, minlength=len(sites.levels)), np.sort(days)
    first, last = np.full(len(sizes), days.max(initial=0)), np.zeros(len(sizes), np.int64)
    np.minimum.at(first, codes, days)
    np.maximum.at(last, codes, days)
    # The chance that all a site's records would lie so close, had it been at work throughout.
    within = np.searchsorted(ordered, last, "right") - np.searchsorted(ordered, first)
    chance = sizes * np.clip(within / max(len(days), 1), 1e-9, 1) ** (sizes - 1.0)
    passing = (chance < _TURNOVER_P) & (sizes >= _FEWEST_FOR_TURNOVER)
    if not passing.any():
        return None
    edges = calendar.edges.astype(np.int64)
    at_work = np.diff(np.clip(edges, first[passing, None], last[passing, None] + 1), axis=1)
    events = calendar.table(sites.keep(passing))
    others = calendar.tally() - events.sum(axis=0)
    return np.vstack([events, others]), np.vstack([at_work, calendar.lengths])
