"""Batch prediction."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard.workflows.models import open_store
from toeboard_core.errors import DataError
from toeboard_core.inference.triage import NEEDS_REVIEW
from toeboard_registry import versions

if TYPE_CHECKING:
    import pandas as pd

    from toeboard_core.reading.chunks import Chunk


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
    encoding: str | None = None,
    readable: bool = False,
) -> Predicted:
    """Writes a prediction per row to a CSV file or workbook, which appears only when complete.

    With `readable` it is for people, not programs, and reads as the prediction page does.
    """
    import pandas as pd

    from toeboard_core.inference.predictor import Predictor
    from toeboard_core.inference.readable import PROBLEM, prediction_warnings, readable_table
    from toeboard_core.reading.chunks import read_chunks
    from toeboard_core.reading.file import File
    from toeboard_registry.training_rows import TrainingRows
    from toeboard_validation.writing import protect_inputs, write_csv, write_xlsx

    source, output = data if isinstance(data, pd.DataFrame) else Path(data), Path(output)
    protect_inputs(output, [source])
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise DataError(f"{output}: the name of a predictions file must end in .csv or .xlsx.")
    if readable and output.suffix.lower() != ".csv":
        # In a workbook the percentages would be text, which sorts 8% above 25%.
        raise DataError(f"{output}: readable predictions go in a .csv file, which Excel opens.")
    store = open_store()
    version = versions.resolve(store, model)
    predictor = Predictor.open(version.folder)
    answers = predictor.parser.columns
    tally, training_rows = _Tally(), TrainingRows(store, version)

    def predictions(numbered: bool) -> Iterator[pd.DataFrame]:
        file = File.at(source, encoding) if isinstance(source, Path) else source
        for chunk in read_chunks(file, predictor.model.codebook, answers, sheet=sheet):
            parsed = predictor.parser.parse_frame(chunk.answers)
            predicted = predictor.predict_parsed(chunk.answers, parsed, chunk.headers)
            training_rows.add(parsed)
            tally.add(chunk, predicted)
            if readable:
                yield readable_table(predictor, predicted, str(version), chunk.ids)
                continue
            ids = predicted.index.to_series(name="row") if numbered else chunk.ids
            if ids is None and tally.has_gaps:
                raise _OutOfLine
            yield pd.concat([ids, predicted], axis=1)

    def write(frames: Iterator[pd.DataFrame]) -> None:
        if output.suffix.lower() == ".xlsx":
            write_xlsx(output, {"Predictions": pd.concat(frames)})
        else:
            write_csv(output, frames, for_excel=readable)

    warnings = prediction_warnings(predictor)
    try:
        write(predictions(numbered=False))
    except _OutOfLine:
        tally, training_rows = _Tally(), TrainingRows(store, version)
        write(predictions(numbered=True))
        warnings.append('The file has empty rows, so match predictions to it by the column "row".')
    problem = PROBLEM if readable else "problem"
    if tally.doubtful:
        causes = ["too few answers or one far outside the training data"] * bool(
            predictor.model.manifest.encoding.features
        )
        causes = ["no word that the model knows"] * bool(predictor.text) + causes
        warnings.append(
            f'Rows not to act on, with {", or ".join(causes)}: {tally.doubtful:,}. See "{problem}".'
        )
    warnings += [
        f'Rows whose "{name}" needs review: {count:,}.'
        + f' See "{name}{NEEDS_REVIEW}".' * (not readable)
        for name, count in tally.to_review.items()
    ]
    counts = tally.rows, tally.unscored, tally.first_problem
    warnings = [*tally.notes, *training_rows.warnings(), *warnings]
    return Predicted(version.name, version.number, output, *counts, warnings)


class _OutOfLine(Exception):
    """With no id and empty rows left out, a prediction would sit beside the wrong person."""


@dataclass
class _Tally:
    rows: int = 0
    unscored: int = 0
    doubtful: int = 0
    first_problem: str | None = None
    first_row: int = 0
    has_gaps: bool = False
    notes: list[str] = field(default_factory=list)
    to_review: Counter[str] = field(default_factory=Counter)
    """By target."""

    def add(self, chunk: "Chunk", predicted: "pd.DataFrame") -> None:
        """`predicted` is indexed by the spreadsheet's row numbers."""
        self.notes += [note for note in chunk.notes if note not in self.notes]
        if not self.rows:
            self.first_row = (chunk.last_header_row or predicted.index[0] - 1) + 1
        self.rows += len(predicted)
        self.has_gaps = predicted.index[-1] - self.first_row >= self.rows
        unscored = predicted["problem"][predicted.iloc[:, 0].isna()]
        self.unscored += len(unscored)
        self.doubtful += int((predicted["problem"] != "").sum()) - len(unscored)
        for name in predicted:
            if f"{name}{NEEDS_REVIEW}" in predicted and f"{name}_confidence" in predicted:
                self.to_review[name] += int(predicted[f"{name}{NEEDS_REVIEW}"].sum())
        if self.first_problem is None and len(unscored):
            self.first_problem = f"Row {unscored.index[0]}. {unscored.iloc[0]}."
