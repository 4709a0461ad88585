"""Batch prediction."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard.api.models import open_store
from toeboard_core.errors import DataError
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
        for chunk in read_chunks(source, predictor.model.codebook, answers, sheet=sheet):
            predicted = predictor.predict(chunk)
            problems = predicted["problem"][predicted["problem"] != ""]
            rows, unscored = rows + len(chunk), unscored + len(problems)
            if first_problem is None and len(problems):
                first_problem = f"Row {problems.index[0]}. {problems.iloc[0]}."
            yield pd.concat([chunk.drop(columns=answers), predicted], axis=1)
        if not rows:
            raise DataError("There are no rows to predict below the header.")

    if output.suffix.lower() == ".xlsx":
        write_xlsx(output, {"Predictions": pd.concat(predictions())})
    else:
        write_csv(output, predictions())
    warnings = model_warnings(predictor)
    return Predicted(version.name, version.number, output, rows, unscored, first_problem, warnings)
