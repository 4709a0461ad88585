"""What has changed lately in a part of the log: one kind, one site, or the last few days."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from toeboard_analysis.logs.course import FALSE_REPORTS, Course
from toeboard_analysis.logs.factors import spoken
from toeboard_analysis.logs.monitor.log import Log
from toeboard_analysis.logs.overview import Overview
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook.column import OTHER
from toeboard_stats.changepoints import RecentChange, recent_changes
from toeboard_stats.control import control_chart
from toeboard_stats.factor import Factor
from toeboard_stats.poisson import FEWEST_EVENTS, Counts

# A kind that is a smaller share of the period's records is no news for a board.
_LEAST_SURGE = 0.05
# In a large log, a change too small to act on is beyond chance too.
_LEAST_RATIO = 1.5
_MOST_SITES = 1000


@dataclass(frozen=True)
class Surge:
    """More records, in all or of one kind, in the latest period than the earlier ones predict."""

    name: str
    count: int
    expected: float


@dataclass(frozen=True)
class Change:
    """A site's last few periods, or the serious records', against its own past."""

    site: str | None
    since: int
    count: int
    expected: float

    @property
    def is_rise(self) -> bool:
        return self.count > self.expected


def surges(log: Log, overview: Overview, course: Course) -> Iterator[Surge]:
    """The latest period is the one under review, so it is also tested on its own."""
    latest, limits = course.latest, course.limits
    if latest is None or limits is None or not course.usable[latest] or course.signals[latest]:
        return
    earlier, alpha = _ordinary_before(course, latest), FALSE_REPORTS["surge"]
    if surge := _surge("All records", course.counts, earlier, latest, alpha / 2):
        yield surge
        return
    series = {} if course.serious is None else {"Serious records": course.serious}
    if log.kind:
        table = log.calendar.table(log.kind, log.hours.counted if log.hours else None)
        for kind in overview.kinds:
            if kind.is_telling:
                series[f"“{kind.name}”"] = table[log.kind.labels.index(kind.name)]
    for name, events in series.items():
        # Against what was expected of all records, so that seasons and sites are allowed for.
        counts = replace(course.counts, events=events, exposure=limits.centre)
        surge = _surge(name, counts, earlier, latest, alpha / 2 / len(series))
        if surge and (
            events is course.serious or surge.count >= _LEAST_SURGE * limits.centre[latest]
        ):
            yield surge


def early_surge(course: Course) -> Surge | None:
    """A part period against the same first days of the earlier ones, however those cluster."""
    calendar, last = course.calendar, len(course.calendar) - 1
    if calendar.is_whole[last] or course.limits is None or not course.usable.any():
        return None
    is_early = calendar.days - calendar.edges[calendar.codes] <= (
        calendar.last_day - calendar.edges[last]
    )
    # Its hours may be missing or partial, so it is given at least the last period's.
    usual = course.limits.centre.copy()
    usual[last] = max(usual[last], usual[course.usable][-1])
    counts = Counts(calendar.tally(is_early), usual, calendar.years)
    earlier = _ordinary_before(course, last)
    return _surge(calendar.name(last), counts, earlier, last, FALSE_REPORTS["part period"])


def is_surge(course: Course, events: Floats) -> bool:
    """Whether some kind of record is beyond its limit in the latest period, or a later one."""
    latest = course.latest or 0
    # By the day, and a part period as if whole, since later periods may have no hours.
    counts = Counts(events, course.calendar.lengths, course.calendar.years)
    earlier = course.is_complete & (np.arange(len(events)) < latest)
    tail = FALSE_REPORTS["surge"]
    return any(_surge("", counts, earlier, at, tail) for at in range(latest, len(events)))


def _ordinary_before(course: Course, period: int) -> Mask:
    return np.asarray(
        course.usable & (course.signals == 0) & (np.arange(len(course.usable)) < period)
    )


def _surge(name: str, counts: Counts, earlier: Mask, latest: int, tail: float) -> Surge | None:
    count, past = int(counts.events[latest]), counts.events[earlier]
    if count < SMALLEST_GROUP or not len(past) or count <= past.max():
        return None
    # A rare or new kind is given the fewest earlier records that limits can be set by.
    total = max(past.sum(), FEWEST_EVENTS + 1)
    padded = counts.events + (total - past.sum()) * earlier / len(past)
    if (chart := control_chart(replace(counts, events=padded), earlier)) is None:
        return None
    limits = chart.limits(tail)
    expected = float(limits.centre[latest] * past.sum() / total)
    return Surge(name, count, expected) if count > limits.high[latest] else None


def changes(log: Log, course: Course) -> Iterator[Change]:
    usable, alpha = course.usable, FALSE_REPORTS["recent change"]
    if course.latest is None or not usable[course.latest]:
        return

    def found(events: Floats, exposure: Floats, level: float) -> list[RecentChange]:
        return [
            each
            for each in recent_changes(events[:, usable], exposure[:, usable], level)
            if not 1 / _LEAST_RATIO < each.observed / max(each.expected, 1e-9) < _LEAST_RATIO
            and max(each.observed, each.expected) >= SMALLEST_GROUP
        ]

    def change(site: str | None, each: RecentChange) -> Change:
        return Change(site, int(np.flatnonzero(usable)[-each.length]), each.observed, each.expected)

    if course.serious is not None and course.serious_direction != "rising":
        events = np.vstack([course.serious, course.counts.events - course.serious])
        for each in found(events, np.tile(course.counts.exposure, (2, 1)), alpha):
            if each.group == 0 and each.observed > each.expected:
                yield change(None, each)
    if course.exposure and log.hours and log.hours.is_by_site:
        sites = course.exposure.sites
        events = course.calendar.table(sites, course.exposure.counted)
        recent = found(events, course.exposure.hours, alpha)
    elif log.groups:
        sizes = log.groups[0].counts
        least = max(np.sort(sizes)[-_MOST_SITES:][0], FEWEST_EVENTS)
        sites = log.groups[0].keep(sizes >= least)
        # Without hours, a site that falls silent may just have finished.
        rises = found(*_while_at_work(sites, course), alpha)
        recent = [each for each in rises if each.observed > each.expected]
    else:
        return
    for each in recent:
        if (label := sites.labels[each.group]) != OTHER:
            yield change(spoken(sites.name, label), each)


def _while_at_work(sites: Factor, course: Course) -> tuple[Floats, Floats]:
    """Records, and the days from each site's first period with one to its last."""
    events = course.calendar.table(sites)
    has_begun = events.cumsum(axis=1) > 0
    goes_on = events[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
    return events, (has_begun & goes_on) * course.calendar.lengths
