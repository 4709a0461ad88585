"""A comparison of waves as a page."""

from collections.abc import Iterator, Sequence

import pandas as pd

from toeboard_analysis.page import (
    Block,
    Bullets,
    Card,
    Cards,
    DataTable,
    Details,
    Figure,
    Prose,
    Report,
    Section,
)
from toeboard_analysis.page.charts import Row, forest
from toeboard_analysis.page.drawing import WIDE
from toeboard_analysis.page.text import p_at_most
from toeboard_analysis.waves.changes import Change
from toeboard_analysis.waves.checkup import Checkup
from toeboard_analysis.waves.comparison import Comparison
from toeboard_analysis.waves.wording import (
    caveats,
    figure,
    headline,
    label,
    movement,
    rounded,
    score,
)

_MOST_CARDS, _MOST_MARKS = 6, 20
_TITLES = {"target": "Outcomes", "scale": "Scales", "question": "Questions"}
_METHOD = (
    "A share or a mean score is compared between the waves by the Cochran-Mantel-Haenszel test, "
    "checked by shuffling where answers are few. Where ids show that people answered in both "
    "waves, each one's two answers are paired.",
    "Holm's correction keeps the chance of even one false finding to 5% among the overall "
    "changes, and to 5% among those at single sites. Intervals are 95% and uncorrected.",
    "A change is rounded to the digits that its interval supports, and a corrected p is rounded "
    "up. The figures of --json are exact.",
    "The effect is the change in standard deviations: 0.2 is small, 0.5 medium and 0.8 large.",
    "A change after an intervention does not show that the intervention caused it, and a change "
    "within noise does not show that nothing changed.",
)


def wave_report(comparison: Comparison) -> Report:
    sections = [Section("What changed", list(_findings(comparison)))]
    if comparison.champion:
        sections.append(Section("The champion", list(_champion(comparison.champion))))
    for section, title in _TITLES.items():
        if changes := [change for change in comparison.changes if change.section == section]:
            sections.append(Section(title, [_chart(title, changes), _table(title, changes)]))
    if comparison.sites:
        sections.append(Section("Sites", list(_sites(comparison.sites))))
    sections.append(Section("Method", [Bullets(_METHOD)]))
    rows = f"{comparison.old_rows:,} rows in the old wave, {comparison.new_rows:,} in the new"
    return Report(f"{comparison.name}: two waves compared", rows, comparison.simulated, sections)


def _findings(comparison: Comparison) -> Iterator[Block]:
    yield Prose(headline(comparison))
    if found := comparison.findings[:_MOST_CARDS]:
        yield Cards(
            [
                Card(
                    label(c),
                    f"{figure(c.old, c.answer)} → {figure(c.new, c.answer)}",
                    [movement(c)],
                )
                for c in found
            ]
        )
    if champion := comparison.champion:
        yield Prose(champion.reason, "good" if champion.retrain is False else "caution")
    if lines := caveats(comparison):
        yield Bullets(lines)


def _champion(checkup: Checkup) -> Iterator[Block]:
    yield Prose(checkup.reason)
    if checkup.targets:
        rows = [
            {
                "Target": one.target,
                "Rows": one.rows,
                "When trained": score(one.metric, one.trained),
                "On the new wave": score(one.metric, one.now),
                "Level of": one.answer or "mean",
                "Predicted": figure(one.predicted, one.answer),
                "Observed": figure(one.observed, one.answer),
            }
            for one in checkup.targets
        ]
        note = "On rows that it was not fitted on, with 95% intervals."
        yield DataTable(f"{checkup.model}/{checkup.version}", pd.DataFrame(rows), note=note)


def _sites(changes: Sequence[Change]) -> Iterator[Block]:
    if found := [change for change in changes if change.changed]:
        yield _table("Changes beyond noise at single sites", found)
    else:
        yield Prose(
            "No single site changed beyond noise. At a small site, only a large change shows."
        )
    yield Prose("A site is not shown where its figure would give people's answers away.", "quiet")
    yield Details("Every site and question", [_table("All sites", changes)])


def _chart(title: str, changes: Sequence[Change]) -> Figure:
    rows = []
    for change in _by_size(changes)[:_MOST_MARKS]:
        moved = change.shift
        unit = moved.effect / moved.change if moved.change else 0
        text = f"{figure(change.old, change.answer)} → {figure(change.new, change.answer)}"
        effect, low, high = (value * unit for value in rounded(change))
        rows.append(Row(label(change), effect, low, high, text, firm=change.changed))
    drawing = forest(rows, "Change, in standard deviations", reference=0, width=WIDE)
    shown = f"the {len(rows)} largest changes" if len(changes) > len(rows) else "change"
    return Figure(f"{title}: {shown}", drawing, "Filled marks are beyond noise.")


def _table(title: str, changes: Sequence[Change]) -> DataTable:
    rows = [
        ({"Site": change.site} if change.site else {})
        | {
            "Question": label(change),
            "Old rows": change.old_rows,
            "New rows": change.new_rows,
            "Old": change.old,
            "New": change.new,
            **dict(zip(("Change", "Low", "High"), rounded(change), strict=True)),
            "Effect": round(change.shift.effect, 2),
            "Corrected p": p_at_most(change.p_corrected),
            "Beyond noise": change.changed,
        }
        for change in _by_size(changes)
    ]
    formats = dict.fromkeys(("Change", "Low", "High"), "+g")
    formats |= {"Effect": "+.2f", "Corrected p": "short p"}
    note = "A line that names an answer gives the share who chose it; the others give a mean."
    return DataTable(title, pd.DataFrame(rows), formats, note)


def _by_size(changes: Sequence[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (not change.changed, -abs(change.shift.effect)))
