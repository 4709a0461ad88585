"""The latest deaths and records of a rare top level, with enough to follow them up."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from toeboard_analysis.logs.factors import spoken
from toeboard_analysis.logs.monitor.changes import is_surge
from toeboard_analysis.logs.monitor.review import Review
from toeboard_analysis.logs.overview import find_kind
from toeboard_analysis.logs.seriousness import LEAST_SERIOUS_SHARE
from toeboard_analysis.page.text import counted
from toeboard_analysis.suppression import withheld
from toeboard_core.arrays import Mask
from toeboard_core.codebook.column import OTHER
from toeboard_core.listing import shortened
from toeboard_stats.control import FEWEST_PERIODS
from toeboard_stats.factor import Factor

# With this many in a usual period, as in a regulator's log, only an unusual number is news.
_ROUTINE, _PERIODS_COMPARED = 10, 12
_NAMED, _ROWS_NAMED = 3, 8


@dataclass(frozen=True)
class Grave:
    words: str
    detail: str
    is_news: bool


def gravest(review: Review) -> Iterator[Grave]:
    course, severity = review.now.course, review.log.severity
    events = {"a death": review.died}
    if severity and severity.gravest.any():
        is_gravest = severity.gravest_records
        if is_gravest.sum() < LEAST_SERIOUS_SHARE * severity.total:
            events[f"the gravest level, {severity.gravest_words}"] = is_gravest & ~review.died
    calendar, start = course.calendar, course.latest or 0
    for what, records in events.items():
        counts = calendar.tally(records)
        recent = [
            f"{counted(int(counts[period]), 'record')} in {calendar.name(period)}"
            for period in (np.flatnonzero(counts[start:]) + start).tolist()
        ]
        if not recent:
            continue
        words = f"{' and '.join(recent)} involved {what}."
        earlier = counts[:start][course.is_complete[:start]][-_PERIODS_COMPARED:]
        usual = float(np.median(earlier)) if len(earlier) >= FEWEST_PERIODS else 0
        past = f"Earlier ones: {counts[:start].sum():,.0f} in {counted(start, calendar.unit)}."
        if usual >= _ROUTINE:
            past = f"A usual {calendar.unit} has about {usual:,.0f}."
        elif not counts[:start].any():
            past = "Earlier ones: none."
        if usual >= _ROUTINE and not is_surge(course, counts):
            yield Grave(words, past, is_news=False)
        else:
            leads = _leads(review, records & (calendar.codes >= start))
            yield Grave(words, " ".join([*leads, past]), is_news=True)


def _leads(review: Review, records: Mask) -> Iterator[str]:
    """No day, and no site for under five: only whoever holds the file can tell who it was."""
    log, kind = review.log, review.log.kind
    if kind and log.severity and kind.name == log.severity.column.name:
        kind = find_kind(log.columns, None, log.severity, besides=kind.name)
    if kind:
        yield from _commonest(kind, records, ~withheld(kind.counts))
    for site in log.groups[:1]:
        counts = site.where(records).counts
        yield from _commonest(site, records, ~withheld(counts))
    if places := log.columns.places(records):
        files = len(log.columns.pool.sheets) if log.columns.pool else 1
        for file, own in groupby(places, key=lambda each: each[0]):
            rows = [str(row) for _, row in own]
            listed = f"row{'s' * (len(rows) > 1)} {shortened(rows, _ROWS_NAMED)}"
            yield f"See {listed} of {file if files > 1 else 'the file'}."


def _commonest(column: Factor, records: Mask, is_shown: Mask) -> Iterator[str]:
    counts = column.where(records).counts
    named = [
        f"“{spoken(column.name, column.labels[at])}” {counts[at]:,}"
        for at in np.argsort(-counts, kind="stable")
        if counts[at] and is_shown[at] and column.labels[at] != OTHER
    ]
    if named:
        yield f"By “{column.name}”: {shortened(named, _NAMED)}."
