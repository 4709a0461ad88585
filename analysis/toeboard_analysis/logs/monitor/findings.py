"""The board page's findings, in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from toeboard_analysis.logs.drift import drift_of
from toeboard_analysis.logs.factors import spoken
from toeboard_analysis.logs.monitor.backlog import OLD_DAYS, Backlog
from toeboard_analysis.logs.monitor.news import news_card, unread_card
from toeboard_analysis.logs.monitor.review import Review
from toeboard_analysis.logs.monitor.where import where_card
from toeboard_analysis.logs.overview_page import kinds_card
from toeboard_analysis.logs.spellings import Respelling, in_pairs
from toeboard_analysis.logs.trend_card import signal_lines, trend_card
from toeboard_analysis.page import Card
from toeboard_analysis.page.text import counted, percent
from toeboard_analysis.suppression import NOT_GIVEN, POOL, SMALLEST_GROUP
from toeboard_core.listing import shortened
from toeboard_validation.pseudonyms import NAME_HIDDEN


def findings(review: Review) -> list[Card]:
    """Six at most. Those that call for action come first."""
    trend, course = trend_card(review.now.course), review.now.course
    latest = course.latest or 0
    lines = signal_lines(course)
    if past := [lines[at] for at in lines if at < latest and not course.is_shift[at]]:
        more = f" {counted(len(past) - 1, 'other')} signalled before." * (len(past) > 1)
        trend = replace(trend, lines=[*trend.lines, past[-1] + more])
    cards = [
        news_card(review),
        unread_card(review),
        trend,
        where_card(review),
        _open(review),
        kinds_card(review.overview),
    ]
    return sorted(
        filter(None, cards), key=lambda card: (card.tone != "caution", card.tone == "quiet")
    )


def cautions(review: Review, respellings: Sequence[Respelling]) -> list[str]:
    lines = list(review.log.cautions)
    if pairs := [each for each in respellings if each.is_listed]:
        lines.append(f"Counted apart, but perhaps one thing spelt two ways: {in_pairs(pairs)}.")
    dataset = review.log.columns.dataset
    if dataset.report.draft:
        joined = [
            f"“{term}” and “{others[0]}”"
            for column in dataset.codebook.columns.values()
            if column.type == "nominal" and column.holds_answers
            for term, others in column.aliases.items()
        ]
        lines += [f"Already counted as one: {shortened(joined, 4, '; ')}."] * bool(joined)
    return [*_drift(review), *_numbered(review), *lines]


def _numbered(review: Review) -> Iterator[str]:
    log, flow = review.log, review.log.workflow
    entries = log.columns.dataset.codebook.columns
    shown = [log.kind, *log.groups, log.hours and log.hours.sites, flow and flow.owner]
    for name, column in {each.name: each for each in shown if each}.items():
        entry = entries.get(name)
        is_private = bool(entry and entry.private)
        if is_private or any(NAME_HIDDEN in label for label in column.labels):
            keys = ["trusted = true", *["private = false"] * is_private]
            if entry is None or entry.role in ("ignore", "id"):
                keys += ['role = "feature"', 'type = "nominal"', "levels = [its values]"]
            yield (
                f"The values of “{name}” are numbered, because they may be people's names. If "
                f"they are not, give that column {', '.join(keys)} in the codebook."
            )


def _drift(review: Review) -> Iterator[str]:
    severity, days = review.log.severity, review.log.calendar.days
    if severity and (drift := drift_of(severity.clause, severity.flags, days)):
        yield drift.caution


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
    lines = [
        *_oldest(review, backlog),
        *_gravest(review, backlog),
        *_overdue(review, backlog),
        *_closing(review, backlog),
    ]
    if unknown := int(np.isnan(backlog.workflow.is_open).sum()):
        lines.append(f"Not counted, as the status says neither open nor closed: {unknown:,}.")
    return Card("Left open", headline, lines, "caution" if total.open_over_30_days else "plain")


def _oldest(review: Review, backlog: Backlog) -> Iterator[str]:
    """Where the old serious items are or, failing that, who holds most of the old ones."""
    log, owner = review.log, backlog.workflow.owner
    if log.severity and (count := int((grave := backlog.is_old & (log.severity.flags == 1)).sum())):
        where = f"where {log.severity.clause}"
        for column in [*log.groups, *filter(None, [owner])]:
            sizes = column.where(grave).counts
            if sizes.max(initial=0) >= max(SMALLEST_GROUP, count / 2):
                some = (
                    f"All {count:,}"
                    if sizes.max() == count
                    else f"{sizes.max():,} of the {count:,}"
                )
                name = spoken(column.name, column.labels[sizes.argmax()])
                yield f"{some} old ones {where} are with “{name}”."
                return
        yield f"Old ones {where}: {count:,}."
    if holder := owner or next(iter(log.groups), None):
        named = [each for each in backlog.by(holder) if each.name not in (POOL, NOT_GIVEN)]
        if named and named[0].open_over_30_days >= SMALLEST_GROUP:
            yield f"“{named[0].name}” has the most of the old ones: {named[0].open_over_30_days:,}."


def _gravest(review: Review, backlog: Backlog) -> Iterator[str]:
    if (severity := review.log.severity) is None:
        return
    records = severity.gravest_records
    if records.sum() < severity.count and (still_open := (records & backlog.is_open).sum()):
        are = "is" if still_open == 1 else "are"
        yield f"Of the {records.sum():,} {severity.gravest_words}, {still_open:,} {are} still open."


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
        line += f" so the {count:,} of them that are open can never be overdue."
    yield line


def _closing(review: Review, backlog: Backlog) -> Iterator[str]:
    if backlog.workflow.closed is None:
        yield "With no closing date, the time to close is not known."
    elif curve := backlog.survival:
        half = (
            "Under half have closed so far"
            if curve.median is None
            else f"Half close within {counted(int(curve.median), 'day')}"
        )
        yield f"{half}. Recent items are open because they are recent, and do not count as slow."
        if review.log.kind and (slow := backlog.slow_kind(review.log.kind)):
            yield f"But for “{slow[0]}”, half take {slow[1]:,.0f} days or more."
