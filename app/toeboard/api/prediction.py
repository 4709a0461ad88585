"""Batch prediction."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard.api.models import open_store
from toeboard_registry import versions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Predicted:
    model: str
    version: int
    output: Path
    rows: int
    unscored: int
    """Rows left empty but for their `problem`."""
    first_problem: str | None
    warnings: list[str]


def predict(
    data: "str | PathLike[str] | pd.DataFrame",
    output: str | PathLike[str],
    model: str | None = None,
    *,
    sheet: str | None = None,
) -> Predicted:
    """Writes a prediction per row to a CSV file or workbook, which appears only when complete."""
    import pandas as pd

    from toeboard_core.predictor import Predictor, model_warnings
    from toeboard_validation.reading import read_chunks
    from toeboard_validation.writing import protect_inputs, write_csv, write_xlsx

    source, output = data if isinstance(data, pd.DataFrame) else Path(data), Path(output)
    protect_inputs(output, [source])
    version = versions.resolve(open_store(), model)
    predictor = Predictor.open(version.folder)
    answers = predictor.parser.columns
    rows, unscored, first_problem = 0, 0, None

    def predictions() -> Iterator[pd.DataFrame]:
        nonlocal rows, unscored, first_problem
        last_row = None
        for chunk in read_chunks(source, predictor.model.codebook, answers, sheet=sheet):
            identifiers, predicted = chunk.drop(columns=answers), predictor.predict(chunk)
            if identifiers.columns.empty:
                predicted = _with_empty_rows(predicted, last_row)
                last_row = predicted.index[-1]
            problems = predicted["problem"][predicted["problem"] != ""]
            rows, unscored = rows + len(predicted), unscored + len(problems)
            if first_problem is None and len(problems):
                first_problem = f"Row {problems.index[0]}. {problems.iloc[0]}."
            yield pd.concat([identifiers.reindex(predicted.index), predicted], axis=1)

    if output.suffix.lower() == ".xlsx":
        write_xlsx(output, {"Predictions": pd.concat(predictions())})
    else:
        write_csv(output, predictions())
    warnings = model_warnings(predictor)
    return Predicted(version.name, version.number, output, rows, unscored, first_problem, warnings)


def _with_empty_rows(predicted: "pd.DataFrame", last_row: int | None) -> "pd.DataFrame":
    """Without an id, only its place ties a prediction to a person, so the reader's gaps stay."""
    first = predicted.index[0] if last_row is None else last_row + 1
    spread = predicted.reindex(range(first, predicted.index[-1] + 1))
    return spread.fillna({"problem": "The row holds no answers"})
