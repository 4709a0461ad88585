"""Which way a log is going: its trend and its signals, and what else could explain them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import stats

from toeboard_analysis.logs.periods import Calendar
from toeboard_core.arrays import Floats, Mask
from toeboard_stats.changepoints import (
    SHORTEST_BASELINE,
    SHORTEST_RUN,
    Shift,
    find_shifts,
    measure_shifts,
    shifted,
)
from toeboard_stats.control import ControlChart, control_chart, signal_limits
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import ALPHA, Z_95
from toeboard_stats.limits import Limits, Sides
from toeboard_stats.poisson import FEWEST_EVENTS, Counts
from toeboard_stats.trend import Trend, fit_trend, within_groups

# A log with no real change may get a false report one time in twenty, so the tests share that.
FALSE_REPORTS = {
    "trend": 0.015,
    "serious trend": 0.001,
    "signal": 0.005,
    "shift": 0.01,
    "recent change": 0.01,
    "part period": 0.001,
    "surge": 0.002,
    "outlier": 0.006,
}
_LATE_ENTRY_P, _LIKELY_P = 0.01, 0.3
# A period with this share of its usual records is nearly empty, however much counts vary.
_NEARLY_EMPTY, _MOST_LATE = 0.15, 3
# After this many periods, a new level is the usual one and the limits move to it.
_SETTLED = 12
# Limits that a count this many times the usual one would not pass give no comfort.
_TOO_WIDE, _FEWEST_FOR_WIDTH = 3, 20
_TURNOVER_P, _FEWEST_FOR_TURNOVER = 1e-4, 10
# In years. The latest year of a shorter log is nearly all of it.
_LONG_LOG = 1.45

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
class Step:
    """A shift in all records, and the same periods' shift in the serious and the minor ones."""

    total: Shift
    serious: Shift | None
    minor: Shift | None

    @property
    def is_reporting(self) -> bool:
        """Whether only minor records moved."""
        if not (self.serious and self.minor):
            return False
        sign = np.sign(self.total.log_ratio)
        gap = (self.minor.log_ratio - self.serious.log_ratio) * sign
        is_apart = gap > Z_95 * np.hypot(self.minor.error, self.serious.error)
        is_slight = self.serious.log_ratio / self.total.log_ratio < 1 / 3
        return bool(is_apart and (self.serious.z * sign < Z_95 or is_slight))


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
    recent_trend: Trend | None
    """Over the latest year alone, in a log that is well over a year long."""
    recent_serious_trend: Trend | None
    within_sites: Trend | None
    serious_within_sites: Trend | None
    sites_differ: bool
    """Whether the sites at work, or their hours, differ from period to period."""
    limits: Limits | None
    """As counts."""
    has_seasonal_limits: bool
    signals: Sides
    is_shift: Mask
    """Periods that signal as part of a step."""
    steps: Sequence[Step]
    """In order of time."""
    trend_between_steps: Trend | None
    possible_rise: int | None
    """The first period of a lasting step up that is likely, but short of a signal."""

    @property
    def usable(self) -> Mask:
        return self.is_complete & (self.counts.exposure > 0)

    @property
    def latest(self) -> int | None:
        """The last complete period."""
        return int(np.flatnonzero(self.is_complete)[-1]) if self.is_complete.any() else None

    @property
    def has_wide_limits(self) -> bool:
        if self.limits is None:
            return False
        usual, high = (each[self.usable][-1] for each in (self.limits.centre, self.limits.high))
        return bool(usual >= _FEWEST_FOR_WIDTH and high > _TOO_WIDE * usual)

    @property
    def direction(self) -> Direction | None:
        return _direction(self.trend, FALSE_REPORTS["trend"])

    @property
    def direction_between_steps(self) -> Direction | None:
        return _direction(self.trend_between_steps, FALSE_REPORTS["trend"])

    @property
    def serious_direction(self) -> Direction | None:
        if self.sites_differ and not _agrees(self.serious_within_sites, self.serious_trend):
            return None
        return _direction(self.serious_trend, FALSE_REPORTS["serious trend"])

    @property
    def explained_by(self) -> Explanation | None:
        """What, other than safety, accounts for a trend or a lasting step."""
        lasting = [each for each in self.steps if each.total.is_lasting]
        if lasting and lasting[-1].is_reporting and not self.direction_between_steps:
            return "reporting"
        if self.trend is None or self.trend.p >= ALPHA:
            return None
        if self.sites_differ and not _agrees(self.within_sites, self.trend):
            return "sites"
        return "reporting" if self.direction and self.only_minor_records_move else None

    @property
    def only_minor_records_move(self) -> bool:
        trend, serious, minor = self.trend, self.serious_trend, self.minor_trend
        if not (trend and serious and minor) or _agrees(serious, trend):
            return False
        gap = (minor.slope - serious.slope) / np.hypot(minor.error, serious.error)
        return bool(gap * np.sign(trend.slope) > Z_95)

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
    return bool(check and trend and check.confirms(trend))


def _direction(trend: Trend | None, alpha: float) -> Direction | None:
    if trend is None or trend.p >= alpha or trend.may_be_season:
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
    shifts = find_shifts(adjusted, usable, FALSE_REPORTS["shift"])
    chart = _chart(adjusted, usable, shifts)
    limits = signal_limits(chart, FALSE_REPORTS["signal"]) if chart else None
    signals, in_shift = _signals(adjusted, usable, shifts, limits)
    signals[amounts == 0] = 0
    likely = [] if shifts else find_shifts(adjusted, usable, _LIKELY_P)

    serious = minor = None
    if flags is not None:
        serious, minor = (calendar.tally(counted & (flags == each)) for each in (1, 0))

    def trend_of(events: Floats | None, base: Counts = counts) -> Trend | None:
        return None if events is None else fit_trend(replace(base, events=events).take(usable))

    def recent_trend_of(events: Floats | None) -> Trend | None:
        return None if events is None else _recent(replace(counts, events=events).take(usable))

    def shifts_of(events: Floats | None) -> Sequence[Shift | None]:
        if events is None or events[usable].sum() < FEWEST_EVENTS:
            return [None] * len(shifts)
        runs = [each.periods for each in shifts]
        return measure_shifts(replace(adjusted, events=events), usable, runs)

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
        recent_trend=recent_trend_of(counts.events),
        recent_serious_trend=recent_trend_of(serious),
        within_sites=within_sites,
        serious_within_sites=trend_of(serious, adjusted),
        sites_differ=by_site is not None,
        limits=limits,
        # Its terms beyond an intercept and a slope are harmonics.
        has_seasonal_limits=chart is not None and chart.design.shape[1] > 2,
        signals=signals,
        is_shift=in_shift,
        possible_rise=next((s.start for s in likely if s.is_lasting and s.log_ratio > 0), None),
        steps=list(map(Step, shifts, shifts_of(serious), shifts_of(minor))),
        trend_between_steps=trend_of(counts.events, shifted(adjusted, shifts)) if shifts else None,
    )


def _recent(counts: Counts) -> Trend | None:
    if not len(counts) or counts.span < _LONG_LOG:
        return None
    # Just under a year, since the middles of periods are not evenly spaced.
    trend = fit_trend(counts.take(counts.years > counts.years[-1] - 0.99))
    return None if trend is None or trend.may_be_season else trend


def _is_settled(shift: Shift, usable: Mask) -> bool:
    has_baseline = not shift.is_lasting or usable[: shift.start].sum() >= SHORTEST_BASELINE
    return bool((shift.periods & usable).sum() > _SETTLED or not has_baseline)


def _chart(counts: Counts, usable: Mask, shifts: Sequence[Shift]) -> ControlChart | None:
    """Its centre moves with the settled shifts, and the others are kept out of its baseline."""
    settled, baseline = [each for each in shifts if _is_settled(each, usable)], usable.copy()
    for shift in shifts:
        baseline[shift.periods] &= shift in settled
    return control_chart(shifted(counts, settled), baseline)


def _signals(
    counts: Counts, usable: Mask, shifts: Sequence[Shift], limits: Limits | None
) -> tuple[Sides, Mask]:
    """Each period's signal, and whether that is part of a shift."""
    runs = np.zeros(len(counts), np.int8)
    for shift in shifts:
        periods = np.flatnonzero(shift.periods & usable)
        signalling = periods[:SHORTEST_RUN] if _is_settled(shift, usable) else periods
        runs[signalling] = np.sign(shift.log_ratio)
    if limits is None:
        return runs, runs != 0
    signals = limits.sides(counts.events)
    # More records can only add to a part period, so it can be high but never low.
    signals[(~usable & (signals < 0)) | (counts.exposure == 0)] = 0
    in_shift = (runs != 0) & (signals != -runs)
    return np.where(in_shift, runs, signals), in_shift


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
        if length == 1 and _is_short(counts, earlier, last[0]):
            return list(last.tolist())
    return []


def _is_short(counts: Counts, earlier: Mask, last: int) -> bool:
    """Neither a fall that goes on nor the end of a recent rise is a sign of late entry."""
    shifts = [
        replace(each, periods=each.periods & earlier)
        if each.log_ratio > 0 and not _is_settled(each, earlier)
        else each
        for each in find_shifts(counts, earlier, FALSE_REPORTS["shift"])
    ]
    chart = control_chart(shifted(counts, shifts), earlier)
    return bool(chart and counts.events[last] < chart.limits(_LATE_ENTRY_P).low[last])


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
