"""A prediction job, and what its result screen shows."""

from pathlib import Path
from typing import Any

import toeboard
from toeboard.workflows.models import open_store
from toeboard_core.errors import DataError, ModelError
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.readable import INTENDED_USE, accuracy_of, readable_columns
from toeboard_core.reading.alignment import find_columns
from toeboard_core.reading.chunks import MissingColumns, read_chunks
from toeboard_core.reading.sources import read_sheet
from toeboard_registry import versions
from toeboard_registry.rescoring import training_overlap
from toeboard_validation.drafting.doubts import quoted

_PREVIEWED_ROWS = 15


def predict_file(path: Path, options: dict[str, Any], folder: Path) -> dict[str, Any]:
    version = versions.resolve(open_store(), options["model"])
    predictor = Predictor.open(version.folder)
    try:
        done = toeboard.predict(path, **(options | {"output": folder / options["output"]}))
    except MissingColumns as error:
        # Its own remedy is to edit the codebook, which would not change a trained model's.
        found = find_columns(error.sheet, predictor.model.codebook)
        needed = predictor.parser.columns
        lacking = [name for name in needed if name not in found]
        raise DataError(
            f"{error.sheet.name} lacks {len(lacking)} of the {len(needed)} columns that this model "
            f"needs: {quoted(lacking)}.\nChoose another file, or head its columns as they were in "
            "the file that the model learnt from."
        ) from None
    if done.unscored == done.rows:
        raise DataError(f"No row could be predicted. {done.first_problem or ''}")
    unscored = f"Rows that could not be predicted: {done.unscored:,}. {done.first_problem}"
    cautions = [_training_rows(version, predictor, path), done.unscored and unscored]
    cards = predictor.model.manifest.targets
    accuracies = [
        f'"{target.wording}": {accuracy}'
        for target in predictor.targets
        if (accuracy := accuracy_of(cards[target.name])) and not cards[target.name].has_weak_label
    ]
    counts = {"rows": done.rows, "scored": done.rows - done.unscored}
    return {
        "cautions": [*filter(None, cautions), *done.warnings],
        "predictions": counts
        | {"use": INTENDED_USE, "accuracies": accuracies}
        | _preview(predictor, path),
    }


def _training_rows(version: versions.Version, predictor: Predictor, path: Path) -> str | None:
    sheet = read_sheet(path, predictor.model.codebook)
    flattery = "Predictions for such rows look more accurate than those for new rows will be."
    try:
        overlap = training_overlap(open_store(), version, predictor.model, sheet)
    except ModelError:
        return f"Whether the model learnt from any of these rows cannot be told. {flattery}"
    if not overlap.rows:
        return None
    if not overlap.is_exact:  # Different people may give the same answers.
        return (
            f"About {overlap.rows:,} of these {len(sheet):,} rows have the same answers as rows "
            f"that the model learnt from, and may be those rows. {flattery}"
        )
    if overlap.rows == len(sheet):
        return f"The model learnt from all {len(sheet):,} of these rows. {flattery}"
    return f"The model learnt from {overlap.rows:,} of these {len(sheet):,} rows. {flattery}"


def _preview(predictor: Predictor, path: Path) -> dict[str, Any]:
    """With no ids, which may be names."""
    chunk = next(read_chunks(path, predictor.model.codebook, predictor.parser.columns))
    predicted = predictor.predict(chunk.answers.iloc[:_PREVIEWED_ROWS], chunk.headers)
    scored = predicted[predicted.iloc[:, 0].notna()]
    targets = [(question, list(parts)) for question, parts in readable_columns(predictor, scored)]
    by_row = zip(*(cells for _, parts in targets for _, cells in parts), strict=True)
    cells = dict(zip(scored.index, by_row, strict=True))
    return {
        "questions": [[question, [name for name, _ in parts]] for question, parts in targets],
        "first": [
            {"row": row, "cells": cells.get(row, ()), "problem": problem}
            for row, problem in predicted["problem"].items()
        ],
    }
