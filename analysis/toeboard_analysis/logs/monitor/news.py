"""The finding about what is new."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from toeboard_analysis.logs.factors import shown_count
from toeboard_analysis.logs.monitor.changes import Change
from toeboard_analysis.logs.monitor.gravest import gravest
from toeboard_analysis.logs.monitor.review import Review
from toeboard_analysis.logs.monitor.where import measure
from toeboard_analysis.logs.periods import day_name
from toeboard_analysis.logs.trend_card import sentence, signal_lines
from toeboard_analysis.page import Card
from toeboard_analysis.page.text import counted
from toeboard_core.listing import shortened

_NAMED = 4
_MOST_JUDGED = 50


class Novelty(NamedTuple):
    words: str
    is_worse: bool
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.words} {self.detail}".strip()


def news(review: Review) -> Iterator[Novelty]:
    """What the latest complete period, and anything after it, has added."""
    course, before = review.now.course, review.before
    calendar = course.calendar
    yield from (Novelty(each.words, True, each.detail) for each in gravest(review) if each.is_news)
    yield from _first_seen(review)
    for period, line in signal_lines(course).items():
        if period >= (course.latest or 0) and (course.usable[period] or not review.early_surge):
            yield Novelty(line, course.signals[period] > 0)
    if early := review.early_surge:
        yield Novelty(
            f"{sentence(early.name)} already has {early.count:,} records by "
            f"{day_name(calendar.last_day)}, where {_about(early.expected)} expected by then.",
            True,
        )
    yield from (_changed(review, each) for each in review.changes)
    for surge in review.surges:
        words = f"{surge.name} rose to {surge.count:,} in {calendar.name(course.latest or 0)}"
        yield Novelty(f"{words}, where {_about(surge.expected)} expected.", True)
    if before is None:
        return
    way = course.direction
    if way and way != before.course.direction and not (course.explained_by or course.steps):
        yield Novelty(f"The {way} trend has become firm.", way == "rising")
    known = {(c.column, g.name, g.outlier) for c in before.comparisons for g in c.outliers}
    for comparison in review.now.comparisons:
        for group in comparison.outliers:
            if (comparison.column, group.name, group.outlier) not in known:
                what = measure(review, comparison)
                words = f"“{group.name}” now stands out as {group.outlier} in {what}."
                yield Novelty(words, group.outlier == "high")


def _about(expected: float) -> str:
    return f"about {expected:,.0f} were" if expected >= 1.5 else "hardly any were"


def _unread(review: Review, is_recent: bool) -> Iterator[Novelty]:
    """A record with no date may be a recent one."""
    course, as_of = review.now.course, review.choices.as_of
    start = course.calendar.edges[course.latest or 0]
    when = f"{'from' if is_recent else 'before'} {course.calendar.name(course.latest or 0)}"
    for each in review.log.unread:
        is_meant = (each.days < start) != is_recent
        rows = np.flatnonzero(is_meant & ~(each.days > as_of) if as_of else is_meant)
        if not len(rows):
            continue
        dated = "" if np.isnat(each.days[rows]).any() else f" {when}{' on' * is_recent}"
        said = list(dict.fromkeys(harm for row in rows.tolist() for harm in each.harms[row]))
        harms = f": {shortened(said, _NAMED, '; ')}" if said else ""
        if each.column is None:
            words = f"{counted(len(rows), 'row')}{dated} could not be read{harms}."
            yield Novelty(words, True, "Until that is mended, counts are too low.")
        else:
            which = "" if said else f" to “{each.column}”"
            were = "was" if len(rows) == 1 else "were"
            words = f"{counted(len(rows), 'answer')}{which}{dated} {were} not read"
            detail = "Each record is counted, but without that answer."
            yield Novelty(f"{words}{harms}.", bool(said), detail)


def unread_card(review: Review) -> Card | None:
    """What could not be read, the latest first."""
    found = [*_unread(review, is_recent=True), *_unread(review, is_recent=False)]
    if not found:
        return None
    first, *rest = sorted(found, key=lambda each: not each.is_worse)
    lines = [*(each.words for each in rest), *dict.fromkeys(each.detail for each in found)]
    return Card("Not read", first.words, lines, "caution" if first.is_worse else "plain")


def _first_seen(review: Review) -> Iterator[Novelty]:
    """A kind, site or firm that is new to a settled list: one with no answer given only once."""
    log, course = review.log, review.now.course
    if log.columns.pool is None or not course.latest:
        return
    is_earlier = ~(log.days >= course.calendar.edges[course.latest])
    for name in dict.fromkeys(each.name for each in (log.kind, *log.groups) if each):
        column = log.columns.written(name)
        earlier = column.where(is_earlier).counts
        if (earlier == 1).any() or not earlier.any():
            continue
        known = [column.levels[at] for at in np.flatnonzero(earlier)]
        unseen = (column.levels[at] for at in np.flatnonzero(earlier == 0)[:_MOST_JUDGED])
        new = [f"“{one}”" for one in unseen if log.columns.may_name(name, one, known)]
        if new:
            yield Novelty(f"Seen for the first time in “{name}”: {shortened(new, _NAMED)}.", False)


def _changed(review: Review, change: Change) -> Novelty:
    course = review.now.course
    when = "in" if change.since == course.latest else "since"
    when += f" {course.calendar.name(change.since)}"
    subject = f"“{change.site}” has" if change.site else "Serious records have"
    verb = "risen" if change.is_rise else "fallen" if change.count else "gone silent"
    words = (
        f"{subject} {verb}: {shown_count(change.count)} records {when}, where "
        f"{_about(change.expected)} expected at the earlier rate."
    )
    if not change.is_rise:
        return Novelty(words, True, "Check that it is still reporting.")
    may_be_work = bool(change.site and not course.exposure)
    return Novelty(words, True, "Without hours, that may be more work." * may_be_work)


def news_card(review: Review) -> Card:
    """Deaths are told even where their number is no news."""
    card = _news_card(review)
    routine = [f"{each.words} {each.detail}" for each in gravest(review) if not each.is_news]
    return replace(card, lines=[*card.lines, *routine])


def _news_card(review: Review) -> Card:
    course, novelties = review.now.course, sorted(news(review), key=lambda each: not each.is_worse)
    calendar, latest = course.calendar, course.latest
    if novelties:
        first, *rest = novelties
        lines = list(filter(None, [first.detail, shortened(list(map(str, rest)), _NAMED, " ")]))
        return Card("What is new", first.words, lines, "caution" if first.is_worse else "plain")
    if latest is None:
        return Card("What is new", f"The log has no complete {calendar.unit} yet.", tone="quiet")
    name = calendar.name(latest)
    if course.limits is None or not course.usable[latest]:
        lacks = "too few records or periods for limits" if course.usable[latest] else "no hours"
        headline = f"{sentence(name)} cannot be judged, as there are {lacks}."
        return Card("What is new", headline, tone="quiet")
    count, usual = int(course.counts.events[latest]), course.limits.centre[latest]
    lines = [
        f"Its {counted(count, 'record')}{' with hours' * bool(calendar.tally()[latest] > count)} "
        f"were within the limits; about {usual:,.0f} were expected."
    ]
    if course.serious is not None:
        lines.append(f"Serious ones among them: {course.serious[latest]:,.0f}.")
    headline = f"Nothing is new in {name}."
    if any(_unread(review, is_recent=True)):
        return Card("What is new", f"{sentence(name)} cannot be judged until all of it is read.")
    if course.possible_rise is not None and not course.direction:
        since = calendar.name(course.possible_rise)
        return Card(
            "What is new", f"Records may have stepped up in {since}; that is not yet firm.", lines
        )
    if course.has_wide_limits:
        headline = f"Counts vary too widely to say whether {name} is unusual."
    return Card("What is new", headline, lines, "quiet")
