"""The adjusted effects: a chart per outcome, the outcome by answer, the map and the full table."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd

from toeboard_analysis.page import Block, DataTable, Details, Figure, Figures, Prose, Section
from toeboard_analysis.page.charts import Row, forest, heat_map
from toeboard_analysis.page.text import counted, number
from toeboard_analysis.survey.effects import Effect
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.sections import wording
from toeboard_analysis.survey.sections.groups import measure_label
from toeboard_core.listing import shortened
from toeboard_stats.coefficients import Coefficient

TITLE = "Effects"
_CHART_ROWS, _MOST_CHARTS = 7, 12
_MAP_ROWS, _MAP_COLUMNS = 24, 12
_TABLE_ROWS = 400
_MOST_TO_CHOOSE_FROM = 60
_LARGEST_LOG = 50
_RATIOS = ["Ratio", "Ratio low", "Ratio high"]
_MAIN_ROWS = 25


def section(findings: Findings) -> Section:
    every = findings.effects.each
    shown = sorted(
        (e for e in every if not e.withheld), key=lambda e: (e.p_corrected, e.adjusted.p)
    )
    if not shown:
        return Section(TITLE, [])
    changeable = [effect for effect in shown if not effect.term.is_background]
    by_outcome = [[e for e in changeable if e.outcome is one] for one in findings.outcomes]
    blocks: list[Block] = [Prose(_introduction(findings))]
    if charts := [chart for each in by_outcome[:_MOST_CHARTS] if (chart := _chart(each, findings))]:
        blocks.append(Figures(charts))
    blocks += _map(changeable, findings)
    if profiles := _profiles(findings):
        blocks.append(Details("The outcome by each answer", [profiles]))
    by_order = sorted(shown, key=lambda effect: findings.outcomes.index(effect.outcome))
    blocks.append(Details("The effects in a table", [_table(by_order)]))
    blocks.append(Prose(_tally(findings, len(changeable), len(shown)), "quiet"))
    if left_out := list(dict.fromkeys(_not_estimated(findings))):
        text = (
            "Not estimated for every outcome, because too few answered, or because the site or "
            f"other questions fix the answer: {shortened(left_out, 5, '; ')}."
        )
        blocks.append(Prose(text, "quiet"))
    return Section(TITLE, blocks)


def _not_estimated(findings: Findings) -> Iterator[str]:
    """Single answers of a nominal question that is otherwise there, and then whole questions."""
    estimated = {(e.outcome, e.regressor) for e in findings.effects.each}
    for effect in findings.effects.each:
        term = effect.term
        if term.variable.kind == "nominal" and not (term.is_background or effect.withheld):
            lost = (one for one in term.regressors if (effect.outcome, one) not in estimated)
            yield from (f"“{term.variable.wording}”: “{one.split.exposed.label}”" for one in lost)
    for _, term in findings.effects.left_out:
        if not term.is_background:
            yield f"“{term.variable.wording}”"


def _introduction(findings: Findings) -> str:
    firm = {(e.outcome, e.term) for e in findings.effects.each if e.is_firm}
    count = sum(not term.is_background for _, term in firm)
    return (
        f"Of {counted(findings.effects.tests, 'pair')} of an outcome and something that can be "
        f"changed, {count or 'none'} stood out from chance once background and the other questions "
        "were allowed for. Each point is how far the outcome might move, and the line is its 95% "
        "interval. A hollow grey point could be chance, even if its line misses 0, because so many "
        "were tried."
    )


def _tally(findings: Findings, changeable: int, shown: int) -> str:
    total = len(findings.effects.each)
    parts = {
        "of what can be changed": changeable,
        "of background": shown - changeable,
        "left out, to protect small groups": total - shown,
    }
    listed = "; ".join(f"{count:,} {part}" for part, count in parts.items() if count)
    text = f"{counted(total, 'effect')} in all: {listed}."
    if sum(not e.term.is_background for e in findings.effects.each) > findings.effects.tests:
        text += " There are more effects than pairs, as answers with no order have one each."
    return text


def _change(effect: Effect, value: float) -> float:
    return value if effect.outcome.measure.outcome is None else 100 * value


def _signed(effect: Effect) -> str:
    change = _change(effect, effect.scenario.change.value)
    size = number(abs(change)) if effect.outcome.measure.outcome is None else f"{abs(change):.1f}"
    return ("−" if change < 0 else "+") + size


def _chart(effects: Sequence[Effect], findings: Findings) -> Figure | None:
    """`effects` are one outcome's, the clearest first."""
    # Among very many, the clearest of the rest are the luckiest.
    is_wide = len(effects) > _MOST_TO_CHOOSE_FROM
    drawn = [e for e in effects if not is_wide or e.is_firm or e in findings.profiles]
    named = {effect for priority in findings.priorities for effect in priority.effects}
    drawn.sort(
        key=lambda e: (e not in findings.profiles, e not in named, -e.is_firm * e.scenario.size)
    )
    if not (drawn := drawn[:_CHART_ROWS]):
        return None
    measure = effects[0].outcome.measure
    rows = [
        Row(
            effect.term.variable.wording,
            _change(effect, change.value),
            _change(effect, change.low),
            _change(effect, change.high),
            text=_signed(effect),
            detail=f"{split.exposed.label} → {split.reference.label}",
            firm=effect.is_firm,
        )
        for effect in sorted(drawn, key=lambda effect: -effect.scenario.size)
        for change, split in [(effect.scenario.change, effect.scenario.split)]
    ]
    axis = "Change in the average" if measure.outcome is None else "Change in 100 people"
    note = (
        f"{len(rows)} of the {len(effects):,} effects of what can be changed: the first screen's, "
        "then the largest that stand out, then the clearest. The table has all. "
    ) * (len(rows) < len(effects))
    note += "Each is drawn as a fall, which may be good or bad." * (
        effects[0].outcome.better is None
    )
    drawing = forest(rows, f"{axis}, largest first", reference=0)
    return Figure(wording.subject(measure), drawing, note.strip())


def _map(effects: Sequence[Effect], findings: Findings) -> list[Block]:
    """A row per regressor and a column per outcome, so that a cell needs no further label."""
    cells = {
        ((e.term.variable.wording, (e.line or e).regressor.unit), e.outcome): e for e in effects
    }
    every_row = list(dict.fromkeys(row for row, _ in cells))
    rows, columns = every_row[:_MAP_ROWS], findings.outcomes[:_MAP_COLUMNS]
    if len({outcome for _, outcome in cells}) < 2:
        return []
    grid = [[cells.get((row, column)) for column in columns] for row in rows]
    drawing = heat_map(
        [[(e.line or e).adjusted.z if e and e.is_firm else np.nan for e in row] for row in grid],
        [f"{name} ({unit})" for name, unit in rows],
        [wording.subject(outcome.measure) for outcome in columns],
        [[_map_text(effect) for effect in row] for row in grid],
        limits=(-10, 10),
        diverging=True,
    )
    note = (
        "Adjusted ratios (×) or differences, the clearest evidence first. Blue: the outcome is "
        "higher. Orange: lower. Deeper: clearer. In brackets: could be chance."
    )
    if any(effect and effect.line for row in grid for effect in row):
        note += " * A threshold or a hump fits better than this straight line; see the table."
    if len(rows) < len(every_row) or len(columns) < len(findings.outcomes):
        note += f" It shows {len(rows)} of {len(every_row):,} rows and {len(columns)} outcomes."
    return [Figure("Map of questions against outcomes", drawing, note)]


def _map_text(effect: Effect | None) -> str:
    if effect is None:
        return ""
    text = "×" * (effect.method.family != "linear")
    text += _natural(effect, (effect.line or effect).adjusted.value) + "*" * bool(effect.line)
    return text if effect.is_firm else f"({text})"


def _ratio(effect: Effect, value: float) -> float:
    is_ratio = effect.method.family != "linear" and value < _LARGEST_LOG
    return float(np.exp(value)) if is_ratio else np.nan


def _natural(effect: Effect, value: float) -> str:
    """A ratio or a difference."""
    if effect.method.family == "linear":
        return number(value)
    return wording.ratio(np.exp(value)) if value < _LARGEST_LOG else "∞"


def _profiles(findings: Findings) -> DataTable | None:
    frame = pd.DataFrame(
        {
            "Question": bands.variable.wording,
            "Answer": score.group,
            "Outcome": breakdown.variable.wording,
            "Measure": measure_label(breakdown),
            "Rows": score.rows,
            "Value": score.estimate.value,
            "Low": score.estimate.low,
            "High": score.estimate.high,
        }
        for profile in findings.profiles.values()
        for bands, breakdown in profile.items()
        for score in breakdown.groups
    )
    note = "For the first screen's questions. Nothing is allowed for but any sampling weights."
    formats = dict.fromkeys(["Value", "Low", "High"], ",.3f")
    title = "The outcome by answer"
    return DataTable(title, frame, formats, note, _TABLE_ROWS, grouped=True) if len(frame) else None


def main_table(findings: Findings) -> list[DataTable]:
    """For a paper's main text: the clearest effects, as ratios or differences."""
    shown = [effect for effect in findings.effects.each if not effect.withheld]
    shown.sort(key=lambda e: (e not in findings.profiles, e.term.is_background, e.adjusted.p))
    chosen = sorted(shown[:_MAIN_ROWS], key=lambda effect: findings.outcomes.index(effect.outcome))

    def with_interval(effect: Effect, coefficient: Coefficient | None) -> str | None:
        if coefficient is None:
            return None
        value, low, high = (_natural(effect, each) for each in astuple(coefficient.estimate))
        return f"{value} ({low} to {high})"

    frame = pd.DataFrame(
        {
            "Outcome": wording.subject(e.outcome.measure),
            "Question": e.term.variable.wording + " (background)" * e.term.is_background,
            "Unit": e.unit.removeprefix("log "),
            "Rows": e.method.rows,
            "Alone": with_interval(e, None if e.unadjusted_withheld else e.unadjusted),
            "Adjusted": with_interval(e, e.adjusted),
            "p": e.adjusted.p,
            "Corrected p": e.p_corrected,
        }
        for e in chosen
    )
    note = "In brackets: 95% intervals. “Alone” has nothing else in the model."
    if len(chosen) < len(shown):
        note += f" These are the clearest {len(chosen)} of {len(shown):,}; see the supplement."
    formats = {"p": "p", "Corrected p": "p"}
    table = DataTable("Unadjusted and adjusted effects", frame, formats, note, grouped=True)
    return [table] if chosen else []


def _table(effects: Sequence[Effect]) -> DataTable:
    note = (
        "The estimate, its standard error, its 95% interval and p come from one regression; the "
        "ratio is the estimate's exponential. “Alone” is the same coefficient with nothing else in "
        "the model. The corrected p allows for the number of tests."
    )
    formats = {"p": "p", "Corrected p": "p"}
    frame = pd.DataFrame(
        _line(each, effect.unadjusted_withheld)
        for effect in effects
        for each in (effect.line, effect)
        if each
    )
    frame = frame if frame["Ratio"].notna().any() else frame.drop(columns=_RATIOS)
    return DataTable("Adjusted effects", frame, formats, note, _TABLE_ROWS, grouped=True)


def _line(effect: Effect, hide_unadjusted: bool) -> dict[str, str | float]:
    estimate = effect.adjusted.estimate
    alone = None if hide_unadjusted else effect.unadjusted
    return {
        "Outcome": wording.subject(effect.outcome.measure),
        "Question": effect.term.variable.wording + " (background)" * effect.term.is_background,
        "Unit": effect.unit,
        "Rows": effect.method.rows,
        "Alone": alone.value if alone else np.nan,
        "Estimate": estimate.value,
        "SE": effect.adjusted.error,
        "Low": estimate.low,
        "High": estimate.high,
        **{name: _ratio(effect, x) for name, x in zip(_RATIOS, astuple(estimate), strict=True)},
        "p": effect.adjusted.p,
        "Corrected p": effect.p_corrected,
    }
