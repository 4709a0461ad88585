"""The board page's findings, in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from toeboard_analysis.logs.factors import spoken
from toeboard_analysis.logs.monitor.backlog import OLD_DAYS, Backlog
from toeboard_analysis.logs.monitor.groups import Comparison, Group
from toeboard_analysis.logs.monitor.review import SERIOUS, Review
from toeboard_analysis.logs.overview_page import kinds_card, sentence, signal_lines, trend_card
from toeboard_analysis.logs.periods import drifts, periods_of
from toeboard_analysis.logs.spellings import Respelling
from toeboard_analysis.page import Card
from toeboard_analysis.page.text import counted, percent
from toeboard_analysis.suppression import NOT_GIVEN, POOL, SMALLEST_GROUP
from toeboard_core.codebook.column import NO_YES
from toeboard_core.listing import shortened
from toeboard_stats.factor import MISSING, Factor, cross

_NAMED = 3


def findings(review: Review) -> list[Card]:
    """Five at most. Those that call for action come first."""
    trend, course = trend_card(review.overview), review.now.course
    latest = course.latest or 0
    if past := [line for period, line in signal_lines(course).items() if period < latest]:
        more = f" {counted(len(past) - 1, 'other')} signalled before." * (len(past) > 1)
        trend = replace(trend, lines=[*trend.lines, past[-1] + more])
    cards = [trend, kinds_card(review.overview), _where(review), _open(review), _new(review)]
    return sorted(
        filter(None, cards), key=lambda card: (card.tone != "caution", card.tone == "quiet")
    )


def cautions(review: Review, respellings: Sequence[Respelling]) -> list[str]:
    lines = list(review.log.cautions)
    if pairs := [each for each in respellings if each.is_listed]:
        spelt = shortened([f"“{each.standard}” and “{each.spelling}”" for each in pairs], 4, "; ")
        lines.append(f"Counted apart, but perhaps one thing spelt two ways: {spelt}.")
    dataset = review.log.columns.dataset
    if dataset.report.draft:
        joined = [
            f"“{term}” and “{others[0]}”"
            for column in dataset.codebook.columns.values()
            if column.type == "nominal" and column.holds_answers
            for term, others in column.aliases.items()
        ]
        lines += [f"Counted as one: {shortened(joined, 4, '; ')}."] * bool(joined)
    return [*_drift(review), *lines]


def _drift(review: Review) -> Iterator[str]:
    severity, periods = review.log.severity, periods_of(review.log.calendar.days)
    if severity and periods:
        codes = np.nan_to_num(severity.flags, nan=MISSING).astype(np.intp)
        if drifts(flags := Factor("", NO_YES, NO_YES, codes), periods):
            counts = cross(periods, flags)[1:, 1:]
            shares = [
                f"{percent(row[1] / row.sum())} {label}"
                for label, row in zip(periods.labels, counts, strict=True)
                if row.sum() >= SMALLEST_GROUP
            ]
            yield (
                f"The serious share changes sharply: {', '.join(shares)}. Check whether what gets "
                "recorded has changed."
            )


class Novelty(NamedTuple):
    words: str
    is_worse: bool


def news(review: Review) -> Iterator[Novelty]:
    """What the latest complete period, and anything after it, has added."""
    course, before = review.now.course, review.before
    for period, line in signal_lines(course).items():
        if period >= (course.latest or 0):
            yield Novelty(line, course.signals[period] > 0)
    for surge in review.surges:
        usual = f"about {surge.expected:,.0f} were" if surge.expected >= 1.5 else "hardly any were"
        yield Novelty(f"{surge.name} rose to {surge.count:,}, where {usual} expected.", True)
    if before is None:
        return
    if (way := course.direction) and way != before.course.direction and not course.explained_by:
        yield Novelty(f"The {way} trend has become firm.", way == "rising")
    known = {(c.column, g.name, g.outlier) for c in before.comparisons for g in c.outliers}
    for comparison in review.now.comparisons:
        for group in comparison.outliers:
            if (comparison.column, group.name, group.outlier) not in known:
                words = (
                    f"“{group.name}” now stands out as {group.outlier} in {_measure(comparison)}."
                )
                yield Novelty(words, group.outlier == "high")


def _new(review: Review) -> Card:
    course, novelties = review.now.course, sorted(news(review), key=lambda each: not each.is_worse)
    calendar, latest = course.calendar, course.latest
    if latest is None:
        return Card("What is new", f"The log has no complete {calendar.unit} yet.", tone="quiet")
    name = calendar.name(latest)
    if novelties:
        first, *rest = (each.words for each in novelties)
        lines = [shortened(rest, _NAMED, " ")] if rest else []
        lines += [f"That is new since {calendar.name(latest - 1)}."] if latest else []
        return Card("What is new", first, lines, "caution" if novelties[0].is_worse else "plain")
    if course.limits is None or not course.usable[latest]:
        lacks = "too few records or periods for limits" if course.usable[latest] else "no hours"
        headline = f"{sentence(name)} cannot be judged, as there are {lacks}."
        return Card("What is new", headline, tone="quiet")
    count = int(course.counts.events[latest])
    line = (
        f"Its {counted(count, 'record')}{' with hours' * bool(calendar.tally()[latest] > count)} "
        f"were within the limits; about {course.limits.centre[latest]:,.0f} were expected."
    )
    return Card("What is new", f"Nothing is new in {name}.", [line], "quiet")


def _measure(comparison: Comparison) -> str:
    share = comparison.counted
    return f"the share that is {share}" if share else "records for the hours worked"


def _figures(comparison: Comparison, group: Group) -> str:
    if comparison.counted:
        return f"{percent((group.observed or 0) / group.size)} of {group.size:,.0f} records"
    count = f"under {SMALLEST_GROUP}" if group.observed is None else f"{group.observed:,}"
    return f"{count} records against {group.expected:,.0f} expected"


def _where(review: Review) -> Card | None:
    if not review.now.comparisons:
        return None
    lead, *others = sorted(
        review.now.comparisons,
        key=lambda each: (not any(g.outlier == "high" for g in each.groups), -len(each.extremes)),
    )
    by, measure, outliers = f"“{lead.column}”", _measure(lead), lead.outliers
    ending = [
        f"By “{each.column}”{f', for {_measure(each)}' * (each.counted != lead.counted)}: "
        + "; ".join(f"“{g.name}”, {_figures(each, g)}" for g in each.extremes)
        + "."
        for each in others
        if each.extremes
    ] + [_caveat(lead)]
    if not lead.extremes:
        if lead.counted not in (None, SERIOUS):
            headline = f"With no hours and no severity, risk cannot be compared by {by}."
            return Card("Where", headline, [f"None stands out in {measure}."], "quiet")
        return Card("Where", f"No {by} stands out in {measure}.", ending, "quiet")
    if not outliers:
        lines = [
            *_listed(lead, lead.extremes),
            "None is far enough from the rest to be an outlier.",
        ]
        return Card("Where", f"By {by}, {measure} differs by more than chance.", [*lines, *ending])
    first = outliers[0] if outliers[0].outlier == "high" else outliers[-1]
    rest = [g for g in lead.groups if g is not first and (g.outlier or g in lead.extremes)]
    lines = [f"By {by}, it has {_figures(lead, first)}.", *_listed(lead, rest)]
    if not lead.counted and outliers[-1].outlier == "low":
        lines.append("A low count may be under-reporting.")
    headline = f"“{first.name}” stands out as {first.outlier} in {measure}."
    return Card(
        "Where", headline, [*lines, *ending], "caution" if first.outlier == "high" else "plain"
    )


def _listed(comparison: Comparison, groups: Sequence[Group]) -> Iterator[str]:
    for side, ordered in (("high", groups), ("low", groups[::-1])):
        named = [
            f"“{g.name}”, {_figures(comparison, g)}" for g in ordered if g.beyond_chance == side
        ]
        if named:
            yield f"{side.capitalize()}: {shortened(named, _NAMED, '; ')}."


def _caveat(comparison: Comparison) -> str:
    if comparison.counted:
        usual = percent(comparison.expected.sum() / comparison.sizes.sum())
        return (
            f"Overall it is {usual}. Without hours, this cannot show where work is more dangerous."
        )
    mix = f", and for the mix of {' and '.join(comparison.mix)}" * bool(comparison.mix)
    return f"Expected counts allow for hours and months{mix}."


def _open(review: Review) -> Card | None:
    if (backlog := review.backlog) is None:
        return None
    total = backlog.total
    headline = "Nothing is left open."
    if total.open:
        are = "is" if total.open == 1 else "are"
        headline = (
            f"{counted(total.open, 'item')} {are} open, {total.open_over_30_days:,} of them for "
            f"over {OLD_DAYS} days."
        )
    lines = [*_oldest(review, backlog), *_overdue(review, backlog), *_closing(backlog)]
    if unknown := int(np.isnan(backlog.workflow.is_open).sum()):
        lines.append(f"Not counted, as the status says neither open nor closed: {unknown:,}.")
    return Card("Left open", headline, lines, "caution" if total.open_over_30_days else "plain")


def _oldest(review: Review, backlog: Backlog) -> Iterator[str]:
    """Where the old serious items are or, failing that, who holds most of the old ones."""
    log, owner = review.log, backlog.workflow.owner
    if log.severity and (count := int((grave := backlog.is_old & (log.severity.flags == 1)).sum())):
        for column in [*log.groups, *filter(None, [owner])]:
            sizes = column.where(grave).counts
            if sizes.max(initial=0) >= max(SMALLEST_GROUP, count / 2):
                some = (
                    f"All {count:,}"
                    if sizes.max() == count
                    else f"{sizes.max():,} of the {count:,}"
                )
                name = spoken(column.name, column.labels[sizes.argmax()])
                yield f"{some} serious ones among those are with “{name}”."
                return
        yield f"Serious ones among those: {count:,}."
    if holder := owner or next(iter(log.groups), None):
        named = [each for each in backlog.by(holder) if each.name not in (POOL, NOT_GIVEN)]
        if named and named[0].open_over_30_days >= SMALLEST_GROUP:
            yield f"“{named[0].name}” has the most of the old ones: {named[0].open_over_30_days:,}."


def _overdue(review: Review, backlog: Backlog) -> Iterator[str]:
    total = backlog.total
    if not total.with_due_date:
        yield from ["No open item has a due date, so none can be called overdue."] * bool(
            total.open
        )
        return
    line = (
        f"{total.overdue:,} of the {total.with_due_date:,} with a due date are overdue "
        f"({percent(total.overdue / total.with_due_date)})."
    )
    status = backlog.workflow.status
    classes = [
        column
        for name, column in review.log.columns.categories.items()
        if len(column.levels) > 2
        and not (status and name == status.name)
        and not review.log.columns.says(name, "logs.status", "headers.person")
    ]
    if never := backlog.never_due(classes):
        column, label, count = never
        line += f" No item whose {column} is “{label}” has one,"
        line += f" so those {count:,} can never be overdue."
    yield line


def _closing(backlog: Backlog) -> Iterator[str]:
    if backlog.workflow.closed is None:
        yield "With no closing date, the time to close is not known."
    elif curve := backlog.survival:
        half = (
            "Under half have closed so far"
            if curve.median is None
            else f"Half close within {counted(int(curve.median), 'day')}"
        )
        yield f"{half}. Recent items are open because they are recent, and do not count as slow."
