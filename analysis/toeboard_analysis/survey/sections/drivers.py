"""The drivers: a forest plot per target, the map and the full table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from toeboard_analysis.page import Block, DataTable, Details, Figure, Figures, Prose, Section
from toeboard_analysis.page.charts import Row, forest, heat_map
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.drivers import Driver
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.sections import wording

_FOREST_ROWS, _MOST_FORESTS = 7, 12
_MAP_ROWS, _MAP_COLUMNS = 24, 12
_DEEPEST_SHADE = np.log(8)
_TABLE_ROWS = 400
_CLUSTERED = (
    "Some responses share a site, a group or a respondent. The evidence and the intervals allow "
    "for that."
)
_EMPTY_CELL = "* One combination never occurs, so half a count was added to each."


def section(findings: Findings) -> Section:
    shown = findings.shown
    if not shown:
        return Section("Drivers", [])
    blocks: list[Block] = [Prose(_introduction(findings))]
    if findings.design.for_intervals.shared_cluster_count:
        blocks.append(Prose(_CLUSTERED, "quiet"))
    plotted = [driver for driver in shown if not driver.restates_target]
    by_target = [[d for d in plotted if d.target is t] for t in findings.codebook.targets]
    blocks.append(Figures([_forest(each) for each in by_target[:_MOST_FORESTS] if each]))
    blocks += _map(plotted, findings)
    blocks.append(Details("The tests in a table", [_table(shown)]))
    if left_out := len(findings.drivers) - len(shown):
        text = f"{counted(left_out, 'comparison')} left out, to protect small groups."
        blocks.append(Prose(text, "quiet"))
    return Section("Drivers", blocks)


def _introduction(findings: Findings) -> str:
    held = sum(driver.is_finding for driver in findings.drivers)
    return (
        f"Of {counted(len(findings.drivers), 'comparison')} between a question and an outcome, "
        f"{held or 'none'} stood out from chance. An odds ratio above 1 means that the outcome is "
        "more common with the first answer named; below 1, less common. The line is its 95% "
        "interval. A hollow grey point could be chance, even if its line misses 1, because so "
        "many comparisons were made."
    )


def _forest(drivers: Sequence[Driver]) -> Figure:
    target, strongest = drivers[0].target, drivers[:_FOREST_ROWS]
    one_outcome = len({driver.y.label for driver in strongest}) == 1
    rows = [
        Row(
            driver.feature.wording,
            odds.value,
            odds.low,
            odds.high,
            wording.ratio_with_interval(odds) + _marks(driver),
            wording.comparison(driver) + ("" if one_outcome else f" → {driver.y.label}"),
            driver.is_finding,
        )
        for driver in strongest
        for odds in [driver.contrast.odds]
    ]
    return Figure(
        wording.outcome(drivers[0]) if one_outcome else target.wording,
        forest(rows, "Odds ratio, strongest first", reference=1, log=True),
        _footnotes(strongest),
    )


def _marks(driver: Driver) -> str:
    shown = driver.contrast
    return "*" * shown.woolf.empty_cell + "†" * shown.has_few_clusters


def _footnotes(drivers: Sequence[Driver]) -> str:
    marks = "".join(map(_marks, drivers))
    return " ".join(note for note in (_EMPTY_CELL, wording.FEW_CLUSTERS) if note[0] in marks)


def _map(drivers: Sequence[Driver], findings: Findings) -> list[Block]:
    """A row per comparison and a column per outcome, so that a cell needs no further label."""
    cells = {((d.feature, d.x.label), (d.target, d.y.label)): d for d in drivers}
    rows = list(dict.fromkeys(row for row, _ in cells))[:_MAP_ROWS]
    columns = list(dict.fromkeys(column for row, column in cells if row in rows))[:_MAP_COLUMNS]
    if len({target for target, _ in columns}) < 2:
        return []
    columns.sort(key=lambda column: findings.codebook.targets.index(column[0]))
    grid = [[cells.get((row, column)) for column in columns] for row in rows]
    shades = [
        [np.log(d.contrast.odds.value) if d and d.is_finding else np.nan for d in row]
        for row in grid
    ]
    drawing = heat_map(
        shades,
        [f"{feature.wording} ({exposed})" for feature, exposed in rows],
        [f"{target.wording} ({name})" for target, name in columns],
        [[_map_text(driver) for driver in row] for row in grid],
        limits=(-_DEEPEST_SHADE, _DEEPEST_SHADE),
        diverging=True,
    )
    note = (
        "Odds ratios of the strongest comparisons. Blue: the outcome is more common. Orange: less "
        "common. In brackets: could be chance."
    )
    if any(driver is None for row in grid for driver in row):
        note += " Blank: that question's comparison is made on another answer, or is left out."
    return [Figure("Map of questions against outcomes", drawing, note)]


def _map_text(driver: Driver | None) -> str:
    if driver is None:
        return ""
    text = wording.ratio(driver.contrast.odds.value)
    return text if driver.is_finding else f"({text})"


def _table(drivers: Sequence[Driver]) -> DataTable:
    note = (
        "Low and high bound the 95% interval: Woolf's, widened where responses are clustered. "
        "Chi-square and plain p are Pearson's over every answer to both, without Yates's "
        "correction. Only the corrected p allows for sparse cells, clustering and the number of "
        f"tests. {_footnotes(drivers)}"
    )
    formats = {"Plain p": "p", "Corrected p": "p"}
    return DataTable("Drivers", pd.DataFrame(map(_line, drivers)), formats, note, _TABLE_ROWS)


def _line(driver: Driver) -> dict[str, str | float]:
    shown = driver.contrast
    return {
        "Outcome": wording.outcome(driver),
        "Question": driver.feature.wording,
        "Comparison": f"{wording.comparison(driver)} {_marks(driver)}".strip(),
        "Rows": sum(shown.rows),
        "Odds ratio": shown.odds.value,
        "Low": shown.odds.low,
        "High": shown.odds.high,
        "Chi-square": driver.pearson.chi2,
        "df": driver.pearson.df,
        "Plain p": driver.pearson.p,
        "Corrected p": driver.p_corrected,
        "Evidence": driver.evidence,
    }
