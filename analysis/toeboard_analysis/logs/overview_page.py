"""A log's overview as two findings and two sections."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from toeboard_analysis.logs.course import SIDES, Course
from toeboard_analysis.logs.overview import RARE_KINDS, Overview
from toeboard_analysis.logs.periods import day_name
from toeboard_analysis.logs.seriousness import Severity
from toeboard_analysis.logs.trend_card import is_informative, rate_words, signal_lines, trend_card
from toeboard_analysis.page import Block, Card, DataTable, Details, Figure, Prose, Section
from toeboard_analysis.page.control_charts import Series, control_chart
from toeboard_analysis.page.text import counted, percent
from toeboard_analysis.suppression import NOT_GIVEN, SMALLEST_GROUP, withheld
from toeboard_core.arrays import Floats
from toeboard_core.listing import shortened
from toeboard_stats.contingency import chi_square
from toeboard_stats.intervals import wilson_interval
from toeboard_stats.trend import Trend

NO_SEVERITY = "No severity column was found, so serious records cannot be told from minor ones."
_KINDS_NAMED, _LETTERS_FOR_KINDS = 6, 165
_FEWEST_TO_CONTRAST, _CONTRAST_P = 20, 0.001
_LIMITS_NAMED = 3


def overview_cards(overview: Overview) -> list[Card]:
    return [*filter(None, [kinds_card(overview)]), trend_card(overview.course)]


def overview_sections(overview: Overview) -> list[Section]:
    figures = [course_figure(overview.course)] if overview.course else []
    sections = [
        Section("What happens", list(kind_blocks(overview))),
        Section("Which way", [*figures, *course_blocks(overview)]),
    ]
    return [each for each in sections if each.blocks]


def kinds_card(overview: Overview) -> Card | None:
    kinds, lines = overview.kinds, list(_severity_lines(overview))
    top = next((each for each in kinds if each.is_telling), None)
    if top is None:
        is_worth_a_card = overview.severity or overview.grading_doubt
        return Card("What happens", lines[0], lines[1:]) if is_worth_a_card else None
    vague = [each for each in kinds if each.count > top.count]
    named = (each for each in kinds if each.name != RARE_KINDS and each not in (top, *vague))
    others = [f"“{each.name}” {each.count:,}" for each in named]
    fitting = int((np.cumsum([len(each) for each in others]) <= _LETTERS_FOR_KINDS).sum())
    listed = shortened(others, max(min(fitting, _KINDS_NAMED), 1))
    rare = ", besides rarer kinds" * any(each.name == RARE_KINDS for each in kinds)
    rest = [f"Then {listed}{rare}."] if others else []
    headline = f"“{top.name}” is the commonest kind: {top.count:,} of {overview.records:,} records."
    if vague:
        filed = " and ".join(f"“{each.name}” ({each.count:,})" for each in vague)
        headline = f"Apart from {filed}, {headline}"
    return Card("What happens", headline, [*rest, *lines])


def serious_line(severity: Severity, records: int) -> str:
    among = "records" if severity.total == records else "graded records"
    return (
        f"{severity.count:,} of {severity.total:,} {among} "
        f"({percent(severity.count / severity.total)}) count as serious: {severity.words}."
    )


def _severity_lines(overview: Overview) -> Iterator[str]:
    severity, deaths = overview.severity, overview.deaths
    if severity is None:
        yield overview.grading_doubt or NO_SEVERITY
    elif severity.total:
        yield serious_line(severity, overview.records)
        yield from filter(None, [overview.grading_doubt])
        if 0 < (gravest := int(severity.gravest_records.sum())) < severity.count:
            yield f"At the gravest level, {severity.gravest_words}: {gravest:,}."
        if overview.kind and overview.kind.name != severity.column.name:
            yield from _contrast(overview, severity)
    if deaths:
        line = f"{counted(deaths.records, 'record')} had a death (“{deaths.column}”)."
        if severity and deaths.not_serious > deaths.records / 2:
            line += (
                f" The log does not count the dead as injured, so “{severity.column.name}” alone "
                f"would miss {deaths.not_serious:,} of those."
            )
        if deadliest := overview.deadliest:
            line += f" “{deadliest[0]}” accounts for {deadliest[1]:,} of the {deaths.records:,}."
        yield line


def _contrast(overview: Overview, severity: Severity) -> Iterator[str]:
    large = [k for k in overview.kinds if k.is_telling and k.graded >= _FEWEST_TO_CONTRAST]
    table = np.array([(each.serious, each.graded - each.serious) for each in large])
    if len(large) > 1 and chi_square(table).p < _CONTRAST_P:
        shares = table[:, 0] / table.sum(axis=1)
        most, least = (
            large[int(wilson_interval(table[:, 0], table.sum(axis=1))[0].argmax())],
            large[int(shares.argmin())],
        )
        line = (
            f"The serious ones are {most.serious:,} of {most.graded:,} for “{most.name}”, but "
            f"{least.serious:,} of {least.graded:,} for “{least.name}”."
        )
        alive = {k.name: k for k in replace(overview, severity=severity.by_level).kinds}
        if (pair := (alive[most.name], alive[least.name])) != (most, least):
            counts = " and ".join(f"{each.serious:,} of {each.graded:,}" for each in pair)
            line += f" Without the deaths, {counts}."
        yield line


def kind_blocks(overview: Overview) -> Iterator[Block]:
    yield from _kind_table(overview)
    severity = overview.severity
    if severity and not (overview.kind and overview.kind.name == severity.column.name):
        yield _level_table(severity)


def _level_table(severity: Severity) -> DataTable:
    """Counted from each record's flag, as the headline is, so that the two add up alike."""
    column, flags = severity.column, severity.flags
    by_death = (flags == 1) & (severity.by_level.flags != 1)
    counts, with_death = column.where(~by_death).counts, column.where(by_death).counts
    is_rare = withheld(np.where(severity.gravest, 0, counts))
    verdicts = {"Serious": flags == 1, "Minor": flags == 0, "Not graded": np.isnan(flags)}
    rows = [("A death, at a level not otherwise serious", int(by_death.sum()), "Serious")]
    for verdict, records in verdicts.items():
        records = records & ~by_death
        sizes = column.where(records).counts
        for at in np.argsort(-severity.grades, kind="stable"):
            label = column.labels[at] + ", and nobody died" * bool(with_death[at])
            rows += [] if is_rare[at] else [(label, int(sizes[at]), verdict)]
        rows.append(("Rarer levels, together", int(sizes[is_rare].sum()), verdict))
        rows.append((NOT_GIVEN, int(records.sum() - sizes.sum()), verdict))
    frame = pd.DataFrame([r for r in rows if r[1]], columns=["Level", "Records", "Counted as"])
    note = f"From “{column.name}”. Rare levels are pooled, except the gravest. "
    note += f"Serious in all: {severity.count:,} of {severity.total:,}."
    return DataTable("Records by severity", frame, note=note, page_rows=len(frame))


def _kind_table(overview: Overview) -> Iterator[Block]:
    if overview.kind is None:
        return
    kinds = overview.kinds
    frame = pd.DataFrame({"Kind": [k.name for k in kinds], "Records": [k.count for k in kinds]})
    frame["Share"] = frame["Records"] / overview.records
    note = f"From “{overview.kind.name}”. Kinds with under {SMALLEST_GROUP} records are pooled."
    if (severity := overview.severity) and severity.column.name != overview.kind.name:
        graded = pd.Series([k.graded for k in kinds]).where(lambda n: n >= SMALLEST_GROUP)
        serious = pd.Series([k.serious for k in kinds]).where(graded.notna())
        frame["Serious"], frame["Serious share"] = serious, serious / graded
        note += f" Serious: {severity.words}."
    formats = {"Share": "bar", "Serious": ",.0f", "Serious share": "bar"}
    yield DataTable("Records by kind", frame, formats, note, page_rows=25)


def as_shown(course: Course, counts: Floats) -> Floats:
    """Rates where there are hours. A part period has none, as its hours may be the whole's."""
    if course.exposure is None:
        return counts
    hours = np.where(course.usable, course.counts.exposure, np.nan)
    return counts * course.exposure.per / hours


def periods_frame(course: Course) -> pd.DataFrame:
    calendar = course.calendar
    frame = pd.DataFrame({"Start": pd.DatetimeIndex(calendar.edges[:-1]).date})
    frame["Records"] = calendar.tally().astype(int)
    if course.exposure:
        frame["Records with hours"] = course.counts.events.astype(int)
        frame["Hours"] = np.where(course.counts.exposure > 0, course.counts.exposure, np.nan)
        frame["Rate"] = as_shown(course, course.counts.events)
    if limits := course.limits:
        lines = {"Expected": limits.centre, "Lower limit": limits.low, "Upper limit": limits.high}
        for name, line in lines.items():
            frame[name] = np.where(course.usable, as_shown(course, line), np.nan)
    frame["Complete"] = course.is_complete
    frame["Signal"] = [SIDES[side] or "" for side in course.signals.tolist()]
    return frame


def course_figure(course: Course) -> Figure:
    frame, unit = periods_frame(course), course.calendar.unit
    title, values = f"Records per {unit}", frame["Records"]
    if course.exposure:
        title, values = f"Records per {course.exposure.per:,} hours, by {unit}", frame["Rate"]
    lines = frame.reindex(columns=["Expected", "Lower limit", "Upper limit"]).to_numpy(np.float64).T
    edges = course.calendar.edges
    series = Series(
        edges[:-1], values.to_numpy(np.float64), course.is_complete, course.signals != 0
    )
    note = _band_words(course) if course.limits else ""
    if course.has_wide_limits:
        # Drawn, it would flatten the counts and put a low signal on its edge.
        note, lines = _wide_words(course, series, lines), lines * [[1], [np.nan], [np.nan]]
    note += f"A diamond is a signal. A hollow point is an incomplete {unit}."
    return Figure(title, control_chart(series, *lines), note)


def _wide_words(course: Course, series: Series, lines: Floats) -> str:
    calendar, (_, low, high) = course.calendar, lines
    signals = np.flatnonzero(series.is_signal & ~course.is_shift & course.usable).tolist()
    periods = sorted({*signals[-_LIMITS_NAMED:], int(np.flatnonzero(course.usable)[-1])})
    limits = "; ".join(
        f"{rate_words(low[at])} to {rate_words(high[at])} for {calendar.name(at)}" for at in periods
    )
    return (
        "The dashed line is what was expected. Counts vary so much that only a very large change "
        f"could signal, so the limits are too wide to draw: {limits}. "
    )


def _band_words(course: Course) -> str:
    """Says why the dashed line is not straight."""
    reasons = ["the season"] * course.has_seasonal_limits
    if course.exposure is None and course.calendar.unit != "week":
        reasons.append(f"the number of days in each {course.calendar.unit}")
    allowance = f", which allows for {' and '.join(reasons)}" * bool(reasons)
    return f"The band is ordinary variation about the dashed line{allowance}. "


def _season_words(trend: Trend) -> str:
    if trend.may_be_season:
        return "Cannot be told from the trend"
    return "Taken out of the ratio" if trend.is_seasonal else "Hardly affects the ratio"


def course_blocks(overview: Overview) -> Iterator[Block]:
    if (course := overview.course) is None:
        return
    calendar = course.calendar
    if course.signals.any():
        lines = [line for at, line in signal_lines(course).items() if not course.is_shift[at]]
        if runs := [calendar.name(at) for at in np.flatnonzero(course.is_shift).tolist()]:
            lines.append(f"Part of a step up or down: {', '.join(runs)}.")
        yield Prose(" ".join(lines), "caution")
    elif course.limits:
        yield Prose(f"No {calendar.unit} is outside its limits.")
    trends = {
        "All records": course.trend,
        "All, latest 12 months": course.recent_trend,
        "Serious": course.serious_trend,
        "Serious, latest 12 months": course.recent_serious_trend,
        "Minor": course.minor_trend,
        "All, within sites": course.within_sites,
        "All, apart from steps": course.trend_between_steps,
    }
    rows = [
        (name, *vars(each.ratio).values(), each.dispersion, _season_words(each))
        for name, each in trends.items()
        if each and is_informative(each)
    ]
    if rows:
        headers = ["Records", "Ratio per year", "Low", "High", "Dispersion", "Any seasonal pattern"]
        yield DataTable(
            "Trend",
            pd.DataFrame(rows, columns=headers),
            dict.fromkeys(headers[1:4], ",.3f"),
            f"Quasi-Poisson regression on the complete {calendar.unit}s, per "
            f"{'hour worked' if course.exposure else 'day'}, with 95% intervals. A ratio of 1 is "
            "no change. A dispersion above 1 means that counts vary by more than chance, and the "
            "intervals allow for it and for runs of high or low periods. A firm trend needs a year "
            "of records and a smaller p. A ratio too uncertain to mean anything is left out.",
        )
    note = f"By “{overview.date}”, to {day_name(calendar.last_day)}."
    table = DataTable(
        f"Records by {calendar.unit}", periods_frame(course), {"Hours": ",.0f"}, note, 1200
    )
    yield Details(f"Every {calendar.unit}", [table])
