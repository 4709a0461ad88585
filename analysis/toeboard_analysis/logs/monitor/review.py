"""From a log to everything that the monthly review says of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from toeboard_analysis.logs.course import FALSE_REPORTS, Course, course_of
from toeboard_analysis.logs.monitor.backlog import Backlog, backlog_of
from toeboard_analysis.logs.monitor.choices import Choices
from toeboard_analysis.logs.monitor.groups import Comparison, compare_rates, compare_shares
from toeboard_analysis.logs.monitor.log import Log
from toeboard_analysis.logs.overview import Overview
from toeboard_analysis.logs.periods import Calendar
from toeboard_analysis.logs.seriousness import find_deaths
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Mask
from toeboard_stats.control import control_chart
from toeboard_stats.trend import FEWEST_EVENTS, Counts

SERIOUS = "serious"
# A kind that is a smaller share of the period's records is no news for a board.
_LEAST_SURGE = 0.05


@dataclass(frozen=True)
class Surge:
    """More records, in all or of one kind, in the latest period than the earlier ones predict."""

    name: str
    count: int
    expected: float


@dataclass(frozen=True, eq=False)
class Standing:
    """What the log showed at one date."""

    course: Course
    comparisons: Sequence[Comparison]


@dataclass(frozen=True, eq=False)
class Review:
    log: Log
    overview: Overview
    now: Standing
    choices: Choices
    surges: Sequence[Surge]
    backlog: Backlog | None

    @cached_property
    def before(self) -> Standing | None:
        """Without the latest complete period, or anything after it."""
        if not (latest := self.now.course.latest):
            return None
        log, calendar = self.log, self.log.calendar.before(latest)
        return _standing(
            log, self.overview, calendar, ~(log.days > calendar.last_day), self.choices
        )


def review_of(log: Log, choices: Choices) -> Review:
    deaths = find_deaths(log.columns, log.severity)
    overview = Overview(len(log.days), log.kind, log.severity, deaths, log.date, None)
    now = _standing(log, overview, log.calendar, np.ones(len(log.days), dtype=bool), choices)
    backlog = backlog_of(log.workflow, log.days, log.kind, choices.as_of) if log.workflow else None
    overview = replace(overview, course=now.course)
    return Review(log, overview, now, choices, list(_surges(log, overview, now.course)), backlog)


def _standing(
    log: Log, overview: Overview, calendar: Calendar, rows: Mask, choices: Choices
) -> Standing:
    hours, flags = log.hours, log.severity.flags if log.severity else None
    exposure = hours.exposure(calendar, choices.per) if hours else None
    course = course_of(calendar, flags, next(iter(log.groups), None), exposure)
    has_rates = hours is not None and hours.is_by_site
    by_share = [g for g in log.groups if not (hours and has_rates and g.name == hours.sites.name)]
    alpha = FALSE_REPORTS["outlier"] / max(len(by_share) + has_rates, 1)
    found = [compare_rates(hours, calendar, alpha)] if hours and has_rates else []
    counted = SERIOUS
    if (
        flags is None
        and log.kind
        and (top := next((k for k in overview.kinds if k.is_telling), None))
    ):
        counted, codes = f"“{top.name}”", log.kind.codes
        flags = np.where(codes < 0, np.nan, codes == log.kind.labels.index(top.name))
    if flags is not None:
        found += [compare_shares(each, flags, counted, calendar, rows, alpha) for each in by_share]
    comparisons = [each for each in found if each]
    if choices.by:
        comparisons.sort(key=lambda each: each.column != log.groups[0].name)
    return Standing(course, comparisons)


def _surges(log: Log, overview: Overview, course: Course) -> Iterator[Surge]:
    """The latest period is the one under review, so it is also tested on its own."""
    latest, limits = course.latest, course.limits
    if latest is None or limits is None or not course.usable[latest] or course.signals[latest]:
        return
    earlier, alpha = (
        course.usable & (np.arange(len(course.usable)) < latest),
        FALSE_REPORTS["surge"],
    )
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


def _surge(name: str, counts: Counts, earlier: Mask, latest: int, tail: float) -> Surge | None:
    count, past = int(counts.events[latest]), counts.events[earlier]
    if count < SMALLEST_GROUP or count <= past.max():
        return None
    # A rare or new kind is given the fewest earlier records that limits can be set by.
    total = max(past.sum(), FEWEST_EVENTS + 1)
    padded = counts.events + (total - past.sum()) * earlier / len(past)
    if (chart := control_chart(replace(counts, events=padded), earlier)) is None:
        return None
    limits = chart.limits(tail)
    expected = float(limits.centre[latest] * past.sum() / total)
    return Surge(name, count, expected) if count > limits.high[latest] else None
