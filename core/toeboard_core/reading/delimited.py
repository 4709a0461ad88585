"""CSV and TSV, in blocks."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from toeboard_core.errors import DataError
from toeboard_core.reading.file import SAMPLE_BYTES, File
from toeboard_core.reading.layout import HEAD_ROWS
from toeboard_core.reading.notation import Conventions
from toeboard_core.reading.sheet import Sheet, text_table

_BLOCK_BYTES = 4 << 20
_LINES_PER_ROW = 5  # Allows for empty lines, and for answers that run over several.


def read_delimited(file: File) -> Iterator[Sheet]:
    encoding = file.encoding()
    with file.open_text(encoding, newline="") as text:
        head = text.read(SAMPLE_BYTES).removeprefix("\ufeff")
    if "\0" in head:
        raise DataError(
            f"{file.name}, read as {encoding}, holds NUL characters. It is damaged, or in another "
            "encoding; save it as CSV UTF-8."
        )
    delimiter, declared = sniff_delimiter(head)
    head = head[declared:]
    lengths = Counter(len(row) for row in _records(head, delimiter) if row)
    if not lengths:
        return
    # The usual length of a row is read fastest, but the first wide row is the header.
    usual = max(lengths, key=lambda length: (length > 1, lengths[length], length))
    width = next(length for length in lengths if length >= usual)
    file.limits.check_shape(file.name, 0, width)
    # An empty line costs a whole row of cells, so a small file can unpack to a huge table.
    cells = width * sum(map(_count_lines, file.pieces())) // _LINES_PER_ROW
    file.limits.check(file.name, "cells, counting empty rows", cells, file.limits.cells)
    try:
        yield from _Blocks(file, encoding, delimiter, width, hidden_rows=int(bool(declared)))
    except pa.ArrowInvalid as error:
        if "invalid UTF8" in str(error):
            raise UnicodeError from error
        if "straddling" not in str(error):
            raise
        raise DataError(
            f"{file.name} has a row of more than {_BLOCK_BYTES >> 20} MB, which is the limit; "
            'look for a quote (") that is opened and never closed.'
        ) from error


def _count_lines(piece: bytes) -> int:
    characters = np.frombuffer(piece, np.uint8)
    return max(int(np.count_nonzero(characters == ending)) for ending in b"\r\n")


def sniff_delimiter(head: str, is_ragged: bool = False) -> tuple[str, int]:
    """The delimiter, and the length of Excel's `sep=` line if the text starts with one."""
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\r?\n', head, re.IGNORECASE):
        return declared[1], declared.end()
    if is_ragged:
        # A comma may also stand inside an item, so it must be on more lines than any other.
        lines = head.splitlines()
        return max("\t;|,", key=lambda one: sum(one in line for line in lines)), 0
    return max(",;\t|", key=lambda one: _fit(head, one)), 0


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _BLOCK_BYTES))
    lines = io.StringIO(text, newline="")
    return islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS)


def _fit(head: str, delimiter: str) -> tuple[int, int]:
    """How many rows it splits into the same number of cells, and that number."""
    lengths = Counter(len(row) for row in _records(head, delimiter) if len(row) > 1)
    return max(((rows, length) for length, rows in lengths.items()), default=(0, 0))


class _Blocks:
    """Arrow reads the rows of the right length, and hands back the others to be padded."""

    def __init__(
        self, file: File, encoding: str, delimiter: str, width: int, hidden_rows: int
    ) -> None:
        self._file, self._encoding, self._delimiter = file, encoding, delimiter
        self._width, self._hidden_rows = width, hidden_rows
        self._ragged: dict[int, str] = {}
        self._next_row = 1

    def __iter__(self) -> Iterator[Sheet]:
        names = [str(at) for at in range(self._width)]
        with pyarrow.csv.open_csv(
            self._file.open(),
            pyarrow.csv.ReadOptions(
                column_names=names,
                encoding=self._encoding.replace("utf-8-sig", "utf-8"),
                block_size=_BLOCK_BYTES,
                use_threads=False,  # Only then does Arrow number the rows it hands back.
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=self._keep_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ) as reader:
            for batch in reader:
                yield self._merge(pa.Table.from_batches([batch]))
        if self._ragged:
            yield self._merge(text_table([], self._width))

    def _keep_ragged(self, row: pyarrow.csv.InvalidRow) -> str:
        if len(self._ragged) <= self._file.limits.rows:
            self._ragged[row.number] = row.text
        return "skip"

    def _merge(self, cells: pa.Table) -> Sheet:
        self._file.limits.check_shape(self._file.name, len(self._ragged), self._width)
        waiting = np.array(list(self._ragged), dtype=np.int64)
        numbers = np.arange(self._next_row, self._next_row + len(cells) + len(waiting) + 1)
        free = numbers[~np.isin(numbers, waiting)]
        rows, self._next_row = free[: len(cells)], free[len(cells)]
        due = waiting[waiting < self._next_row]
        records = [next(_records(self._ragged.pop(n), self._delimiter), []) for n in due]
        if records:
            rows = np.concatenate([rows, due])
            order = rows.argsort()
            cells = pa.concat_tables([cells, text_table(records, self._width)]).take(order)
            rows = rows[order]
        overflow = {
            int(number) - self._hidden_rows: record[self._width :]
            for number, record in zip(due, records, strict=True)
            if "".join(record[self._width :]).strip()
        }
        rows = rows - self._hidden_rows
        sheet = Sheet(
            self._file.name,
            cells,
            rows,
            overflow=overflow,
            conventions=Conventions(self._delimiter),
            notes=self._file.encoding_notes(self._encoding),
        )
        self._refuse_open_quote(sheet)
        return sheet.keep(rows > 0)

    def _refuse_open_quote(self, sheet: Sheet) -> None:
        """A quote that is never closed swallows the rows after it, and nothing else shows it."""
        by, count = re.escape(self._delimiter), min(self._width - 1, 100)
        whole_row = rf"[\r\n]([^{by}\r\n]*{by}){{{max(count, 1)}}}"
        for column in sheet.cells.columns:
            if not any(
                b"\n" in (c.buffers()[2] or pa.py_buffer(b"")).to_pybytes() for c in column.chunks
            ):
                continue
            suspects = pc.match_substring_regex(column, whole_row).to_numpy()
            for at in np.flatnonzero(suspects):
                if self._holds_rows(column[int(at)].as_py()):
                    raise DataError(
                        f'{sheet.name} row {sheet.rows[at]}: a cell opens with a quote (") that '
                        "is not closed, so the rows after it run together; remove or close it."
                    )

    def _holds_rows(self, text: str) -> bool:
        """Prose has a space after each comma; rows of a table do not."""
        lines = text.splitlines()[1:]
        tight = re.compile(rf"{re.escape(self._delimiter)}(?! )")
        return any(len(tight.findall(line)) >= max(self._width - 1, 1) for line in lines)
