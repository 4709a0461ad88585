"""CSV and TSV, in blocks."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from toeboard_core.decoding import NOT_TEXT, encoding_of
from toeboard_core.errors import DataError
from toeboard_validation.reading.layout import HEAD_ROWS
from toeboard_validation.reading.limits import check_shape
from toeboard_validation.reading.sheet import Sheet, text_table

_BLOCK_BYTES = 4 << 20
_SAMPLE_BYTES = 1 << 20


def text_encoding(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_SAMPLE_BYTES), b"")
        # Plain ASCII says nothing about the encoding, and a sample must end between letters.
        sample = next((block for block in blocks if b"\0" in block or not block.isascii()), b"")
        while not sample[-2:].isascii() and (more := file.read(2)):
            sample += more
    if (encoding := encoding_of(sample)) is None:
        raise DataError(
            f"{path.name} {NOT_TEXT}; save it as CSV UTF-8 or as a workbook, or give it the "
            "ending of its real format, such as .xlsx."
        )
    return encoding


def read_delimited(path: Path) -> Iterator[Sheet]:
    encoding = text_encoding(path)
    with path.open(encoding=encoding, newline="") as file:
        head = file.read(_SAMPLE_BYTES).removeprefix("\ufeff")
    declared = re.match(r'"?sep=(.)"?[,;\t]*\r?\n', head, re.IGNORECASE)
    head = head[declared.end() :] if declared else head
    delimiter = declared[1] if declared else max(",;\t|", key=lambda one: _fit(head, one))
    lengths = Counter(len(row) for row in _records(head, delimiter) if row)
    if not lengths:
        return
    # The usual length of a row is read fastest, but the first wide row is the header.
    usual = max(lengths, key=lambda length: (length > 1, lengths[length], length))
    width = next(length for length in lengths if length >= usual)
    check_shape(path.name, 0, width)
    try:
        yield from _Blocks(path, encoding, delimiter, width, hidden_rows=int(bool(declared)))
    except pa.ArrowInvalid as error:
        if "straddling" not in str(error):
            raise
        raise DataError(
            f"{path.name} has a row of more than {_BLOCK_BYTES >> 20} MB, which is the limit; "
            'look for a quote (") that is opened and never closed.'
        ) from error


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
        self, path: Path, encoding: str, delimiter: str, width: int, hidden_rows: int
    ) -> None:
        self._path, self._encoding, self._delimiter = path, encoding, delimiter
        self._width, self._hidden_rows = width, hidden_rows
        self._ragged: dict[int, str] = {}
        self._next_row = 1

    def __iter__(self) -> Iterator[Sheet]:
        names = [str(at) for at in range(self._width)]
        with pyarrow.csv.open_csv(
            pa.input_stream(self._path, compression=None),
            pyarrow.csv.ReadOptions(
                column_names=names,
                encoding=self._encoding.replace("utf_8", "utf8"),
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
        self._ragged[row.number] = row.text
        return "skip"

    def _merge(self, cells: pa.Table) -> Sheet:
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
        sheet = Sheet(self._path.name, cells, rows, overflow=overflow, delimiter=self._delimiter)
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
