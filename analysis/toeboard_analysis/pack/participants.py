"""The participant flow: from the responses read to those behind each outcome."""

from collections.abc import Mapping, Sequence

import pandas as pd

from toeboard_analysis.page import Block, DataTable, Figure
from toeboard_analysis.page.drawing import INK, LINE_HEIGHT, Canvas, canvas, drawn
from toeboard_analysis.page.text import wrap
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_validation.dataset import Dataset

_MOST_DRAWN, _LABEL_LETTERS = 8, 60
# In inches.
_WIDTH, _SPINE, _ASIDE, _GAP, _PADDING = 6.6, 2.5, 5.1, 0.35, 0.08


Analysed = Mapping[str, tuple[int, int]]
"""By target, the fewest and the most rows in its regressions."""


def participant_flow(dataset: Dataset, analysed: Analysed) -> list[Block]:
    gate, targets = dataset.report, dataset.codebook.targets
    answered = [int(dataset.values[target.name].count()) for target in targets]
    kept = f"Responses kept (n = {gate.accepted:,})"
    if gate.duplicates:
        repeats = f"{gate.duplicates:,}"
        repeats = repeats if gate.duplicates >= SMALLEST_GROUP else f"under {SMALLEST_GROUP}"
        kept += f"\nof which {repeats} repeat another"
    stages = [f"Responses read (n = {gate.read:,})", kept]
    outcomes = [
        f"{wrap(target.wording, _LABEL_LETTERS, 1)} (n = {count:,})"
        for target, count in zip(targets[:_MOST_DRAWN], answered, strict=False)
    ]
    if outcomes:
        more = [f"and {len(targets) - _MOST_DRAWN} more"] * (len(targets) > _MOST_DRAWN)
        stages.append("\n".join(["Answered each outcome:", *outcomes, *more]))
    used = {
        name: f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        for name, (fewest, most) in analysed.items()
    }
    if lines := [
        f"{wrap(target.wording, _LABEL_LETTERS, 1)} (n = {used[target.name]})"
        for target in targets[:_MOST_DRAWN]
        if target.name in used
    ]:
        stages.append("\n".join(["Analysed in the regressions:", *lines]))
    excluded = f"Set aside: failed the codebook's\nchecks (n = {gate.quarantined:,})"
    if gate.repeated:
        excluded += f"\nAlready in another file (n = {gate.repeated:,})"
    frame = pd.DataFrame({"Outcome": [target.wording for target in targets], "Answered": answered})
    frame["Not answered"] = len(dataset) - frame["Answered"]
    frame["Share missing"] = frame["Not answered"] / len(dataset)
    note = "Of the responses kept. “Not answered” includes those who were not asked."
    if used:
        frame["Analysed"] = [used.get(target.name) for target in targets]
        note += (
            " A regression leaves out those with no weight, and may leave out those who skipped "
            "one of its questions."
        )
    return [
        Figure("Participant flow", _diagram(stages, excluded)),
        DataTable("Responses to each outcome", frame, {"Share missing": ".1%"}, note),
    ]


@drawn
def _diagram(stages: Sequence[str], excluded: str) -> Canvas:
    """Boxes down a spine, and one beside its first arrow."""
    heights = [LINE_HEIGHT * (stage.count("\n") + 1) + 2 * _PADDING for stage in stages]
    gaps = [2.5 * _GAP, *[_GAP] * (len(stages) - 2), _PADDING]
    height = sum(heights) + sum(gaps) + _PADDING
    figure = canvas(_WIDTH, height, fitted=False)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(height, 0))
    axes.set_axis_off()

    def box(text: str, x: float, y: float) -> None:
        frame = {"boxstyle": "square,pad=0.6", "facecolor": "white", "edgecolor": INK}
        axes.text(x, y, text, ha="center", va="center", bbox=frame, zorder=4)

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, start, arrowprops=style)

    top = _PADDING
    for number, (stage, own, gap) in enumerate(zip(stages, heights, gaps, strict=True), start=1):
        box(stage, _SPINE, top + own / 2)
        if number < len(stages):
            arrow((_SPINE, top + own / 2), (_SPINE, top + own + gap))
        top += own + gap
    level = _PADDING + heights[0] + gaps[0] / 2
    arrow((_SPINE, level), (_ASIDE - 1.1, level))
    box(excluded, _ASIDE, level)
    return figure
