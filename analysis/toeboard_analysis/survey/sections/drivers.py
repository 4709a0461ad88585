"""The drivers: a forest plot per target, the map and the full table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from toeboard_analysis.page import Block, DataTable, Figure, Figures, Fold, Prose, Section
from toeboard_analysis.page.charts import Row, forest, heat_map
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.drivers import Driver, strongest_first
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.sections import wording

_FOREST_ROWS, _MOST_FORESTS = 7, 12
_MAP_ROWS, _MAP_COLUMNS = 24, 12
_DEEPEST_SHADE = np.log(8)
_TABLE_ROWS = 400


def section(findings: Findings) -> Section:
    shown = strongest_first([driver for driver in findings.drivers if not driver.withheld])
    if not shown:
        return Section("Drivers", [])
    blocks: list[Block] = [Prose(_introduction(findings))]
    if findings.is_clustered:
        blocks.append(
            Prose(
                "Some responses share a site, a group or a respondent. The evidence allows for "
                "that; the intervals do not, so they may be too narrow.",
                "quiet",
            )
        )
    plotted = [driver for driver in shown if not driver.restates_target]
    by_target = [[d for d in plotted if d.target is t] for t in findings.codebook.targets]
    blocks.append(Figures([_forest(each) for each in by_target[:_MOST_FORESTS] if each]))
    blocks += _map(plotted, findings)
    blocks.append(Fold("The tests in a table", [_table(shown)]))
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
    one_outcome = len({driver.outcome for driver in strongest}) == 1
    rows = [
        Row(
            driver.feature.wording,
            driver.odds.value,
            driver.odds.low,
            driver.odds.high,
            wording.ratio_with_interval(driver.odds) + "*" * driver.odds.empty_cell,
            wording.comparison(driver) + ("" if one_outcome else f" → {driver.outcome}"),
            driver.is_finding,
        )
        for driver in strongest
    ]
    empty = any(driver.odds.empty_cell for driver in strongest)
    return Figure(
        wording.outcome(drivers[0]) if one_outcome else target.wording,
        forest(rows, "Odds ratio, strongest first", reference=1, log=True),
        "* One combination never occurs, so half a count was added to each." * empty,
    )


def _map(drivers: Sequence[Driver], findings: Findings) -> list[Block]:
    """A row per comparison and a column per outcome, so that a cell needs no further label."""
    cells = {((d.feature, d.exposed), (d.target, d.outcome)): d for d in drivers}
    rows = list(dict.fromkeys(row for row, _ in cells))[:_MAP_ROWS]
    columns = list(dict.fromkeys(column for row, column in cells if row in rows))[:_MAP_COLUMNS]
    if len({target for target, _ in columns}) < 2:
        return []
    columns.sort(key=lambda column: findings.codebook.targets.index(column[0]))
    grid = [[cells.get((row, column)) for column in columns] for row in rows]
    shades = [[np.log(d.odds.value) if d and d.is_finding else np.nan for d in row] for row in grid]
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
    text = wording.ratio(driver.odds.value)
    return text if driver.is_finding else f"({text})"


def _table(drivers: Sequence[Driver]) -> DataTable:
    frame = pd.DataFrame(
        {
            "Outcome": wording.outcome(driver),
            "Question": driver.feature.wording,
            "Comparison": wording.comparison(driver) + " *" * driver.odds.empty_cell,
            "Rows": sum(driver.rows),
            "Odds ratio": driver.odds.value,
            "Low": driver.odds.low,
            "High": driver.odds.high,
            "Chi-square": driver.pooled.chi2 if driver.pooled else np.nan,
            "df": driver.pooled.df if driver.pooled else np.nan,
            "Plain p": driver.pooled.p if driver.pooled else np.nan,
            "Corrected p": driver.p_corrected,
        }
        for driver in drivers
    )
    note = (
        "Chi-square and plain p are Pearson's, without Yates's correction, over all the answers "
        "with rare ones pooled. Low and high are Woolf's 95% interval; * marks an empty cell, "
        "where half a count was added. Only the corrected p allows for sparse cells, clustering "
        "and the number of tests."
    )
    formats = {"df": ".0f", "Plain p": "p", "Corrected p": "p"}
    return DataTable("Drivers", frame, formats, note, _TABLE_ROWS)
