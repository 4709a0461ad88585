"""Paper 001's table of plain associations."""

import math

import pandas as pd

from toeboard_analysis.page import Block, DataTable, Details, Prose, Section
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.drivers import Driver
from toeboard_analysis.survey.findings import Findings

_TABLE_ROWS = 400
_INTRODUCTION = (
    "Each question against each outcome, with no allowance for other questions, weights, sites or "
    "the number of tests. They are for comparison with published tables; the findings do not rest "
    "on them."
)
_NOTE = (
    "Firmest odds ratio first. Chi-square and p are Pearson's over every answer to both, without "
    "Yates's correction. Low and high bound Woolf's 95% interval of the odds ratio."
)
_EMPTY_CELL = " * One combination never occurs, so half a count was added to each."
_SPARSE = " † Too many combinations are rare for that p to be trusted."


def section(findings: Findings) -> Section:
    shown = sorted((d for d in findings.drivers if not d.withheld), key=_firmness, reverse=True)
    if not shown:
        return Section("Plain associations", [])
    note = _NOTE + _EMPTY_CELL * any(driver.odds.empty_cell for driver in shown)
    note += _SPARSE * any(driver.pearson.sparse for driver in shown)
    table = DataTable(
        "Drivers", pd.DataFrame(map(_line, shown)), {"Plain p": "p"}, note, _TABLE_ROWS
    )
    blocks: list[Block] = [Prose(_INTRODUCTION), Details("Chi-square and odds ratios", [table])]
    if left_out := len(findings.drivers) - len(shown):
        text = f"{counted(left_out, 'comparison')} left out, to protect small groups."
        blocks.append(
            Prose(f"{text} Whoever holds the data can see all in the JSON output.", "quiet")
        )
    return Section("Plain associations", blocks)


def _firmness(driver: Driver) -> float:
    """By p, the table would be led by questions with so many answers that p means nothing."""
    odds = driver.odds
    return abs(math.log(odds.value)) / math.log(odds.high / odds.low)


def _line(driver: Driver) -> dict[str, str | float]:
    odds = driver.odds
    return {
        "Outcome": f"{driver.target.wording} ({driver.y.exposed.label})",
        "Question": driver.feature.wording,
        "Comparison": driver.x.label + " *" * odds.empty_cell + " †" * driver.pearson.sparse,
        "Rows": int(driver.counts.sum()),
        "Odds ratio": odds.value,
        "Low": odds.low,
        "High": odds.high,
        "Chi-square": driver.pearson.chi2,
        "df": driver.pearson.df,
        "Plain p": driver.pearson.p,
    }
