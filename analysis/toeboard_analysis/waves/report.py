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
    Figures,
    Heading,
    Prose,
    Report,
    Section,
)
from toeboard_analysis.page.blocks import Tone
from toeboard_analysis.page.charts import Row, forest
from toeboard_analysis.page.text import cell, p_at_most
from toeboard_analysis.waves.changes import Basis, Change
from toeboard_analysis.waves.checkup import Checkup
from toeboard_analysis.waves.comparison import LEFT_OUT, Comparison
from toeboard_analysis.waves.measures import Unit
from toeboard_analysis.waves.wording import (
    FOR_LOGS,
    at_a_glance,
    caveats,
    difference_format,
    figure,
    headline,
    label,
    movement,
    other_changes,
    rounded,
    scale_note,
    score,
    shared_decimals,
    supported_decimals,
    unscored,
    verdict,
)

_MOST_CARDS, _MOST_MARKS = 6, 10
_TITLES = {
    "target": "Outcomes",
    "scale": "Scales",
    "question": "Questions",
    "background": "Who answered",
}
_UNITS: dict[Unit, tuple[str, str]] = {
    "share": ("shares", "percentage points"),
    "rating": ("mean ratings", "points of the answer scale"),
    "number": ("means", "each line's own unit"),
}
_TONES: dict[str, Tone] = {"Better": "good", "Worse": "caution", "Within noise": "quiet"}
_METHOD = (
    "A share or a mean score is compared between the waves by the Cochran-Mantel-Haenszel test, "
    "checked by shuffling where answers are few. Where ids show that people answered in both "
    "waves, each one's two answers are paired.",
    "Holm's correction keeps the chance of even one false finding to 5% among the overall "
    "changes, of which the outcomes get half, and to 5% among those at single sites. Intervals are "
    "95% and uncorrected. A change is unclear if it would count alone, but not as one of so many.",
    "A change is rounded to the digits that its interval supports, and a corrected p is rounded "
    "up. The JSON output is exact.",
    "The effect is the change in standard deviations: 0.2 is small, 0.5 medium and 0.8 large.",
    "A change after an intervention does not show that the intervention caused it, and a change "
    "within noise does not show that nothing changed.",
)


def wave_report(comparison: Comparison) -> Report:
    sections = [Section("What changed", list(_findings(comparison)))]
    for section, title in _TITLES.items():
        if changes := [change for change in comparison.changes if change.section == section]:
            sections.append(Section(title, list(_detail(title, changes, comparison.basis))))
    if comparison.champion:
        sections.append(Section("The champion", list(_champion(comparison.champion))))
    if comparison.sites:
        sections.append(Section("Sites", list(_sites(comparison.sites))))
    sections.append(Section("Method", [_rows(comparison), Bullets(_METHOD)]))
    part = "period" if comparison.is_log else "wave"
    rows = f"{comparison.old_rows:,} rows of the old {part}, {comparison.new_rows:,} of the new"
    old, new = comparison.files
    title = f"{f'{old} and {new}' if old and new else comparison.name}: two {part}s compared"
    return Report(title, rows + ", weighted" * comparison.weighted, comparison.simulated, sections)


def _findings(comparison: Comparison) -> Iterator[Block]:
    if comparison.is_log:
        yield Prose(FOR_LOGS, "caution")
    if outcomes := comparison.outcomes:
        yield Heading(headline(comparison))
        yield _cards(outcomes)
    elif not comparison.is_log:
        yield Prose(headline(comparison))
    if said := other_changes(comparison):
        yield Prose(said)
    if found := [change for change in comparison.findings if change.section != "target"]:
        yield _cards(found)
    if champion := comparison.champion:
        yield Prose(champion.reason, "good" if champion.retrain is False else "caution")
    if comparison.no_champion:
        yield Prose(comparison.no_champion)
    if lines := caveats(comparison):
        yield Bullets(lines)


def _cards(changes: Sequence[Change]) -> Cards:
    return Cards([_card(change) for change in changes[:_MOST_CARDS]])


def _card(change: Change) -> Card:
    subject, old, new = at_a_glance(change)
    lines = [f"{verdict(change)}: {movement(change)}", *[scale_note(change)] * bool(change.scale)]
    return Card(subject, f"{old} → {new}", lines, _TONES.get(verdict(change), "plain"))


def _rows(comparison: Comparison) -> DataTable:
    files = {}
    for which, compared in (("old", comparison.old_rows), ("new", comparison.new_rows)):
        left = comparison.left_out[which]
        reasons = {f"Left out: {why}": getattr(left, key) for key, why in LEFT_OUT.items()}
        files[which.title()] = {"Read": compared + left.total, **reasons, "Compared": compared}
    frame = pd.DataFrame(files)
    note = "A row that skips a question is left out of that question alone."
    return DataTable("Rows", frame[frame.any(axis=1)].reset_index(names="Rows"), note=note)


def _champion(checkup: Checkup) -> Iterator[Block]:
    yield Prose(checkup.reason)
    if checkup.targets:
        name = f"{checkup.model}/{checkup.version}"
        scores = pd.DataFrame(
            {
                "Target": one.target,
                "When trained": score(one.metric, one.trained),
                "On the new wave": score(one.metric, one.now),
                "Rows": one.rows,
            }
            for one in checkup.targets
        )
        levels = pd.DataFrame(
            {
                "Target": f"{one.target}: {one.answer or 'mean'}",
                "Predicted": figure(one.predicted, one.answer),
                "Observed": figure(one.observed, one.answer),
            }
            for one in checkup.targets
        )
        note = "On rows that answer the target and that it was not fitted on, with 95% intervals."
        yield DataTable(f"Scores of {name}", scores, note=note)
        yield DataTable("Overall level on the new wave", levels)
    if said := unscored(checkup):
        yield Prose(said)


def _sites(changes: Sequence[Change]) -> Iterator[Block]:
    if found := [change for change in changes if change.changed]:
        yield from _tables("Changes beyond noise at single sites", found)
    else:
        yield Prose(
            "No single site changed beyond noise. At a small site, only a large change shows."
        )
    yield Prose("A site is not shown where its figure would give people's answers away.", "quiet")
    yield Details("Every site and question", _tables("All sites", changes))


def _detail(title: str, changes: Sequence[Change], basis: Basis) -> Iterator[Block]:
    """Years and hours share no axis, so numbers get no chart."""
    alike = [one for one in _by_unit(changes) if one[0].unit != "number"]
    if charts := [_chart(title, one, is_exact=basis == "respondents") for one in alike]:
        yield Figures(charts)
    yield from _tables(title, changes)


def _chart(title: str, changes: Sequence[Change], is_exact: bool) -> Figure:
    """A change that is built from the sites' is drawn as it is printed: see `rounded`."""
    kind, unit = _UNITS[changes[0].unit]
    scale, rows = 100 if changes[0].unit == "share" else 1, []
    for change in changes[:_MOST_MARKS]:
        decimals = supported_decimals(change)
        printed, exact = rounded(change, decimals), change.shift
        drawn = [exact.change, exact.low, exact.high] if is_exact else printed
        marks = scale * drawn[0], scale * drawn[1], scale * drawn[2]
        text = cell(printed[0], difference_format(change, decimals))
        rows.append(Row(label(change), *marks, text, firm=change.changed))
    note = "Filled marks are beyond noise."
    if not is_exact:
        note += " Positions are rounded, so that they give no small site away."
    if len(changes) > len(rows):
        note += f" These are the first {len(rows)} of the table's {len(changes):,} lines."
    return Figure(f"{title}: {kind}", forest(rows, f"Change, in {unit}", reference=0), note)


def _tables(title: str, changes: Sequence[Change]) -> list[DataTable]:
    return [_table(title, alike) for alike in _by_unit(changes)]


def _table(title: str, changes: Sequence[Change]) -> DataTable:
    decimals, has_scales = shared_decimals(changes), any(change.scale for change in changes)
    rows = [
        ({"Site": change.site} if change.site else {})
        | {
            "Question": label(change),
            "Verdict": verdict(change),
            "Old": change.old,
            "New": change.new,
            **dict(zip(("Change", "Low", "High"), rounded(change, decimals), strict=True)),
            "Effect": round(change.shift.effect, 2),
            "Corrected p": p_at_most(change.p_corrected),
            "Old rows": change.old_rows,
            "New rows": change.new_rows,
        }
        | ({"Scored from": change.scale or ""} if has_scales else {})
        for change in changes
    ]
    formats = dict.fromkeys(("Change", "Low", "High"), difference_format(changes[0], decimals))
    formats |= {"Effect": "+.2f", "Corrected p": "short p"}
    kind, unit = _UNITS[changes[0].unit]
    note = f"The change and its 95% interval are in {unit}"
    if changes[0].unit == "share":
        formats |= {"Old": ".1%", "New": ".1%"}
        note += " (in the workbook, fractions)"
    size = "change" if changes[0].unit == "share" else "effect"
    note += f". Those beyond noise come first, and then the largest {size}s."
    return DataTable(f"{title}: {kind}", pd.DataFrame(rows), formats, note)


def _by_unit(changes: Sequence[Change]) -> list[list[Change]]:
    groups = ([change for change in changes if change.unit == unit] for unit in _UNITS)
    return [_by_size(group) for group in groups if group]


def _by_size(changes: Sequence[Change]) -> list[Change]:
    def size(change: Change) -> float:
        return abs(change.shift.change if change.unit == "share" else change.shift.effect)

    return sorted(changes, key=lambda change: (not change.changed, -size(change)))
