"""Chooses the reader for a source, and turns what its library raises into a message."""

import csv
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from toeboard_core.codebook import Codebook
from toeboard_core.codebook.lost_answers import lost_answers
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_core.reading import labelled, typed
from toeboard_core.reading.alignment import expected_headers, find_columns, used_headers
from toeboard_core.reading.delimited import read_delimited
from toeboard_core.reading.file import File
from toeboard_core.reading.formats import file_format
from toeboard_core.reading.layout import apply_layout
from toeboard_core.reading.limits import LIMITS
from toeboard_core.reading.notation import Conventions
from toeboard_core.reading.sheet import Sheet, joined
from toeboard_core.reading.tools import respondents
from toeboard_core.reading.totals import without_totals
from toeboard_core.reading.workbook import read_workbook

Source: TypeAlias = Path | File | pd.DataFrame

FRAME_NAME = "toeboard.name"
"""The key in a DataFrame's `attrs` for what messages should call it."""

_TYPED_READERS = {
    "parquet": typed.read_parquet,
    "json": typed.read_json,
    "spss": labelled.read_spss,
    "stata": labelled.read_stata,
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
    source: Source,
    codebook: Codebook | None = None,
    *,
    sheet: str | None = None,
    targets: Sequence[str] = (),
) -> Sheet:
    """The whole of a file. The `targets` show which sheet, header row or form is meant."""
    blocks, size = [], 0
    for block in read_blocks(source, codebook, sheet, targets):
        blocks.append(block)
        size += block.cells.nbytes
        LIMITS.check(block.name, "bytes unpacked", size, 2 * LIMITS.file_bytes)
    return joined(blocks)


def read_blocks(
    source: Source, codebook: Codebook | None, sheet: str | None, targets: Sequence[str] = ()
) -> Iterator[Sheet]:
    """At least one block, or an error."""
    if isinstance(source, pd.DataFrame):
        yield from _with_conventions(iter([_read_users_frame(source, codebook)]), is_text=False)
        return
    file, is_empty = File.at(source) if isinstance(source, Path) else source, True
    try:
        for block in _open(file, codebook, sheet, {*map(spelling_key, targets)}):
            is_empty = False
            yield block
    except UnicodeError as error:
        raise file.undecodable() from error
    except _DAMAGE as error:
        raise DataError(
            f"{file.name} cannot be read ({str(error)[:120]}). It may be damaged or locked by a "
            "password; export it again."
        ) from error
    if is_empty:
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


def _open(
    file: File, codebook: Codebook | None, sheet: str | None, targets: set[str]
) -> Iterator[Sheet]:
    if not any(file.pieces()):
        return iter(())
    kind = file_format(file)
    if kind in _TYPED_READERS:
        blocks = _within_limits(file, _TYPED_READERS[kind](file))
    else:
        expected = targets | (expected_headers(codebook) if codebook else set())
        if kind == "workbook":
            grid = read_workbook(file, sheet, expected)
        elif kind == "markup":
            from toeboard_core.reading.markup import read_markup  # Its parsers are slow to load.

            grid = read_markup(file)
        else:
            grid = read_delimited(file)
        blocks = without_totals(_within_limits(file, apply_layout(grid, expected)))
    used = targets | (used_headers(codebook) if codebook else set())
    return _with_conventions(respondents(blocks, used), is_text=kind in ("text", "markup"))


def _within_limits(file: File, blocks: Iterator[Sheet]) -> Iterator[Sheet]:
    rows = 0
    for block in blocks:
        rows += len(block)
        file.limits.check_shape(file.name, rows, block.cells.num_columns)
        yield block


def _with_conventions(blocks: Iterator[Sheet], is_text: bool) -> Iterator[Sheet]:
    shared = None
    for block in blocks:
        if shared is None or not len(shared.cells):
            # A tool writes its own columns in its own way, whatever people typed.
            asked = [header for header in block.headers if not block.about(header).is_metadata]
            shared = Conventions(block.conventions.delimiter, block.cells.select(asked), is_text)
        yield replace(block, conventions=shared)
