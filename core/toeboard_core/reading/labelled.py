"""SPSS and Stata files. Answers that the file declares missing come back blank."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from toeboard_core.reading.epochs import Writer, date_writer
from toeboard_core.reading.file import File
from toeboard_core.reading.sheet import Facts, Sheet
from toeboard_core.reading.typed import cell_text, read_frame

_LARGEST_COUNT = 1e15  # Past the year 9999 in milliseconds.


def read_spss(file: File) -> Iterator[Sheet]:
    yield _sheet(file, *_read(file, "read_sav", file.given_encoding))


def read_stata(file: File) -> Iterator[Sheet]:
    yield _sheet(file, *_read(file, "read_dta", file.given_encoding))


def _read(file: File, reader: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    read = getattr(pyreadstat, reader)
    # The library knows only a few of the date formats, and would convert missing codes too.
    options = {"encoding": encoding, "user_missing": True, "disable_datetime_conversion": True}
    try:
        with file.open() as stream:
            _, meta = read(stream, metadataonly=True, **options)
        file.limits.check_shape(file.name, meta.number_rows or 0, meta.number_columns or 0)
        with file.open() as stream:
            frame, meta = read(stream, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(str(error)) from error
    return frame, meta


def _sheet(file: File, frame: pd.DataFrame, meta: Any) -> Sheet:
    variables = {header: _variable(header, column, meta) for header, column in frame.items()}
    answers = pd.DataFrame({header: column for header, (column, _) in variables.items()})
    return read_frame(answers, file.name, facts={h: facts for h, (_, facts) in variables.items()})


def _variable(header: str, column: pd.Series, meta: Any) -> tuple[pd.Series, Facts]:
    storage = meta.readstat_variable_types[header]
    labels = meta.variable_value_labels.get(header, {})
    if storage != "string":
        # Stata's missing values .a to .z come as letters, in the cells and among the labels.
        column = pd.to_numeric(column, errors="coerce").astype(float)
        labels = {code: label for code, label in labels.items() if not isinstance(code, str)}
    if storage == "float":
        column = _as_typed(column)
    missing = []
    for span in meta.missing_ranges.get(header, []):
        low, high = span["lo"], span["hi"]
        codes = [low] if low == high else sorted({*labels, *column.dropna().unique()})
        missing += [code for code in codes if low <= code <= high]
    column = column.mask(column.isin(missing)) if missing else column
    labels = {code: labels[code] for code in sorted(labels) if code not in missing}
    if storage != "string" and (write := date_writer(meta.original_variable_types[header] or "")):
        column, labels, missing = _dates(column, write), {}, []
    return column, Facts(
        wording=meta.column_names_to_labels.get(header),
        labels={cell_text(code): label for code, label in labels.items()},
        missing=tuple(dict.fromkeys(map(cell_text, missing))),
        is_ordered=meta.variable_measure.get(header) == "ordinal",
    )


def _as_typed(column: pd.Series) -> pd.Series:
    """The shortest decimal that single precision rounds alike: 0.1, and not 0.10000000149."""
    codes, distinct = pd.factorize(column.to_numpy(np.float32), use_na_sentinel=False)
    shortest = np.where(distinct % 1 == 0, distinct, distinct.astype(str).astype(float))
    return pd.Series(shortest[codes])


def _dates(column: pd.Series, write: Writer) -> pd.Series:
    is_date = column.abs() < _LARGEST_COUNT
    written = column.mask(is_date).map(cell_text).astype(object)
    if is_date.any():
        written[is_date] = write(np.floor(column[is_date]).to_numpy(np.int64))
    return written
