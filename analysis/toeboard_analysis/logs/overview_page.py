"""A log's overview as two findings and two sections."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from toeboard_analysis.logs.course import SIDES, Course
from toeboard_analysis.logs.overview import Kind, Overview
from toeboard_analysis.logs.periods import day_name
from toeboard_analysis.page import Block, Card, DataTable, Details, Figure, Prose, Section
from toeboard_analysis.page.blocks import Tone
from toeboard_analysis.page.control_charts import Series, control_chart
from toeboard_analysis.page.text import counted, percent
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats
from toeboard_core.listing import shortened
from toeboard_stats.contingency import chi_square
from toeboard_stats.intervals import wilson_interval
from toeboard_stats.trend import Trend

NO_SEVERITY = "No severity column was found, so serious records cannot be told from minor ones."
_KINDS_NAMED, _LETTERS_FOR_KINDS = 6, 165
_FEWEST_TO_CONTRAST, _CONTRAST_P = 20, 0.001


def overview_cards(overview: Overview) -> list[Card]:
    return [*filter(None, [kinds_card(overview)]), trend_card(overview)]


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
        return Card("What happens", lines[0], lines[1:]) if overview.severity else None
    others = [f"“{each.name}” {each.count:,}" for each in kinds if each is not top]
    fitting = int((np.cumsum([len(each) for each in others]) <= _LETTERS_FOR_KINDS).sum())
    rest = [f"Then {shortened(others, max(min(fitting, _KINDS_NAMED), 1))}."] if others else []
    rank = "commonest kind" if top is kinds[0] else "commonest named kind"
    headline = f"“{top.name}” is the {rank}: {top.count:,} of {overview.records:,} records."
    return Card("What happens", headline, [*rest, *lines])


def _severity_lines(overview: Overview) -> Iterator[str]:
    severity, deaths = overview.severity, overview.deaths
    if severity is None:
        yield NO_SEVERITY
    elif severity.total:
        among = "records" if severity.total == overview.records else "graded records"
        yield (
            f"{severity.count:,} of {severity.total:,} {among} "
            f"({percent(severity.count / severity.total)}) count as serious: {severity.words}."
        )
        if overview.kind and overview.kind.name != severity.column.name:
            yield from _contrast(overview.kinds)
    if deaths:
        line = f"{counted(deaths.records, 'record')} had a death (“{deaths.column}”)."
        if severity and deaths.not_serious > deaths.records / 2:
            line += (
                f" {deaths.not_serious:,} of those are not serious by “{severity.column.name}”: "
                "the log does not count the dead as injured, so that share leaves them out."
            )
        yield line


def _contrast(kinds: list[Kind]) -> Iterator[str]:
    large = [each for each in kinds if each.is_telling and each.graded >= _FEWEST_TO_CONTRAST]
    table = np.array([(each.serious, each.graded - each.serious) for each in large])
    if len(large) > 1 and chi_square(table).p < _CONTRAST_P:
        shares = table[:, 0] / table.sum(axis=1)
        most, least = (
            large[int(wilson_interval(table[:, 0], table.sum(axis=1))[0].argmax())],
            large[int(shares.argmin())],
        )
        yield (
            f"That is {most.serious:,} of {most.graded:,} for “{most.name}”, but "
            f"{least.serious:,} of {least.graded:,} for “{least.name}”."
        )


def ratio_words(trend: Trend) -> str:
    ratio = trend.ratio
    digits = 3 if ratio.high - ratio.low < 0.1 else 2
    value, low, high = (f"{each:,.{digits}f}" for each in (ratio.value, ratio.low, ratio.high))
    return f"{value} (95% interval {low} to {high})"


def _pace(trend: Trend, years: float) -> str:
    """Under a year of a steep trend says nothing of a whole year."""
    ratio, each = (
        (trend.ratio.value, "a year") if years > 0.95 else (np.exp(trend.slope / 12), "a month")
    )
    return f"{ratio:,.1f}-fold {each}" if ratio >= 2 else f"by {abs(ratio - 1):.0%} {each}"


def trend_card(overview: Overview) -> Card:
    course = overview.course
    if course is None:
        missing = "No date column was found, so there is no count over time."
        return Card("Which way", missing, tone="quiet")
    trend, unit = course.trend, course.calendar.unit
    periods = counted(int(course.usable.sum()), f"complete {unit}")
    if trend is None:
        headline = f"There is too little to judge a trend by: {periods}."
        return Card("Which way", headline, list(_part_periods(course)), "quiet")
    headline, lines, tone = _verdict(course, trend)
    lines = [
        f"Ratio per year {ratio_words(trend)}, over {periods}.",
        *lines,
        *_part_periods(course),
    ]
    return Card("Which way", headline, lines, tone)


def _verdict(course: Course, trend: Trend) -> tuple[str, list[str], Tone]:
    subject = "The rate is" if course.exposure else "Records are"
    years, serious = course.counts.take(course.usable).span, course.serious_trend
    of_serious = [f"For serious records it is {ratio_words(serious)}."] if serious else []
    if not course.direction:
        if serious and course.serious_direction:
            way = course.serious_direction
            headline = (
                f"Serious records are {way} {_pace(serious, years)}; the total shows no firm trend."
            )
            return headline, of_serious, "caution" if way == "rising" else "plain"
        if trend.ratio.low <= 1 <= trend.ratio.high:
            return "There is no firm trend.", [], "plain"
        lean = "up" if trend.slope > 0 else "down"
        rivals = ["the season", "a passing run", *["which sites are at work"] * course.sites_differ]
        lines = [f"It could still be {', '.join(rivals[:-1])} or {rivals[-1]}."]
        return f"The log leans {lean}, but that is not yet a firm trend.", lines, "plain"
    moving = f"{subject} {course.direction} {_pace(trend, years)}"
    if course.explained_by == "sites":
        within = course.within_sites
        lines = (
            [f"Within sites, while each was at work, it is {ratio_words(within)}."]
            if within
            else []
        )
        return f"{moving}, but that may only follow which sites are at work.", lines, "plain"
    if course.explained_by == "reporting":
        headline = f"{moving}, but only minor records are: it looks like a change in reporting."
        is_worse = course.serious_direction == "rising"
        return headline, of_serious, "caution" if is_worse else "plain"
    lines = of_serious
    if not (serious and serious.z * np.sign(trend.slope) > 2):
        lines = [*lines, "The log cannot show whether that is a change in safety or in reporting."]
    if not course.exposure:
        lines = [*lines, "Without hours, counts also follow the amount of work."]
    return f"{moving}.", lines, "caution" if course.direction == "rising" else "plain"


def _part_periods(course: Course) -> Iterator[str]:
    calendar = course.calendar
    if gaps := [calendar.name(period) for period in np.flatnonzero(calendar.gaps).tolist()]:
        yield f"Left out, as they have no records at all and may be missing: {shortened(gaps, 3)}."
    if course.late:
        yield (
            f"There are so few records for {' and '.join(map(calendar.name, course.late))} that "
            "some may not be entered yet. They are left out, and are not read as a fall."
        )
    if not calendar.is_whole[-1]:
        last = sentence(calendar.name(len(calendar) - 1))
        yield f"{last} is a part {calendar.unit}, and is left out."


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def kind_blocks(overview: Overview) -> Iterator[Block]:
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
    note = "The band is ordinary variation about the dashed line. " * bool(course.limits)
    note += f"A diamond is a signal. A hollow point is an incomplete {unit}."
    return Figure(title, control_chart(series, *lines), note)


def signal_lines(course: Course) -> dict[int, str]:
    """By period."""
    lines = {}
    for period in np.flatnonzero(course.signals).tolist():
        assert course.limits is not None
        side = "above" if course.signals[period] > 0 else "below"
        how = f"in a run {side} the centre" if course.is_shift[period] else f"{side} its limit"
        lines[period] = (
            f"{sentence(course.calendar.name(period))} is {how}: "
            f"{counted(int(course.counts.events[period]), 'record')} where about "
            f"{course.limits.centre[period]:,.0f} were expected."
        ) + course.is_minor_only(period) * " Only minor records rose, which points to reporting."
    return lines


def course_blocks(overview: Overview) -> Iterator[Block]:
    if (course := overview.course) is None:
        return
    calendar = course.calendar
    if lines := signal_lines(course):
        yield Prose(" ".join(lines.values()), "caution")
    elif course.limits:
        yield Prose(f"No {calendar.unit} is outside its limits.")
    trends = {
        "All records": course.trend,
        "Serious": course.serious_trend,
        "Minor": course.minor_trend,
        "All, within sites": course.within_sites,
    }
    rows = [
        (name, *vars(each.ratio).values(), each.dispersion, each.is_seasonal)
        for name, each in trends.items()
        if each
    ]
    if rows:
        headers = ["Records", "Ratio per year", "Low", "High", "Dispersion", "Season allowed for"]
        yield DataTable(
            "Trend",
            pd.DataFrame(rows, columns=headers),
            dict.fromkeys(headers[1:4], ",.3f"),
            f"Quasi-Poisson regression on the complete {calendar.unit}s, per "
            f"{'hour worked' if course.exposure else 'day'}, with 95% intervals. A ratio of 1 is "
            "no change. A dispersion above 1 means that counts vary by more than chance, and the "
            "limits allow for it. A trend is called firm only if it passes a stricter test, which "
            "allows for a season and for runs.",
        )
    note = f"By “{overview.date}”, to {day_name(calendar.last_day)}."
    table = DataTable(
        f"Records by {calendar.unit}", periods_frame(course), {"Hours": ",.0f"}, note, 1200
    )
    yield Details(f"Every {calendar.unit}", [table])
