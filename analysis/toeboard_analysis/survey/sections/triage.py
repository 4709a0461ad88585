"""The model card's part on descriptions: what is read, and how much can be coded automatically."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toeboard_analysis.page import Block, DataTable, Prose
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.inference.stored_model import StoredModel

if TYPE_CHECKING:
    from toeboard_analysis.survey.performance import Performance

_MOST_CLASSES_DRAWN, _MOST_MISTAKES = 12, 15
USE = (
    "It suggests the codes below for a written report, and says which suggestions a person must "
    "review. It is not for hiring, discipline, pay or any other decision about one person."
)
LIMITS = (
    "It goes by the words used. It does not follow grammar, so “not hurt” can read as “hurt”.",
    "The scores hold for reports written like these. Check them on a new site, form or language.",
    "It repeats the habits and mistakes of whoever coded these records.",
    "It seldom suggests a code that is rare in these records.",
    "A prediction for an outcome that is not shown to beat the baseline should not be used.",
)


def verdicts(model: StoredModel) -> list[Block]:
    """What a reader should see first."""
    if model.manifest.text is None:
        return []
    variables = model.codebook.variables
    said = [
        Prose(f"{card.triage.scores(variables[name].wording)} {card.triage.advice()}")
        for name, card in model.manifest.targets.items()
        if card.triage
    ]
    return [*said, Prose(model.manifest.text.caution, "caution")]


def details(model: StoredModel) -> Iterator[Block]:
    if (text := model.manifest.text) is None:
        return
    encoder = ""
    if text.encoder:
        encoder = (
            f" It also uses the encoder {text.encoder.name} (SHA-256 {text.encoder.sha256[:12]}…)."
        )
    yield Prose(
        f"It keeps weights for {text.terms:,} hashed words, stems and pairs of words. Rare words "
        f"and those that look like names are left out, and no description is stored.{encoder}"
    )
    rows = [
        {
            "Outcome": model.codebook.variables[name].wording,
            "Top three": triage.top_three_accuracy,
            "Guessing three": triage.guess_top_three_accuracy,
            "Automatic": triage.automatic_share,
            "Right of those": triage.automatic_accuracy,
            "Threshold": triage.threshold,
        }
        for name, card in model.manifest.targets.items()
        if (triage := card.triage)
    ]
    if rows:
        frame = pd.DataFrame(rows).set_index("Outcome").astype(np.float64)
        note = (
            "From held-out predictions, with similar descriptions counted once. Guessing names the "
            "three commonest codes. Automatic is the share "
            "whose confidence reaches the threshold, which leaves a margin for chance."
        )
        formats = dict.fromkeys(frame.columns, ".0%") | {"Threshold": ".2f"}
        yield DataTable("Triage", frame.reset_index(), formats, note)


def is_wide(performance: "Performance") -> bool:
    """Whether its confusion matrix is too large to read."""
    return performance.target.width > _MOST_CLASSES_DRAWN


def commonest_mistakes(performance: "Performance") -> Iterator[DataTable]:
    confusion = performance.confusion
    assert confusion
    counts = confusion.counts.round().astype(int)
    rows = [
        (confusion.actual[actual], confusion.predicted[predicted], counts[actual, predicted])
        for actual, predicted in np.argwhere(counts >= SMALLEST_GROUP).tolist()
        if confusion.actual[actual] != confusion.predicted[predicted]
    ]
    if rows:
        rows.sort(key=lambda row: -row[2])
        frame = pd.DataFrame(rows[:_MOST_MISTAKES], columns=["Coded as", "Predicted", "Records"])
        note = "Codes that are often taken for each other may need a clearer rule, or merging."
        yield DataTable(f"Commonest mistakes: {performance.target.wording}", frame, note=note)
