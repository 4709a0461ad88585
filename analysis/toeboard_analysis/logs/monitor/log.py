"""A log as the monitor reads it: what each column was taken for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.monitor.choices import Choices
from toeboard_analysis.logs.monitor.hours import Hours, match_hours
from toeboard_analysis.logs.monitor.hours_file import HoursFile
from toeboard_analysis.logs.monitor.unread import Unread, find_unread
from toeboard_analysis.logs.monitor.workflow import Workflow, find_workflow
from toeboard_analysis.logs.overview import find_kind, find_sites
from toeboard_analysis.logs.periods import Calendar, calendar_of, day_name
from toeboard_analysis.logs.seriousness import Severity, find_severity, with_deaths
from toeboard_analysis.page.text import counted
from toeboard_core.arrays import Mask
from toeboard_core.errors import DataError
from toeboard_stats.factor import Factor
from toeboard_validation.dataset import Dataset
from toeboard_validation.times import Times

_MOST_COMPARISONS = 3
_MOST_PLACES = 30
# As a share of the month before.
_FULL_HOURS = 0.9


@dataclass(frozen=True, eq=False)
class Log:
    columns: Columns
    date: str
    days: Times
    calendar: Calendar
    kind: Factor | None
    severity: Severity | None
    groups: Sequence[Factor]
    """The columns to compare by, the main one first."""
    hours: Hours | None
    workflow: Workflow | None
    cautions: Sequence[str]
    """What a reader must know before quoting a figure."""
    notes: Sequence[str]
    unread: Sequence[Unread] = ()


def log_of(dataset: Dataset, choices: Choices, hours_file: HoursFile | None = None) -> Log:
    columns, cautions, notes = Columns(dataset, choices.ignore), [], []
    if not (dated := columns.event_dates(choices.date)) or np.isnat(dated[1]).all():
        raise DataError(
            "The log has no column of dates that can be read. Name it with the date option."
        )
    date, days = dated
    if repeats := dataset.report.repeated:
        cautions.append(f"Rows that a later export repeats, and that count once: {repeats:,}.")
    elif dataset.cells and len(dataset.cells.sheets) > 1:
        notes.append("No record was found in two of the files, so all were added together.")
    if choices.as_of and (is_later := days > choices.as_of).any():
        if np.isnat(days[~is_later]).all():
            raise DataError(f"The log has no record on or before {day_name(choices.as_of)}.")
        notes.append(f"Left out as later than that day: {counted(int(is_later.sum()), 'record')}.")
        columns, days = Columns(_only(dataset, ~is_later), choices.ignore), days[~is_later]

    if hours_file and choices.period == "week":
        raise DataError("Hours are by month, so rates cannot be by week. Choose months.")
    calendar = calendar_of(days, choices.period, choices.as_of)
    if hours_file:
        unit = "month" if calendar.unit == "week" else calendar.unit
        is_full = _has_full_hours(hours_file, calendar.last_day)
        calendar = calendar_of(days, unit, choices.as_of, is_worked_through=is_full)
    if choices.as_of and calendar.last_day < choices.as_of:
        cautions.append(
            f"The log has nothing after {day_name(calendar.last_day)}, long before the day asked "
            "for, so its periods end there."
        )
    undated = int(np.isnat(days).sum())
    if undated:
        cautions.append(f"In no {calendar.unit}, for want of a date: {counted(undated, 'record')}.")
    if strays := int((calendar.codes < 0).sum()) - undated:
        notes.append(
            f"In no {calendar.unit}, as dated far from the rest: {counted(strays, 'record')}."
        )

    severity = with_deaths(columns, find_severity(columns, choices.severity, choices.serious))
    groups = [columns.groups(columns.find(choices.by))] if choices.by else _groups(columns)
    names = [each.name for each in groups]
    hours = match_hours(hours_file, columns, calendar, names) if hours_file else None
    return Log(
        columns=columns,
        date=date,
        days=days,
        calendar=calendar,
        kind=find_kind(columns, choices.kind, severity),
        severity=severity,
        groups=groups,
        hours=hours,
        workflow=find_workflow(columns, date, days, choices),
        cautions=[*cautions, *(hours.notes if hours else ())],
        notes=notes,
        unread=list(find_unread(columns, date, days, severity)),
    )


def _has_full_hours(file: HoursFile, day: np.datetime64) -> bool:
    month = day.astype("datetime64[M]")
    own, before = (file.hours[file.months == each].sum() for each in (month, month - 1))
    return bool(own >= _FULL_HOURS * before > 0)


def _only(dataset: Dataset, kept: Mask) -> Dataset:
    if (cells := dataset.cells) is None:
        return dataset.take(kept)
    accepted = cells.accepted.copy()
    accepted[accepted] = kept
    return replace(dataset.take(kept), cells=replace(cells, accepted=accepted))


def _groups(columns: Columns) -> list[Factor]:
    """Sites, firms and packages or, failing those, the first column of a few places."""
    places = [
        name
        for name, column in columns.categories.items()
        if columns.says(name, "headers.place") and 1 < len(column.levels) <= _MOST_PLACES
    ]
    return find_sites(columns)[:_MOST_COMPARISONS] or [columns.groups(name) for name in places[:1]]
