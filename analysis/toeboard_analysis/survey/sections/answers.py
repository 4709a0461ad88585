"""How the answers are distributed."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from toeboard_analysis.page import Block, DataTable, Details, Section
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.findings import Findings
from toeboard_core.arrays import Floats

_PAGE_ROWS = 2000


def section(findings: Findings) -> Section:
    targets = [bands for bands in findings.bands.values() if bands.variable.role == "target"]
    others = [bands for bands in findings.bands.values() if bands.variable.role != "target"]
    weights = findings.design.weights
    blocks: list[Block] = []
    if targets:
        blocks.append(_table("Answers to the outcomes", targets, weights))
    if others:
        table = _table("Answers to the questions", others, weights)
        blocks += [Details("Every other question", [table]) if targets else table]
    return Section("Answers", blocks)


def _table(title: str, variables: Sequence[Bands], weights: Floats | None) -> DataTable:
    rows = [row for bands in variables for row in _rows(bands, weights)]
    frame = pd.DataFrame(rows, columns=["Question", "Answer", "Responses", "Share"])
    note = "Shares are of those who answered. An answer given by under five is pooled with another."
    note += " Shares are weighted; responses count people." * (weights is not None)
    return DataTable(
        title, frame, {"Responses": ",.0f", "Share": "bar"}, note, _PAGE_ROWS, grouped=True
    )


def _rows(bands: Bands, weights: Floats | None) -> Iterator[tuple[str, str, float, float]]:
    wording = bands.variable.wording
    if not bands.can_be_shown:
        reason = "Withheld, to protect a small group" if bands.members else "Nobody answered"
        yield wording, reason, np.nan, np.nan
        return
    totals = np.bincount(bands.factor.codes + 1, weights)[1:]
    for label, size, total in zip(bands.labels, bands.sizes, totals, strict=True):
        yield wording, label, size, total / totals.sum()
