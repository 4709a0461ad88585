"""Scale scores and outcomes, for everyone and by group."""

from collections.abc import Sequence

import pandas as pd

from toeboard_analysis.page import Block, DataTable, Details, Figure, Figures, Prose, Section
from toeboard_analysis.page.charts import Row, forest
from toeboard_analysis.page.text import number, percent
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.groups import Breakdown
from toeboard_analysis.survey.sections.wording import FEW_CLUSTERS
from toeboard_stats.factor import Factor
from toeboard_validation.pseudonyms import NAME_HIDDEN

_MOST_FIGURES, _MOST_GROUPS = 12, 12
_NUMBERED = (
    "Groups that are named after people are numbered instead. Whoever ran this report has the "
    "key, groups.csv, beside the gate's page."
)


def section(findings: Findings) -> Section:
    if not findings.breakdowns:
        return Section("Scores", [])
    divided = [breakdown for breakdown in findings.breakdowns if breakdown.groups]
    table = _table(findings.breakdowns)
    if findings.by is None:
        hint = "To see these by site or crew, give that column the role “group”."
        return Section("Scores", [table, Prose(hint, "quiet")])
    if not divided:
        reason = "The groups are too few, or showing them apart would give people's answers away."
        return Section("Scores", [table, Prose(reason, "quiet")])
    blocks: list[Block] = [
        Prose(
            "Each group with its 95% interval; the upright mark is everyone's figure. Where "
            "intervals overlap much, the order of the groups means little, and among many groups "
            "about one in twenty will miss the mark by chance."
        ),
        Figures([_figure(each, findings.by.name) for each in divided[:_MOST_FIGURES]]),
        Details("Every score of every group", [table]),
    ]
    if any(label.endswith(NAME_HIDDEN) for label in findings.by.labels):
        blocks.append(Prose(_NUMBERED, "quiet"))
    return Section(title(findings.by), blocks)


def title(by: Factor) -> str:
    return f"Scores by {by.name}"


def measure_label(breakdown: Breakdown) -> str:
    variable = breakdown.variable
    if breakdown.outcome is not None:
        outcome = breakdown.outcome
        return f"Share with {outcome}" if "“" in outcome else f"Share with “{outcome}”"
    ends = f", from {variable.bounds[0]:g} to {variable.bounds[1]:g}" if variable.bounds else ""
    return f"Average{ends}"


def _figure(breakdown: Breakdown, by: str) -> Figure:
    is_share = breakdown.outcome is not None
    largest = sorted(breakdown.groups, key=lambda score: -score.rows)[:_MOST_GROUPS]
    rows = [
        Row(
            f"{score.group} (n = {score.rows:,})",
            score.estimate.value,
            score.estimate.low,
            score.estimate.high,
            (percent if is_share else number)(score.estimate.value) + "†" * score.has_few_clusters,
        )
        for score in breakdown.groups
        if score in largest
    ]
    drawing = forest(
        rows,
        measure_label(breakdown),
        reference=breakdown.everyone.estimate.value,
        ticks="{x:.0%}" if is_share else "{x:g}",
    )
    cut = len(rows) < len(breakdown.groups)
    note = f"The {len(rows)} largest groups of {len(breakdown.groups):,}; the table has all. " * cut
    note += FEW_CLUSTERS * any(score.has_few_clusters for score in largest)
    return Figure(f"{breakdown.variable.wording}, by {by}", drawing, note)


def _table(breakdowns: Sequence[Breakdown]) -> DataTable:
    frame = pd.DataFrame(
        {
            "Outcome or scale": breakdown.variable.wording,
            "Group": score.group + " †" * score.has_few_clusters,
            "Measure": measure_label(breakdown),
            "Rows": score.rows,
            "Value": score.estimate.value,
            "Low": score.estimate.low,
            "High": score.estimate.high,
        }
        for breakdown in breakdowns
        for score in (breakdown.everyone, *breakdown.groups)
    )
    note = (
        "Low and high bound the 95% interval (Wilson's for a share, Student's for an average), "
        "widened where responses are clustered or weighted. Rows count people, not weights. "
    )
    if any(breakdown.groups for breakdown in breakdowns):
        scores = (score for each in breakdowns for score in (each.everyone, *each.groups))
        note += FEW_CLUSTERS * any(score.has_few_clusters for score in scores)
    else:
        frame = frame.drop(columns="Group")
    return DataTable("Outcomes and scale scores", frame, note=note, page_rows=500, grouped=True)
