"""Tables in HTML and in Excel 2003's XML, which many systems export under the ending .xls."""

from collections.abc import Iterator
from html.parser import HTMLParser

import numpy as np

from toeboard_core.errors import DataError
from toeboard_core.reading.file import File
from toeboard_core.reading.sheet import Sheet, text_table

_LARGEST_BYTES = 100_000_000
_ROW_TAGS, _CELL_TAGS = ("tr", "row"), ("td", "th", "cell")


def read_markup(file: File) -> Iterator[Sheet]:
    """The table with most cells."""
    file.limits.check(file.name, "bytes of markup", sum(map(len, file.pieces())), _LARGEST_BYTES)
    encoding, parser = file.encoding(), _Tables(file)
    with file.open_text(encoding) as text:
        parser.feed(text.read())
    rows = max(parser.tables, key=lambda table: sum(map(len, table)), default=[])
    if not any(rows):
        raise DataError(
            f"{file.name} is really a web page or XML, and holds no table. Open it in Excel and "
            "save it as .xlsx, or export the data again as CSV."
        )
    width = max(map(len, rows))
    file.limits.check_shape(file.name, len(rows), width)
    cells = text_table([[" ".join(cell.split()) for cell in row] for row in rows], width)
    yield Sheet(file.name, cells, np.arange(len(rows)) + 1, notes=file.encoding_notes(encoding))


class _Tables(HTMLParser):
    """A merged cell's text stands in its first row and column, as in a workbook."""

    def __init__(self, file: File) -> None:
        super().__init__()
        self.tables: list[list[list[str]]] = []
        self._open: list[list[list[str]]] = []
        self._file, self._cells = file, 0
        self._text_at: int | None = None
        self._merged_until: dict[int, int] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.removeprefix("ss:")
        if tag == "table":
            self.tables.append([])
            self._open.append(self.tables[-1])
            self._text_at, self._merged_until = None, {}
        elif tag in _ROW_TAGS and self._open:
            self._open[-1].append([])
            self._text_at = None
        elif tag in _CELL_TAGS and self._open and self._open[-1]:
            self._start_cell({k: int(v) for k, v in attrs if v and v.isdecimal() and len(v) < 9})
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")
        elif tag in ("comment", "script", "style"):
            self._text_at = None

    def _start_cell(self, sizes: dict[str, int]) -> None:
        table, limits = self._open[-1], self._file.limits
        at = max(len(table[-1]), sizes.get("ss:index", 1) - 1)
        while self._merged_until.get(at, 0) >= len(table):
            at += 1
        end = at + max(sizes.get("colspan", 1), sizes.get("ss:mergeacross", 0) + 1)
        self._cells += end - len(table[-1])
        limits.check_shape(self._file.name, 0, end)
        limits.check(self._file.name, "cells", self._cells, limits.workbook_cells)
        table[-1] += [""] * (end - len(table[-1]))
        if "rowspan" in sizes:
            self._merged_until |= dict.fromkeys(range(at, end), len(table) + sizes["rowspan"] - 1)
        self._text_at = at

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("ss:")
        if tag in (*_CELL_TAGS, "table"):
            self._text_at = None
        if tag == "table" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if self._text_at is not None:
            self._open[-1][-1][self._text_at] += data
