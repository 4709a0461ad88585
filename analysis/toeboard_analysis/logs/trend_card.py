"""Which way a log is going, in plain sentences."""

from collections.abc import Iterator

import numpy as np

from toeboard_analysis.logs.course import Course, Step
from toeboard_analysis.page import Card
from toeboard_analysis.page.blocks import Tone
from toeboard_analysis.page.text import counted
from toeboard_core.arrays import Floats, Mask
from toeboard_core.listing import shortened
from toeboard_stats.intervals import ALPHA, Z_95
from toeboard_stats.trend import FEWEST_PERIODS, Trend

_LABEL = "Which way"
# An interval whose ends are this many times apart says nothing.
_WIDEST_INTERVAL = 100
_PERIODS_COMPARED = 12
_NO_HOURS = "Without hours, counts also follow the amount of work."
_MAY_BE_REPORTING = "The log cannot show whether that is a change in safety or in reporting."


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def rate_words(rate: float) -> str:
    return f"{rate:,.{0 if rate >= 100 else 1 if rate >= 10 else 2}f}"


def is_informative(trend: Trend) -> bool:
    return trend.ratio.high < _WIDEST_INTERVAL * trend.ratio.low


def ratio_words(trend: Trend) -> str:
    if not is_informative(trend):
        return "too uncertain to give"
    ratio = trend.ratio
    digits = 3 if ratio.high - ratio.low < 0.1 else 2
    value, low, high = (f"{each:,.{digits}f}" for each in (ratio.value, ratio.low, ratio.high))
    return f"{value} (95% interval {low} to {high})"


def trend_card(course: Course | None) -> Card:
    if course is None:
        missing = "No date column was found, so there is no count over time."
        return Card(_LABEL, missing, tone="quiet")
    ending = [*_rate(course), *_part_periods(course)]
    if course.trend is None:
        records = counted(int(course.counts.events[course.usable].sum()), "record")
        lacks = "periods" if course.usable.sum() < FEWEST_PERIODS else "records"
        headline = f"There are too few {lacks} to judge a trend by: {records} in {_span(course)}."
        return Card(_LABEL, headline, ending, "quiet")
    headline, lines, tone = _verdict(course, course.trend)
    return Card(_LABEL, headline, [*lines, *ending], tone)


def _span(course: Course) -> str:
    return counted(int(course.usable.sum()), f"complete {course.calendar.unit}")


def _pace(trend: Trend) -> str:
    ratio = trend.ratio.value
    return f"{ratio:,.1f}-fold a year" if ratio >= 2 else f"by {abs(ratio - 1):.0%} a year"


def _has_slowed(trend: Trend, recent: Trend) -> bool:
    """One year is seldom conclusive, so its doubt is told only if it has lost half the pace."""
    return not recent.confirms(trend) and recent.slope / trend.slope < 1 / 2


def _lately(trend: Trend, recent: Trend | None) -> list[str]:
    """A pace over the whole log does not say that the change goes on."""
    if recent is None or not (recent.p < ALPHA or _has_slowed(trend, recent)):
        return []
    way, opposite = ("rising", "falling") if trend.slope > 0 else ("falling", "rising")
    ratio = f"their ratio per year is {ratio_words(recent)}"
    if recent.p >= ALPHA:
        return [
            f"The latest 12 months alone show no clear change: {ratio}. That is too uncertain to "
            f"say whether it is still {way}, has levelled off or has turned."
        ]
    verdict = f"it still {way}" if recent.confirms(trend) else f"it has turned, and is {opposite}"
    return [f"The latest 12 months show {verdict}: {ratio}."]


def _verdict(course: Course, trend: Trend) -> tuple[str, list[str], Tone]:
    serious, way = course.serious_trend, course.serious_direction
    of_all = f"For all records, the ratio per year is {ratio_words(trend)}, over {_span(course)}."
    of_serious = [f"For serious records it is {ratio_words(serious)}."] if serious else []
    within = [
        f"Within sites, while each was at work, it is {ratio_words(each)}."
        for each in filter(None, [course.within_sites])
    ]
    steps = [line for each in course.steps[::-1] for line in _step_lines(course, each)]
    is_steady = not course.steps or course.direction == course.direction_between_steps
    is_only_serious = way != course.direction and (way == "rising" or not course.direction)
    if serious and way and is_only_serious and (way == "rising" or not steps):
        total = (
            f"The total is {course.direction}."
            if course.direction
            else "The total shows no firm trend."
        )
        lines = [
            f"Their ratio per year is {ratio_words(serious)}.",
            *_lately(serious, course.recent_serious_trend),
            f"{total} {of_all}",
            *steps,
        ]
        tone: Tone = "caution" if way == "rising" else "plain"
        return f"Serious records are {way} {_pace(serious)}.", lines, tone
    if course.steps and not (course.direction and is_steady):
        lines, last = steps[1:], course.steps[-1]
        if (between := course.trend_between_steps) and course.direction_between_steps:
            moving = f"{course.direction_between_steps} {_pace(between)}"
            lines.append(f"Apart from that, the log is {moving}.")
        lines.append(f"One trend blends those levels: its ratio per year is {ratio_words(trend)}.")
        is_worse = last.total.is_lasting and last.total.log_ratio > 0 and not last.is_reporting
        return steps[0], lines, "caution" if is_worse else "plain"
    if not course.direction:
        if trend.ratio.low <= 1 <= trend.ratio.high:
            return "There is no firm trend.", [of_all], "quiet"
        lean = "up" if trend.slope > 0 else "down"
        rival = "the season" if trend.may_be_season else "a passing run"
        lines = [of_all, f"It could still be {rival}."]
        if course.explained_by == "sites":
            lines = [of_all, "It may only follow which sites are at work.", *within]
        if course.only_minor_records_move:
            lines.append("Only minor records moved, which points to a change in reporting.")
        return f"The log leans {lean}, but that is not yet a firm trend.", lines, "plain"
    subject = "The rate is" if course.exposure else "Records are"
    moving = f"{subject} {course.direction} {_pace(trend)}"
    lately = _lately(trend, course.recent_trend)
    if course.explained_by == "sites":
        headline = f"{moving}, but that may only follow which sites are at work."
        return headline, [of_all, *within, *lately, *steps], "plain"
    lines = [of_all, *of_serious]
    if course.explained_by == "reporting":
        headline = f"{moving}, but only minor records are: it looks like a change in reporting."
        return headline, lines + lately + steps, "plain"
    if not (serious and serious.confirms(trend)):
        lines.append(_MAY_BE_REPORTING)
    if not course.exposure:
        lines.append(_NO_HOURS)
    recent = course.recent_trend
    is_rising = trend.slope > 0 or bool(recent and recent.p < ALPHA and recent.slope > 0)
    if recent and _has_slowed(trend, recent):
        doubt = "that has turned" if recent.p < ALPHA else "it is unclear whether that goes on"
        moving += f" overall, but {doubt}"
    return f"{moving}.", lines + lately + steps, "caution" if is_rising else "plain"


def _level(course: Course, events: Floats, periods: Mask) -> str:
    if course.exposure:
        hours = course.counts.exposure[periods].sum()
        return rate_words(events[periods].sum() * course.exposure.per / hours)
    mean = events[periods].mean()
    return f"{mean:,.{int(mean < 10)}f}"


def _step_lines(course: Course, step: Step) -> Iterator[str]:
    calendar, shift = course.calendar, step.total
    during = shift.periods & course.usable
    others = course.usable & ~shift.periods
    earlier = np.flatnonzero(others[: shift.start])[-_PERIODS_COMPARED:]
    usual = np.isin(np.arange(len(calendar)), earlier) if len(earlier) else others

    def levels(events: Floats) -> str:
        return f"from {_level(course, events, usual)} to {_level(course, events, during)}"

    unit = f"per {course.exposure.per:,} hours" if course.exposure else f"a {calendar.unit}"
    moved = (
        f"{'The rate' if course.exposure else 'Records'} stepped "
        f"{'up' if shift.log_ratio > 0 else 'down'} {levels(course.counts.events)} {unit}"
    )
    first, last = (calendar.name(at) for at in np.flatnonzero(during)[[0, -1]].tolist())
    if shift.is_lasting:
        yield f"{moved} in {first}, and stayed there."
    else:
        yield f"{moved} during {first} to {last}, then went back."
    if course.serious is not None and step.is_reporting:
        yield (
            f"Serious records did not follow, going {levels(course.serious)}. So it looks like a "
            "change in reporting, or in what the log covers."
        )
        return
    if course.serious is not None and step.serious:
        yield f"Serious records went {levels(course.serious)}."
    if not (step.serious and step.serious.z * np.sign(shift.log_ratio) > Z_95):
        yield _MAY_BE_REPORTING
    elif not course.exposure:
        yield _NO_HOURS


def _rate(course: Course) -> Iterator[str]:
    if course.exposure and course.usable.any():
        events, usable = course.counts.events, course.usable
        rate = _level(course, events, usable)
        line = f"Overall there are {rate} records per {course.exposure.per:,} hours"
        if course.serious is not None:
            line += f", {_level(course, course.serious, usable)} of them serious"
        last = int(np.flatnonzero(usable)[-1])
        latest = _level(course, events, np.arange(len(usable)) == last)
        yield f"{line}; {course.calendar.name(last)} had {latest}."


def signal_lines(course: Course) -> dict[int, str]:
    """By period."""
    lines = {}
    for period in np.flatnonzero(course.signals).tolist():
        side = "above" if course.signals[period] > 0 else "below"
        name, count = sentence(course.calendar.name(period)), int(course.counts.events[period])
        how = (
            f"in a run {side} the earlier level" if course.is_shift[period] else f"{side} its limit"
        )
        line = f"{name} is {how}: {counted(count, 'record')}"
        if course.limits:
            line += f" where about {course.limits.centre[period]:,.0f} were expected"
        reporting = " Only minor records rose, which points to reporting."
        lines[period] = f"{line}.{reporting * course.is_minor_only(period)}"
    return lines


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
