"""Scale scores and outcomes, for everyone and by group."""

from collections.abc import Sequence

import pandas as pd

from toeboard_analysis.association import FEWEST_UNITS
from toeboard_analysis.page import Block, DataTable, Figure, Figures, Fold, Prose, Section
from toeboard_analysis.page.charts import Row, forest
from toeboard_analysis.page.text import number, percent
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.groups import Breakdown

_MOST_FIGURES, _MOST_GROUPS = 12, 12


def section(findings: Findings) -> Section:
    if not findings.breakdowns:
        return Section("Scores", [])
    divided = [breakdown for breakdown in findings.breakdowns if breakdown.groups]
    table = _table(findings.breakdowns)
    if findings.grouping is None:
        hint = "To see these by site or crew, give a column the role “group”, or use --by COLUMN."
        return Section("Scores", [table, Prose(hint, "quiet")])
    if not divided:
        reason = "The groups are too few, too small or too much alike to be shown apart."
        return Section("Scores", [table, Prose(reason, "quiet")])
    blocks: list[Block] = [
        Prose(
            "Each group with its 95% interval; the upright mark is everyone's figure. Where "
            "intervals overlap much, the order of the groups means little, and among many groups "
            "about one in twenty will miss the mark by chance."
        ),
        Figures([_figure(each, findings.grouping.title) for each in divided[:_MOST_FIGURES]]),
        Fold("Every score of every group", [table]),
    ]
    return Section(f"Scores by {findings.grouping.title}", blocks)


def _measure(breakdown: Breakdown) -> str:
    variable = breakdown.variable
    if breakdown.outcome is not None:
        return f"Share with {breakdown.outcome}"
    ends = f", from {variable.bounds[0]:g} to {variable.bounds[1]:g}" if variable.bounds else ""
    return f"Average{ends}"


def _figure(breakdown: Breakdown, title: str) -> Figure:
    is_share = breakdown.outcome is not None
    largest = sorted(breakdown.groups, key=lambda score: -score.rows)[:_MOST_GROUPS]
    rows = [
        Row(
            f"{score.group} (n = {score.rows:,})",
            score.estimate.value,
            score.estimate.low,
            score.estimate.high,
            (percent if is_share else number)(score.estimate.value),
        )
        for score in breakdown.groups
        if score in largest
    ]
    drawing = forest(
        rows,
        _measure(breakdown),
        reference=breakdown.everyone.estimate.value,
        ticks="{x:.0%}" if is_share else "{x:g}",
    )
    cut = len(rows) < len(breakdown.groups)
    note = f"The {len(rows)} largest groups of {len(breakdown.groups):,}; the table has all." * cut
    return Figure(f"{breakdown.variable.wording}, by {title}", drawing, note)


def _table(breakdowns: Sequence[Breakdown]) -> DataTable:
    frame = pd.DataFrame(
        {
            "Outcome or scale": breakdown.variable.wording,
            "Group": score.group,
            "Measure": _measure(breakdown),
            "Rows": score.rows,
            "Value": score.estimate.value,
            "Low": score.estimate.low,
            "High": score.estimate.high,
        }
        for breakdown in breakdowns
        for score in (breakdown.everyone, *breakdown.groups)
    )
    if not any(breakdown.groups for breakdown in breakdowns):
        frame = frame.drop(columns="Group")
    note = (
        "Low and high bound the 95% interval (Wilson's for a share, Student's for an average), "
        f"widened where responses come from {FEWEST_UNITS} or more sites that differ."
    )
    return DataTable("Outcomes and scale scores", frame, note=note, page_rows=500, grouped=True)
