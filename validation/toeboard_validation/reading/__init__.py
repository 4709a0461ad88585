"""From a file or DataFrame to text cells, and on to answers under a codebook's column names.

Batch prediction uses this package, so it loads neither Great Expectations nor SciPy.
"""

import csv
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_validation.reading import alignment, limits, typed
from toeboard_validation.reading.delimited import read_delimited
from toeboard_validation.reading.layout import apply_layout
from toeboard_validation.reading.sheet import Sheet
from toeboard_validation.reading.workbook import read_workbook
from toeboard_validation.report import NO_ROWS, GateReport, Refused

Source: TypeAlias = Path | pd.DataFrame

FRAME_NAME = "toeboard.name"
"""The key in a DataFrame's `attrs` for what messages should call it."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_TYPED_READERS = {
    ".parquet": typed.read_parquet,
    ".pq": typed.read_parquet,
    ".jsonl": typed.read_json,
    ".ndjson": typed.read_json,
    ".json": typed.read_json,
    ".sav": typed.read_labelled,
    ".zsav": typed.read_labelled,
    ".dta": typed.read_labelled,
}
_DAMAGE = (
    pa.ArrowException,
    CalamineError,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
    ValueError,
    OSError,
    RecursionError,
)


def read_sheet(
    source: Source, codebook: Codebook | None = None, *, sheet: str | None = None
) -> Sheet:
    """The whole of a file."""
    blocks, size = [], 0
    for block in _blocks(source, sheet, alignment.expected_headers(codebook) if codebook else ()):
        blocks.append(block)
        size += block.cells.nbytes
        limits.check_limit(block.name, "bytes unpacked", size, 2 * limits.FILE_BYTES)
    cells = pa.concat_tables([block.cells for block in blocks], promote_options="default")
    return replace(
        blocks[-1],
        cells=pa.table({name: cells[name].fill_null("") for name in cells.column_names}),
        notes=tuple(dict.fromkeys(note for block in blocks for note in block.notes)),
        rows=np.concatenate([block.rows for block in blocks]),
        overflow={row: extra for block in blocks for row, extra in block.overflow.items()},
    )


def read_chunks(
    source: Source, codebook: Codebook, columns: Sequence[str], *, sheet: str | None = None
) -> Iterator[pd.DataFrame]:
    """Frames for `TableParser.parse_frame`, indexed by the spreadsheet's row numbers.

    They hold the named columns, after the id: the codebook's, or else a column headed "id".
    """
    name, is_empty = "", True
    for block in _blocks(source, sheet, alignment.expected_headers(codebook)):
        name, matched = block.name, alignment.find_columns(block, codebook)
        problems = [
            alignment.missing_column(block, c, matched) for c in columns if c not in matched
        ]
        if problems := problems + alignment.repeated_headers(block, matched, columns):
            raise Refused(GateReport(name, problems=problems, refused=True))
        if not len(block):
            continue
        answers = {
            one: alignment.column_answers(block, matched[one], codebook.columns[one])
            for one in columns
        }
        if block.overflow and columns:
            too_long = np.isin(block.rows, list(block.overflow))
            first = answers[columns[0]].astype(object)
            answers[columns[0]] = first.mask(too_long, alignment.TOO_MANY_CELLS)
        if header := _id_header(block, codebook, matched):
            name_of_id = codebook.column_with_role("id") or header
            answers = {name_of_id: block.cells[header].to_pandas(), **answers}
        is_empty = False
        yield pd.DataFrame(answers, index=range(len(block)), copy=False).set_axis(block.rows)
    if is_empty:
        raise Refused(GateReport(name, problems=[NO_ROWS], refused=True))


def _id_header(block: Sheet, codebook: Codebook, matched: dict[str, str]) -> str | None:
    if identifier := codebook.column_with_role("id"):
        return matched.get(identifier)
    return next((h for h in block.headers if h.lower() == "id" and h not in matched.values()), None)


def _blocks(source: Source, sheet: str | None, expected: Collection[str]) -> Iterator[Sheet]:
    """At least one block, or an error."""
    if isinstance(source, pd.DataFrame):
        yield typed.read_frame(source, source.attrs.get(FRAME_NAME, "the DataFrame"))
        return
    if not source.is_file():
        raise DataError(f"{source} is {'not a file' if source.exists() else 'not found'}.")
    limits.check_limit(source.name, "bytes", source.stat().st_size, limits.FILE_BYTES)
    rows = None
    try:
        for block in _open(source, sheet, expected):
            rows = (rows or 0) + len(block)
            limits.check_shape(source.name, rows, block.cells.num_columns)
            yield block
    except UnicodeError as error:
        raise DataError(f"{source.name} mixes encodings; save it as CSV UTF-8.") from error
    except _DAMAGE as error:
        raise DataError(
            f"{source.name} cannot be read ({str(error)[:120]}). It may be damaged, locked by a "
            "password, or not the format that its name says; export it again."
        ) from error
    if rows is None:
        raise DataError(f"{source.name} is empty; it needs a header row and the responses.")


def _open(path: Path, sheet: str | None, expected: Collection[str]) -> Iterator[Sheet]:
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        return iter(())
    if suffix in _TYPED_READERS:
        return _TYPED_READERS[suffix](path)
    grid = read_workbook(path, sheet, expected) if suffix in _WORKBOOKS else read_delimited(path)
    return apply_layout(grid, expected)
