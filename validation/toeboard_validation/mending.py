"""`set-aside.csv`: the bad rows go out to be mended, and come back in place of the originals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from toeboard_core.codebook import Codebook
from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.errors import DataError
from toeboard_core.reading.alignment import find_columns
from toeboard_core.reading.sheet import Sheet

FILE, ROW, WHAT_TO_MEND = "source file", "source row", "what to mend"


def with_mended_rows(sheets: Sequence[Sheet], codebook: Codebook | None) -> list[Sheet]:
    """A mended row keeps the original's id and other cells that the file of bad rows leaves out."""
    originals = [one for one in sheets if not {FILE, ROW} <= {*one.headers}]
    if not originals:
        return list(sheets)
    for mended in (one for one in sheets if {FILE, ROW} <= {*one.headers}):
        table = mended.cells.to_pandas()
        for name, rows in table.groupby(FILE):
            at = _position(str(name), originals, mended.name)
            originals[at] = _mended(originals[at], rows, codebook, mended.name)
    return originals


def _position(name: str, originals: Sequence[Sheet], where: str) -> int:
    named = [at for at, one in enumerate(originals) if spelling_key(one.name) == spelling_key(name)]
    if not named and len(originals) > 1:
        raise DataError(f"{where} mends rows of {name}, which is not among the files given.")
    return named[0] if named else 0


def _mended(original: Sheet, rows: pd.DataFrame, codebook: Codebook | None, where: str) -> Sheet:
    numbers = pd.to_numeric(rows[ROW], errors="coerce")
    rows = rows.set_axis(numbers)[~numbers.duplicated(keep="last").to_numpy()].sort_index()
    headers = _headers(original, list(rows.columns), codebook)
    is_mended = np.isin(original.rows, rows.index)
    before = original.cells.filter(is_mended).to_pandas().set_axis(original.rows[is_mended])
    for number, row in rows.iterrows():
        if number not in before.index or not (
            number in original.overflow or _is_same_row(row, before.loc[number], headers)
        ):
            raise DataError(
                f"{where} mends row {row[ROW]} of {original.name}, but that row is another one "
                "now. Give the file as it was when it was checked, or check it again."
            )
    # Where cells had slipped sideways, those that were not mended cannot be trusted.
    before.loc[before.index.isin(list(original.overflow)), before.columns[1:]] = ""
    before[list(headers.values())] = rows[list(headers)].to_numpy()
    cells = {
        header: pc.replace_with_mask(
            original.cells[header].combine_chunks(),
            is_mended,
            pa.array(before[header], pa.string()),
        )
        for header in original.headers
    }
    note = f"Rows of {original.name} that are read as mended in {where}: {len(rows):,}."
    overflow = {row: extra for row, extra in original.overflow.items() if row not in rows.index}
    return replace(
        original, cells=pa.table(cells), overflow=overflow, notes=(*original.notes, note)
    )


def _headers(original: Sheet, names: Sequence[str], codebook: Codebook | None) -> dict[str, str]:
    """From the mended file's headers, which are the codebook's names, to the original's."""
    own = {spelling_key(header): header for header in original.headers}
    if codebook:
        own |= {spelling_key(name): one for name, one in find_columns(original, codebook).items()}
    return {name: own[spelling_key(name)] for name in names if spelling_key(name) in own}


def _is_same_row(mended: pd.Series, before: pd.Series, headers: Mapping[str, str]) -> bool:
    """Bar the cells that were to be mended, most must be as they were."""
    todo = str(mended.get(WHAT_TO_MEND, ""))
    same = [
        answer_key(mended[name]) == answer_key(before[header])
        for name, header in headers.items()
        if f'"{name}"' not in todo
    ]
    return sum(same) >= 0.7 * len(same) - 0.5
