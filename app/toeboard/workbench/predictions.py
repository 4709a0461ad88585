"""A prediction job, and what its result screen shows."""

from pathlib import Path
from typing import Any

import toeboard
from toeboard.workflows.models import open_store
from toeboard_core.errors import DataError
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.readable import INTENDED_USE, accuracy_of, readable_columns
from toeboard_core.reading.alignment import find_columns
from toeboard_core.reading.chunks import MissingColumns, read_chunks
from toeboard_registry import versions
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
    cards = predictor.model.manifest.targets
    accuracies = [
        f'"{target.wording}": {accuracy}'
        for target in predictor.targets
        if (accuracy := accuracy_of(cards[target.name])) and not cards[target.name].has_weak_label
    ]
    counts = {"rows": done.rows, "scored": done.rows - done.unscored}
    return {
        "cautions": [unscored] * bool(done.unscored) + done.warnings,
        "predictions": counts
        | {"use": INTENDED_USE, "accuracies": accuracies}
        | _preview(predictor, path),
    }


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
