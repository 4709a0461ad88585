"""From a log to everything that the monthly review says of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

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
from toeboard_stats.trend import FEWEST_EVENTS

SERIOUS = "serious"
_KINDS_WATCHED = 10


@dataclass(frozen=True)
class Surge:
    """More records of one kind in the latest period than its own past predicts."""

    kind: str | None
    """None for serious records."""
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
    before: Standing | None
    """Without the latest complete period, or anything after it."""
    surges: Sequence[Surge]
    backlog: Backlog | None


def review_of(log: Log, choices: Choices) -> Review:
    deaths = find_deaths(log.columns, log.severity)
    overview = Overview(len(log.days), log.kind, log.severity, deaths, log.date, None)
    now = _standing(log, overview, log.calendar, np.ones(len(log.days), dtype=bool), choices)
    before = None
    if latest := now.course.latest:
        calendar = log.calendar.before(latest)
        before = _standing(log, overview, calendar, ~(log.days > calendar.last_day), choices)
    backlog = log.workflow and backlog_of(log.workflow, log.days, log.kind, choices.as_of)
    overview = replace(overview, course=now.course)
    return Review(log, overview, now, before, list(_surges(log, overview, now.course)), backlog)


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
    latest = course.latest
    if latest is None or not course.usable[latest] or course.signals[latest]:
        return
    counted = log.hours.counted if log.hours else None
    series: dict[str | None, np.ndarray] = {} if course.serious is None else {None: course.serious}
    if log.kind:
        table = log.calendar.table(log.kind, counted)
        for kind in [each for each in overview.kinds if each.is_telling][:_KINDS_WATCHED]:
            series[kind.name] = table[log.kind.labels.index(kind.name)]
    earlier = course.usable & (np.arange(len(course.usable)) < latest)
    # As a share of what was expected of all records, so that seasons and sites are allowed for.
    expected = course.limits.centre if course.limits else course.counts.exposure
    for name, events in series.items():
        if events[latest] < SMALLEST_GROUP or events[latest] <= events[earlier].max(initial=0):
            continue
        # A rare or new kind is given the fewest earlier records that limits can be set by.
        lacking = max(FEWEST_EVENTS + 1 - events[earlier].sum(), 0)
        padded = events + lacking * earlier / max(earlier.sum(), 1)
        if chart := control_chart(
            replace(course.counts, events=padded, exposure=expected), earlier
        ):
            limits = chart.limits(FALSE_REPORTS["kind"] / len(series))
            if events[latest] > limits.high[latest]:
                yield Surge(
                    name,
                    int(events[latest]),
                    float(limits.centre[latest]) * (1 - lacking / padded[earlier].sum()),
                )
