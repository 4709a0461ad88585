"""Sources whose columns have names and types: DataFrames, Parquet and JSON."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from toeboard_core.errors import DataError
from toeboard_core.reading.file import File
from toeboard_core.reading.layout import name_columns
from toeboard_core.reading.limits import LIMITS
from toeboard_core.reading.sheet import Facts, Sheet

_CELLS_PER_BLOCK = 2_000_000
_RECORDS_PER_BLOCK = 20_000
_FIRST_ROW = 2  # Under the header, as if saved and opened in a spreadsheet.


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, list | tuple | set | np.ndarray):
        return "; ".join(map(cell_text, cell))
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)


def cell_texts(cells: Iterable[object]) -> pa.Array:
    return pa.array([cell_text(cell) for cell in cells], pa.string())


def _column_text(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return cell_texts([*column.cat.categories, None]).take(
            column.cat.codes.to_numpy(np.int64) % (len(column.cat.categories) + 1)
        )
    if column.dtype.kind not in "biufM" and not isinstance(column.dtype, pd.StringDtype):
        return cell_texts(column.tolist())
    cells = pa.array(column, from_pandas=True)
    if column.dtype.kind == "f":
        sizes = np.abs(column.to_numpy(np.float64, na_value=0))
        # Arrow would write a long identifier as 1.2e+10.
        if ((sizes <= 2**53) & (sizes == np.floor(sizes))).all():
            cells = cells.cast(pa.int64())
    return pc.fill_null(cells.cast(pa.string()), "")


def read_frame(
    frame: pd.DataFrame,
    name: str,
    rows: Sequence[int] | None = None,
    facts: Mapping[str, Facts] | None = None,
) -> Sheet:
    LIMITS.check_shape(name, *frame.shape)
    if named := [level for level in frame.index.names if level and level not in frame]:
        frame = frame.reset_index(named)
    described = []
    for header, column in frame.items():
        about = (facts or {}).get(header, Facts())
        if getattr(column.dtype, "ordered", False):
            order = map(cell_text, column.cat.categories)
            about = replace(about, labels={text: text for text in order}, is_ordered=True)
        values = column.cat.categories if column.dtype == "category" else column
        described.append(replace(about, is_boolean=pd.api.types.infer_dtype(values) == "boolean"))
    cells = pa.table({str(at): _column_text(one) for at, (_, one) in enumerate(frame.items())})
    numbers = np.arange(len(frame)) + _FIRST_ROW if rows is None else np.array(rows, np.int64)
    return name_columns(Sheet(name, cells, numbers), list(map(str, frame.columns)), described)


def read_parquet(file: File) -> Iterator[Sheet]:
    from pyarrow.parquet import ParquetFile

    with file.open() as stream, ParquetFile(stream) as parquet:
        width, first = len(parquet.schema_arrow), _FIRST_ROW
        file.limits.check_shape(file.name, parquet.metadata.num_rows, width)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        unpacked = sum(group.total_byte_size for group in groups)
        file.limits.check(file.name, "bytes unpacked", unpacked, 2 * file.limits.file_bytes)
        yield read_frame(parquet.schema_arrow.empty_table().to_pandas(), file.name)
        for batch in parquet.iter_batches(_CELLS_PER_BLOCK // max(width, 1)):
            frame = batch.to_pandas(integer_object_nulls=True)
            yield read_frame(frame, file.name, range(first, first + len(frame)))
            first += len(frame)


def read_json(file: File) -> Iterator[Sheet]:
    """JSON Lines, or one array of objects. A key left out of a record is a missing answer."""
    keys: dict[str, None] = {}
    encoding = file.encoding()
    records = _json_records(file, encoding)
    while block := dict(islice(records, _RECORDS_PER_BLOCK)):
        for number, record in block.items():
            if not isinstance(record, dict):
                raise DataError(f'{file.name} row {number}: expected {{"column": "answer", ...}}.')
            if record.keys() != keys.keys():
                keys |= dict.fromkeys(record)
        file.limits.check_shape(file.name, len(block), len(keys))
        columns = {key: [record.get(key) for record in block.values()] for key in keys}
        sheet = read_frame(pd.DataFrame(columns, dtype=object), file.name, list(block))
        yield replace(sheet, notes=file.encoding_notes(encoding))


def _json_records(file: File, encoding: str) -> Iterator[tuple[int, Any]]:
    with file.open_text(encoding) as text:
        for number, line in enumerate(text, start=1):
            line = line.lstrip("\ufeff").strip()
            try:
                if line.startswith("[") and number == 1:
                    yield from enumerate(json.loads(line + "\n" + text.read()), start=1)
                elif line:
                    yield number, json.loads(line)
            except json.JSONDecodeError as error:
                raise DataError(
                    f"{file.name} line {number + error.lineno - 1} is not valid JSON "
                    f"({error.msg}); write one object on each line, or one array of objects."
                ) from error
