"""The board page, and the tables behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import pairwise

import numpy as np
import pandas as pd

from toeboard_analysis.logs.monitor.backlog import AGE_BANDS, Backlog
from toeboard_analysis.logs.monitor.findings import cautions, findings
from toeboard_analysis.logs.monitor.groups import Comparison
from toeboard_analysis.logs.monitor.review import SERIOUS, Review
from toeboard_analysis.logs.monitor.where import measure
from toeboard_analysis.logs.overview_page import course_blocks, course_figure, kind_blocks
from toeboard_analysis.logs.periods import day_name
from toeboard_analysis.logs.spellings import Respelling
from toeboard_analysis.logs.trend_card import sentence
from toeboard_analysis.page import (
    Block,
    Bullets,
    Cards,
    DataTable,
    Details,
    Figure,
    Figures,
    Prose,
    Report,
    Section,
    charts,
)
from toeboard_analysis.page.control_charts import Band, funnel_plot, survival_curve
from toeboard_analysis.page.text import counted
from toeboard_analysis.suppression import POOL, SMALLEST_GROUP

_ROWS = 20
_LABELLED = 6
_OFF_CENTRE = 0.03


def build(review: Review, respellings: Sequence[Respelling]) -> Report:
    log, overview, cards = review.log, review.overview, findings(review)
    sentences = [(card.label, card.headline, " ".join(card.lines)) for card in cards]
    first: list[Block] = [
        Cards(cards),
        *(Prose(" ".join(lines), "caution") for lines in [cautions(review, respellings)] if lines),
        course_figure(review.now.course),
        DataTable(
            "Findings", pd.DataFrame(sentences, columns=["Topic", "Finding", "Detail"]), page_rows=0
        ),
    ]
    sections = [
        Section("Findings", first),
        Section("What happens", list(kind_blocks(overview))),
        Section("Which way", list(course_blocks(overview))),
        Section("Where", list(_where(review))),
        Section(
            "What is left open", list(_backlog(review, review.backlog)) if review.backlog else []
        ),
        Section("How the log was read", list(_reading(review, respellings))),
    ]
    codebook, calendar = log.columns.dataset.codebook, log.calendar
    subtitle = (
        f"{counted(overview.records, 'record')}, from {calendar.name(0)} to "
        f"{day_name(calendar.last_day)}"
    )
    shown = [each for each in sections if each.blocks]
    return Report(f"Review of {codebook.name}", subtitle, codebook.simulated, shown)


def _where(review: Review) -> Iterator[Block]:
    if not review.now.comparisons:
        lacks = (
            "a severity, a kind or hours, and enough records"
            if review.log.groups
            else "a column of them"
        )
        yield Prose(f"Sites, firms or packages were not compared. That needs {lacks}.")
    for comparison in review.now.comparisons:
        by = comparison.column
        if comparison.counted not in (None, SERIOUS) and not comparison.notable:
            yield Prose(
                f"With no hours and no severity, risk cannot be compared by “{by}”. None stands "
                f"out in the share that is {comparison.counted}."
            )
            continue
        if comparison.counted:
            title = f"{sentence(measure(review, comparison))}, by {by}"
            note = (
                "A share also shows how freely minor events are reported, and the kind of work. "
                "With hours worked, rates are compared instead."
            )
        else:
            title = f"Records observed against expected, by {by}"
            mix = "".join(f", its mix of {name}" for name in comparison.mix)
            note = f"Expected counts allow for each one's hours{mix} and the months it worked in."
        if any(each.observed is not None and each.name != POOL for each in comparison.groups):
            yield _funnel(comparison, title)
        size = "Records" if comparison.counted else "Hours"
        groups = sorted(
            comparison.groups,
            key=lambda g: (
                not g.outlier,
                not g.beyond_chance,
                g.name == POOL,
                0 if g.beyond_chance else -g.size,
            ),
        )
        frame = pd.DataFrame(
            [
                (
                    g.name,
                    g.size,
                    g.observed,
                    g.expected,
                    g.ratio,
                    g.outlier or "",
                    g.beyond_chance or "",
                )
                for g in groups
            ],
            columns=["Group", size, "Observed", "Expected", "Ratio", "Outlier", "Beyond chance"],
        ).astype({"Observed": float})
        if not comparison.counted:
            per = review.choices.per
            frame.insert(3, f"Per {per:,} hours", np.array([g.rate(per) for g in groups], float))
        note += (
            " Those within the limits are in order of size. Groups with under "
            f"{SMALLEST_GROUP} records are pooled."
        )
        formats = {size: ",.0f", "Observed": ",.0f", "Expected": ",.1f"}
        yield DataTable(f"By {by}", frame, formats, note, _ROWS)


def _funnel(comparison: Comparison, title: str) -> Figure:
    funnel, is_share = comparison.funnel, bool(comparison.counted)
    groups = [g for g in comparison.groups if g.observed is not None and g.name != POOL]
    groups.sort(key=lambda g: (not g.outlier, -abs(np.log(g.ratio + 0.01))))
    sizes = np.array([each.size if is_share else each.expected for each in groups])
    grid = np.geomspace(max(sizes.min() / 1.8, float(is_share)), sizes.max() * 1.8, 80)
    grid = np.unique(grid.round()) if is_share else grid
    inner, outer = (
        Band(grid, limits.low / grid, limits.high / grid)
        for limits in (funnel.chance_limits(grid), funnel.limits(grid))
    )
    notable = [*comparison.outliers, *comparison.notable[:_LABELLED]]
    named = groups if len(groups) <= _LABELLED else notable
    drawing = funnel_plot(
        sizes,
        np.array([each.observed for each in groups]) / sizes,
        [each.name if each in named else "" for each in groups],
        np.array([bool(each.outlier) for each in groups]),
        (inner, outer),
        funnel.typical,
        ("Records", "Share") if is_share else ("Expected records", "Observed / expected"),
        "{x:.0%}" if is_share else "{x:g}",
    )
    note = (
        "Chance puts 19 groups in 20 within the darker band. The paler band, which may fill the "
        "chart, also allows for the number of groups and how widely they vary. A diamond, outside "
        "it, is an outlier."
    )
    if not is_share and abs(funnel.typical - 1) > _OFF_CENTRE:
        note += (
            f" The dashed line is the ordinary groups' ratio, {funnel.typical:.2f}. It is not 1 "
            "because expected counts come from all records, the extreme groups' included."
        )
    return Figure(title, drawing, note)


def _backlog(review: Review, backlog: Backlog) -> Iterator[Block]:
    starts = (0, *(edge + 1 for edge in AGE_BANDS))
    bands = [*(f"{a} to {b - 1} days" for a, b in pairwise(starts)), f"Over {AGE_BANDS[-1]} days"]
    ages = pd.DataFrame({"Age": bands, "Open": backlog.by_age()})
    figures = []
    if backlog.total.open:
        rows = [charts.Row(band, count, text=f"{count:,}") for band, count in ages.to_numpy()]
        title = f"Open on {day_name(backlog.as_of)}, by age"
        figures.append(Figure(title, charts.bars(rows, "Items", ticks="{x:,.6g}")))
    yield DataTable("Open items by age", ages, page_rows=0)
    if curve := backlog.survival:
        note = f"Kaplan-Meier estimate from {backlog.is_timed.sum():,} items, open ones included."
        drawing = survival_curve(curve.times, curve.surviving, "Days since it was raised")
        figures.append(Figure("The share still open", drawing, note))
        frame = pd.DataFrame({"Days": curve.times, "Still open": curve.surviving})
        yield DataTable("Time to close", frame, note=note, page_rows=0)
    yield Figures(figures)
    headers = ["Name", "Open", "Over 30 days", "With a due date", "Overdue", "Median days to close"]
    yield DataTable("Backlog", pd.DataFrame([astuple(backlog.total)], columns=headers), page_rows=0)
    log = review.log
    splits = {each.name: each for each in (backlog.workflow.owner, *log.groups, log.kind) if each}
    for place, (name, column) in enumerate(splits.items()):
        holdings = backlog.by(column)
        if any(each.name != POOL for each in holdings):
            frame = pd.DataFrame(map(astuple, holdings), columns=headers).astype(
                {headers[-1]: float}
            )
            unknown = headers[3:5] * (not backlog.workflow.due) + headers[5:] * (not curve)
            note = "A median is blank until half of the items have closed." * bool(curve)
            table = DataTable(
                f"Open items by {name}",
                frame.drop(columns=unknown),
                {headers[-1]: ",.0f"},
                note,
                _ROWS,
            )
            yield table if place < 2 else Details(table.title, [table])


def columns_taken(review: Review) -> dict[str, str | None]:
    """By the option that names each."""
    log, flow = review.log, review.log.workflow
    compared = [each.column for each in review.now.comparisons] or [g.name for g in log.groups]
    found = {
        "kind": log.kind,
        "severity": log.severity and log.severity.column,
        "status": flow and flow.status,
        "closed_date": flow and flow.closed,
        "due_date": flow and flow.due,
        "owner": flow and flow.owner,
    }
    names = {role: getattr(column, "name", None) for role, column in found.items()}
    return {"date": log.date, "by": ", ".join(compared) or None, **names}


def assumptions(review: Review) -> Iterator[str]:
    log, backlog = review.log, review.backlog
    yield from log.notes
    if log.severity:
        yield f"Serious means that {log.severity.words}. The options can name other levels."
    if not log.hours:
        yield "No hours were given, so there are counts and no rates."
    if backlog is None:
        yield "With no status and no closing date, there is no backlog to show."
        return
    flow = backlog.workflow
    yield from flow.notes
    if flow.status:
        is_open = flow.status.where(flow.is_open == 1).counts >= SMALLEST_GROUP
        if open_as := [f"“{flow.status.labels[at]}”" for at in np.flatnonzero(is_open)]:
            yield f"Taken as open: {', '.join(open_as)}. The options can name the closed ones."
    if flow.closed is None:
        yield "Statuses are those of the export, whatever day the review is for."
        return
    if flow.is_closing_assumed:
        yield (
            f"The log has no closing date. For closed items “{flow.closed.name}” was taken as one, "
            "as it moves with the status. If items change after closing, they seem slower."
        )
    if backlog.closed_at_once:
        yield (
            f"The time to close leaves out {counted(backlog.closed_at_once, 'item')} of kinds that "
            "are closed as they are raised."
        )
    if untimed := int(((flow.is_open == 0) & np.isnan(backlog.ages)).sum()):
        yield (
            f"The time to close leaves out {counted(untimed, 'closed item')} with missing or "
            "impossible dates."
        )


def _reading(review: Review, respellings: Sequence[Respelling]) -> Iterator[Block]:
    rows = [
        (_ROLES[role], name or "None found", "--" + role.replace("_", "-"))
        for role, name in columns_taken(review).items()
    ]
    yield DataTable(
        "Columns", pd.DataFrame(rows, columns=["Taken as", "Column", "Command-line option"])
    )
    yield Bullets(list(assumptions(review)))
    if pairs := [(e.column, e.standard, e.spelling) for e in respellings if e.is_listed]:
        yield DataTable(
            "Terms that may be spelt in several ways",
            pd.DataFrame(pairs, columns=["Column", "Term", "Also spelt"]),
            note="These are still counted apart. An alias in the codebook merges them.",
        )


_ROLES = {
    "date": "Date",
    "by": "Site, firm or package",
    "kind": "Kind",
    "severity": "Severity",
    "status": "Status",
    "closed_date": "Closing date",
    "due_date": "Due date",
    "owner": "Owner",
}
