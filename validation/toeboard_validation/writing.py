"""The one place that writes CSV files and workbooks, with users' text kept as text."""

import codecs
import errno
import hashlib
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from toeboard_core.atomic import atomic_write, scratch_folder
from toeboard_core.errors import DataError

if TYPE_CHECKING:
    from xlsxwriter import Workbook

WORKBOOK_ROWS = 1_048_575
FORMULA_START = r"[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_FILE_NAME_BYTES = 255
_CELLS_IN_MEMORY = 2_000_000  # About 500 MB.
_NO_ROOM = "The disk is full. Free some space, or choose another place."
_REMEDIES = {
    errno.ENOSPC: _NO_ROOM,
    errno.EDQUOT: _NO_ROOM,
    errno.EFBIG: _NO_ROOM,
    errno.EROFS: "Its folder is read-only. Choose another place.",
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM),
        "Close it if it is open in Excel or another program, or choose another place.",
    ),
}


def file_name(wanted: str) -> str:
    """As it is if a file system takes it; otherwise with a digest in place of its middle."""
    encoded = wanted.encode()
    if len(encoded) <= _FILE_NAME_BYTES:
        return wanted
    start, end = (part.decode(errors="ignore") for part in (encoded[:90], encoded[-30:]))
    return f"{start}-{hashlib.sha256(encoded).hexdigest()[:8]}-{end}"


def protect_inputs(output: Path, inputs: Iterable[object]) -> None:
    """Refuses an output that is one of the input paths, under whatever name."""
    paths = [Path(given) for given in inputs if isinstance(given, str | os.PathLike)]
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise DataError(f"{output} is also an input; choose another name for the output.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` only once it is complete."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial:
            yield partial
    except OSError as error:
        if error.errno not in _REMEDIES:
            raise
        raise DataError(f"{path} cannot be written. {_REMEDIES[error.errno]}") from error


def write_csv(
    path: Path, frames: pd.DataFrame | Iterable[pd.DataFrame], *, for_excel: bool = False
) -> None:
    """Writes one frame, or its chunks in turn, as UTF-8 and without the index.

    Excel takes a file for UTF-8 only if it opens with a byte-order mark, which scripts trip on.
    """
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(codecs.BOM_UTF8 if for_excel else b"")
        for number, frame in enumerate([frames] if isinstance(frames, pd.DataFrame) else frames):
            names = _inert(pa.array(map(str, frame.columns), pa.string())).to_pylist()
            table = pa.table([_cells(column) for _, column in frame.items()], names=names)
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not number))


def write_xlsx(path: Path, sheets: Mapping[str, pd.DataFrame]) -> None:
    """Writes a sheet per frame. Excel limits a sheet's name to 31 characters."""
    import xlsxwriter

    if any(len(frame) > WORKBOOK_ROWS for frame in sheets.values()):
        raise DataError(f"A workbook holds {WORKBOOK_ROWS:,} rows at most; write a .csv file.")
    # Zipped in memory: on a full disk, XlsxWriter would leave a file open that fails again at exit.
    archive = io.BytesIO()
    # XlsxWriter's temporary files have names, so it gets them only where memory could run out.
    fits = sum(frame.size for frame in sheets.values()) <= _CELLS_IN_MEMORY
    temporary = nullcontext() if fits else scratch_folder(path.parent)
    with replacing(path) as partial, temporary as folder:
        options = {
            "in_memory": fits,
            "constant_memory": not fits,
            "tmpdir": folder,
            "nan_inf_to_errors": True,
            "remove_timezone": True,
            "default_date_format": "yyyy-mm-dd",
        }
        workbook = xlsxwriter.Workbook(archive, options)
        for name, frame in sheets.items():
            _add_sheet(workbook, name, frame)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        partial.write_bytes(archive.getbuffer())


def _add_sheet(workbook: "Workbook", name: str, frame: pd.DataFrame) -> None:
    sheet = workbook.add_worksheet(name)
    # Left to itself, `write` takes text for a formula, an array formula or a link.
    sheet.add_write_handler(str, type(sheet).write_string)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, max(frame.shape[1] - 1, 0), 18)
    sheet.write_row(0, 0, map(str, frame.columns), workbook.add_format({"bold": True}))
    cells = frame.astype(object).where(frame.notna(), None)
    for number, row in enumerate(cells.itertuples(index=False), start=1):
        sheet.write_row(number, 0, [str(c) if isinstance(c, str) else c for c in row])


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    return _inert(pa.array(column.astype("str"), from_pandas=True).cast(pa.string()))


def _inert(text: pa.Array) -> pa.Array:
    """An apostrophe stops a spreadsheet from running the text. A signed number needs none."""
    risky = pc.match_substring_regex(text, f"^{FORMULA_START}")
    if not pc.any(risky).as_py():
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
