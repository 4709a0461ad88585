"""Excel workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_core.reading.file import File
from toeboard_core.reading.formats import file_format
from toeboard_core.reading.layout import HEAD_ROWS
from toeboard_core.reading.sheet import Sheet
from toeboard_core.reading.typed import cell_texts
from toeboard_core.reading.worksheets import Outline, best_fit, continues

_CELLS_PER_BLOCK = 1_000_000
_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</)')


EVERY_SHEET = "*"
"""Excel allows no sheet this name."""


class SeveralSheets(DataError):
    """They may be sites, waves, or a raw and a cleaned copy, so only the user can choose."""

    def __init__(self, name: str, sheets: Sequence[str], remedy: str) -> None:
        super().__init__(name, sheets, remedy)
        self.sheets = list(sheets)

    def __str__(self) -> str:
        name, sheets, remedy = self.args
        return (
            f"{name} has the same columns on the sheets {_quoted(sheets)}, and reading one would "
            f"leave out the others' rows. {remedy}"
        )


def read_workbook(file: File, choice: str | None, expected: Collection[str]) -> Iterator[Sheet]:
    _check_size(file)
    with file.open() as stream, closing(CalamineWorkbook.from_filelike(stream)) as workbook:
        sheet, notes = _choose(workbook, file, choice, expected)
        tab = sheet.name if len(workbook.sheet_names) > 1 else None
    if sheet.start is None:
        return
    rows, first = sheet.iter_rows(preserve_errors=True), 1
    while block := list(islice(rows, max(HEAD_ROWS, _CELLS_PER_BLOCK // sheet.width))):
        columns = {str(at): cell_texts(cells) for at, cells in enumerate(zip(*block, strict=True))}
        numbers = first + np.arange(len(block))
        yield Sheet(file.name, pa.table(columns), numbers, notes=notes, tab=tab)
        first += len(block)


def sheet_names(file: File) -> list[str]:
    """The worksheets of a file that has been read. Other formats have none."""
    if file_format(file) != "workbook":
        return []
    with file.open() as stream, closing(CalamineWorkbook.from_filelike(stream)) as workbook:
        return [one.name for one in workbook.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]


def _choose(
    workbook: CalamineWorkbook, file: File, choice: str | None, expected: Collection[str]
) -> tuple[CalamineSheet, tuple[str, ...]]:
    sheets = [one for one in workbook.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    titles = [one.name for one in sheets]
    if choice not in (None, EVERY_SHEET):
        named = [title for title in titles if spelling_key(title) == spelling_key(choice)]
        named += [title for at, title in enumerate(titles, 1) if str(at) == str(choice)]
        if not named:
            raise DataError(f'{file.name} has no sheet "{choice}"; it has {_quoted(titles)}.')
        return load(named[0]), ()

    visible = [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible] or titles
    if len(visible) == 1:
        return load(visible[0]), ()
    outlines = [Outline.of(title, load(title), expected) for title in visible]
    best, is_upload = best_fit(outlines), isinstance(file.content, bytes)  # It has no options.
    alike = [one.title for one in outlines if one is best or continues(one, best, load)]
    if len(alike) > 1:
        option = "" if is_upload else ", or name one with --sheet"
        raise SeveralSheets(file.name, alike, f"Save each sheet as a file of its own{option}.")
    others = [one.title for one in outlines if one is not best and one.cells]
    note = f'{file.name}: read the sheet "{best.title}", not {_quoted(others)}.'
    note += " --sheet chooses another." * (not is_upload)
    return load(best.title), (note,) if others else ()


def _quoted(titles: Sequence[str]) -> str:
    return ", ".join(f'"{title}"' for title in titles)


def _check_size(file: File) -> None:
    """The library holds a sheet as one rectangle, so a lone far-off cell costs gigabytes."""
    limits, what = file.limits, "cells between A1 and its last filled cell"
    with file.open() as stream:
        if not zipfile.is_zipfile(stream):
            return
        archive = zipfile.ZipFile(stream)
        if not any(re.search(r"(?i)workbook\.|content\.xml", one) for one in archive.namelist()):
            raise DataError(
                f"{file.name} is really a zip archive or a document, and no workbook; unpack it, "
                "or export the table as CSV."
            )
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(file.name, "bytes unpacked", unpacked, limits.unpacked_workbook_bytes)
        for member in filter(_WORKSHEET.fullmatch, archive.namelist()):
            # The size that a sheet states can be stale, or stretched by formatting alone.
            width = 0
            with archive.open(member) as xml:
                while piece := xml.read(1 << 20):
                    if cells := _FILLED_CELL.findall(piece):
                        width = max(width, *map(_place, {letters for letters, _ in cells}))
                        area = width * int(cells[-1][1])
                        limits.check(file.name, what, area, limits.workbook_cells)


def _place(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
