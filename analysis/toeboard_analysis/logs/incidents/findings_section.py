"""The incident report's first section: the overview, what goes with severity, and the classes."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from toeboard_analysis.logs.factors import shown_count
from toeboard_analysis.logs.incidents.analysis import IncidentAnalysis
from toeboard_analysis.logs.incidents.log import Log, Outcome
from toeboard_analysis.logs.incidents.severity import Contrast, SeverityRate, severity_rates
from toeboard_analysis.logs.overview_page import NO_SEVERITY, kinds_card, overview_cards
from toeboard_analysis.page import (
    Block,
    Card,
    Cards,
    DataTable,
    Figure,
    Figures,
    Heading,
    Prose,
    charts,
)
from toeboard_analysis.page.text import percent
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import ALPHA
from toeboard_validation.drafting.doubts import quoted

LEADING_FIELDS, NAMED_LEVELS, LEADING_CLASSES = 3, 2, 6
PLOTTED_FIELDS, PLOTTED_LEVELS = 2, 8
NOT_A_FORECAST = (
    "Most of a log's columns are known only after an accident. They explain how severe it was; "
    "they do not forecast accidents, and an association is not a cause."
)


def findings(analysis: IncidentAnalysis) -> Iterator[Block]:
    log = analysis.log
    yield Cards(overview_cards(log.overview))
    if log.severity:
        yield from _severity(analysis, log.severity.name)
    else:
        unsaid = f"{NO_SEVERITY} " * (kinds_card(log.overview) is None)
        yield Prose(f"{unsaid}If the log has a severity, name it in the options.", "caution")
    if analysis.classes_tell_more:
        yield from _classes(analysis)
    if log.severity:
        yield Prose(NOT_A_FORECAST, "quiet")


def _severity(analysis: IncidentAnalysis, name: str) -> Iterator[Block]:
    log, found = analysis.log, analysis.contrasts
    yield Heading(f"What goes with {name}")
    if log.drift:
        yield Prose(log.drift.caution, "caution")
    if not found:
        yield Prose(why_no_contrast(analysis))
        return
    yield Cards([_card(log, each) for each in found[:LEADING_FIELDS]])
    yield Figures([_figure(log, each) for each in found[:PLOTTED_FIELDS]])
    rows = [
        (c.column, r.label, c.outcome, r.cases, r.serious, *vars(r.share).values(), c.usual)
        for c in found
        for r in (*c.high, *c.low)
    ]
    headers = ["Variable", "Level", "Outcome", "Records", "With it", "Share", "95% from", "to"]
    yield DataTable("Findings", pd.DataFrame(rows, columns=[*headers, "Usual share"]), page_rows=0)


def why_no_contrast(analysis: IncidentAnalysis) -> str:
    candidates = analysis.study.candidates if analysis.study else ()
    if related := [each.column for each in candidates if each.p_corrected < ALPHA]:
        return (
            f"It goes with {quoted(related)}, as the selection table shows, but no one level that "
            "can be named stands out."
        )
    return "No variable goes with it more than chance allows."


def headline(found: Contrast) -> str:
    first = (found.high or found.low)[0]
    share = "only " * (not found.high) + percent(first.share.value)
    return f"With {found.column} “{first.label}”, {found.outcome} in {share} of records."


def qualifications(log: Log, found: Contrast) -> Iterator[str]:
    """What a reader must know before quoting the headline."""
    column, outcome = _parts(log, found)
    first, severity = (found.high or found.low)[0], log.overview.severity
    given = column.codes == first.level
    if severity and outcome.words == severity.clause and found.high:
        gravest = severity.gravest_records
        if 0 < gravest.sum() < severity.count:
            count = int((gravest & given).sum())
            yield (
                f"Of those {first.serious:,}, at the gravest level, {severity.gravest_words}: "
                f"{shown_count(count) if count else 'none'}."
            )
    if log.drift and log.drift.outcome == outcome.words:
        yield from log.drift.by_period(np.where(column.codes < 0, np.nan, outcome.flags), given)


def _parts(log: Log, found: Contrast) -> tuple[Factor, Outcome]:
    column = next(each for each in log.fields if each.name == found.column)
    return column, next(each for each in log.outcomes if each.words == found.outcome)


def _card(log: Log, found: Contrast) -> Card:
    first = (found.high or found.low)[0]
    lines = [
        f"{first.serious:,} of {first.cases:,}; 95% interval {percent(first.share.low)} to "
        f"{percent(first.share.high)}. Against {percent(found.usual)} of all that give this column."
    ]
    lines += qualifications(log, found)
    named = [first]
    for side, rates in (("high", found.high), ("low", found.low)):
        if others := [each for each in rates if each is not first][:NAMED_LEVELS]:
            start = f"Also {side}" if first in rates else side.title()
            lines.append(f"{start}: {_listed(others)}.")
            named += others
    if confined := [f"“{each.label}” to “{each.sole_site}”" for each in named if each.sole_site]:
        pairs, site = ", ".join(confined), log.site and log.site.name
        lines.append(f"Wholly or nearly confined to one {site}, which may be the reason: {pairs}.")
    return Card(found.column, headline(found), lines)


def _listed(rates: Sequence[SeverityRate]) -> str:
    return "; ".join(
        f"“{each.label}” {percent(each.share.value)} ({each.serious:,} of {each.cases:,})"
        for each in rates
    )


def _figure(log: Log, found: Contrast) -> Figure:
    column, outcome = _parts(log, found)
    sure = [*found.high, *found.low]
    named = [*found.high[: NAMED_LEVELS + 1], *found.low[:NAMED_LEVELS]]
    rates = severity_rates(log, column, outcome)
    shown = sorted(rates, key=lambda each: (each not in named, -each.cases))[:PLOTTED_LEVELS]
    rows = [
        charts.Row(
            f"{each.label} ({each.cases:,})",
            **vars(each.share),
            text=percent(each.share.value),
            firm=each in sure,
        )
        for each in sorted(shown, key=lambda each: -each.share.value)
    ]
    return Figure(
        f"Share where {found.outcome}, by {found.column}",
        charts.forest(rows, "Share, with 95% interval", reference=found.usual, ticks="{x:.0%}"),
        "The commonest levels and those named above, with their records. The tick is the usual "
        "share, and filled marks are findings.",
    )


def _classes(analysis: IncidentAnalysis) -> Iterator[Block]:
    yield Heading("What is recorded together")
    if analysis.chosen.k == 1:
        yield Prose("The records do not fall into distinct classes.")
        return
    yield Cards(
        [
            Card(
                f"Class {profile.number}: {percent(profile.share)}, {profile.cases:,} records",
                profile.name,
                [f"{m.column} “{m.label}”: {percent(m.probability)}" for m in profile.marks[:3]],
            )
            for profile in analysis.profiles[:LEADING_CLASSES]
        ]
    )
