"""Chooses the reader for a source, and turns what its library raises into a message."""

import csv
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from toeboard_core.codebook import Codebook
from toeboard_core.codebook.lost_answers import lost_answers
from toeboard_core.errors import DataError
from toeboard_core.reading import labelled, typed
from toeboard_core.reading.alignment import expected_headers, find_columns
from toeboard_core.reading.delimited import read_delimited
from toeboard_core.reading.file import File
from toeboard_core.reading.layout import apply_layout
from toeboard_core.reading.limits import LIMITS
from toeboard_core.reading.sheet import Sheet
from toeboard_core.reading.workbook import read_workbook

Source: TypeAlias = Path | File | pd.DataFrame

FRAME_NAME = "toeboard.name"
"""The key in a DataFrame's `attrs` for what messages should call it."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_TYPED_READERS = {
    ".parquet": typed.read_parquet,
    ".pq": typed.read_parquet,
    ".jsonl": typed.read_json,
    ".ndjson": typed.read_json,
    ".json": typed.read_json,
    ".sav": labelled.read_spss,
    ".zsav": labelled.read_spss,
    ".dta": labelled.read_stata,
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
    for block in read_blocks(source, codebook, sheet):
        blocks.append(block)
        size += block.cells.nbytes
        LIMITS.check(block.name, "bytes unpacked", size, 2 * LIMITS.file_bytes)
    cells = pa.concat_tables([block.cells for block in blocks], promote_options="default")
    return replace(
        blocks[-1],
        cells=pa.table({name: cells[name].fill_null("") for name in cells.column_names}),
        notes=tuple(dict.fromkeys(note for block in blocks for note in block.notes)),
        rows=np.concatenate([block.rows for block in blocks]),
        overflow={row: extra for block in blocks for row, extra in block.overflow.items()},
    )


def read_blocks(source: Source, codebook: Codebook | None, sheet: str | None) -> Iterator[Sheet]:
    """At least one block, or an error."""
    if isinstance(source, pd.DataFrame):
        yield _read_users_frame(source, codebook)
        return
    file, rows = File.at(source) if isinstance(source, Path) else source, None
    try:
        for block in _open(file, codebook, sheet):
            rows = (rows or 0) + len(block)
            file.limits.check_shape(file.name, rows, block.cells.num_columns)
            yield block
    except UnicodeError as error:
        raise DataError(f"{file.name} mixes encodings; save it as CSV UTF-8.") from error
    except _DAMAGE as error:
        raise DataError(
            f"{file.name} cannot be read ({str(error)[:120]}). It may be damaged, locked by a "
            "password, or not the format that its name says; export it again."
        ) from error
    if rows is None:
        raise DataError(f"{file.name} is empty; it needs a header row and the responses.")


def _read_users_frame(frame: pd.DataFrame, codebook: Codebook | None) -> Sheet:
    sheet = typed.read_frame(frame, frame.attrs.get(FRAME_NAME, "the DataFrame"))
    if codebook is None:
        return sheet
    # From the right, as a named index has become columns on the left.
    cells = dict(zip(sheet.headers[::-1], [c for _, c in frame.items()][::-1], strict=False))
    for name, header in find_columns(sheet, codebook).items():
        column = codebook.columns[name]
        if (
            header in cells
            and column.holds_answers
            and (lost := lost_answers(column, cells[header]))
        ):
            raise DataError(f'Column "{name}": an answer {lost[1]}.')
    return sheet


def _open(file: File, codebook: Codebook | None, sheet: str | None) -> Iterator[Sheet]:
    if not any(file.pieces()):
        return iter(())
    if file.suffix in _TYPED_READERS:
        return _TYPED_READERS[file.suffix](file)
    expected = expected_headers(codebook) if codebook else set()
    if file.suffix in _WORKBOOKS:
        return apply_layout(read_workbook(file, sheet, expected), expected)
    return apply_layout(read_delimited(file), expected)
