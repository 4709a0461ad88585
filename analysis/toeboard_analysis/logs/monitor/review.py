"""From a log to everything that the monthly review says of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from toeboard_analysis.logs.clustering import sole_sites
from toeboard_analysis.logs.course import FALSE_REPORTS, Course, course_of
from toeboard_analysis.logs.factors import site_factor, spoken
from toeboard_analysis.logs.monitor.backlog import Backlog, backlog_of
from toeboard_analysis.logs.monitor.changes import Change, Surge, changes, early_surge, surges
from toeboard_analysis.logs.monitor.choices import Choices
from toeboard_analysis.logs.monitor.groups import Comparison, compare_rates, compare_shares
from toeboard_analysis.logs.monitor.log import Log
from toeboard_analysis.logs.overview import Overview
from toeboard_analysis.logs.periods import Calendar
from toeboard_analysis.logs.seriousness import fatal_records, find_deaths, grading_doubt
from toeboard_core.arrays import Mask

SERIOUS = "serious"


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
    early_surge: Surge | None
    changes: Sequence[Change]
    died: Mask
    """By record."""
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
    overview = Overview(
        len(log.days),
        log.kind,
        log.severity,
        deaths,
        log.date,
        None,
        grading_doubt(log.columns, log.severity),
    )
    now = _standing(log, overview, log.calendar, np.ones(len(log.days), dtype=bool), choices)
    backlog = backlog_of(log.workflow, log.days, log.kind, choices.as_of) if log.workflow else None
    overview = replace(overview, course=now.course)
    return Review(
        log=log,
        overview=overview,
        now=now,
        choices=choices,
        surges=list(surges(log, overview, now.course)),
        early_surge=early_surge(now.course),
        changes=list(changes(log, now.course)),
        died=fatal_records(log.columns, log.severity),
        backlog=backlog,
    )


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
    comparisons = [_with_sole_sites(each, log) for each in found if each]
    if choices.by:
        comparisons.sort(key=lambda each: each.column != log.groups[0].name)
    return Standing(course, comparisons)


def _with_sole_sites(comparison: Comparison, log: Log) -> Comparison:
    column = next((each for each in log.groups if each.name == comparison.column), None)
    site = site_factor(log.columns.dataset)
    if not (column and site and comparison.counted) or column.name == site.name:
        return comparison
    names = [spoken(column.name, label) for label in column.labels]
    column = column.keep(np.isin(names, [each.name for each in comparison.notable]))
    confined = {
        spoken(column.name, label): spoken(site.name, sole)
        for label, sole in zip(column.labels, sole_sites(column, site), strict=True)
        if sole
    }
    return replace(comparison, sole_sites=confined)
