"""SPSS and Stata files. Answers that the file declares missing come back blank."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from toeboard_core.reading.epochs import Writer, date_writer, is_business_date
from toeboard_core.reading.file import File, detect_encoding
from toeboard_core.reading.sheet import Facts, Sheet
from toeboard_core.reading.typed import cell_text, read_frame

_LARGEST_COUNT = 1e15  # Past the year 9999 in milliseconds.


def read_spss(file: File) -> Iterator[Sheet]:
    yield _sheet(file, *_read(file, "read_sav", _given_encoding(file)))


def read_stata(file: File) -> Iterator[Sheet]:
    with file.open() as stream:
        is_unicode = re.search(rb"<release>(11[89]|12\d)", stream.read(40))
    if is_unicode or file.given_encoding:
        yield _sheet(file, *_read(file, "read_dta", None if is_unicode else _given_encoding(file)))
        return
    # Before Stata 14 a file does not state its encoding. Latin-1 gives back its very bytes.
    frame, meta = _read(file, "read_dta", "ISO-8859-1")
    words = "\n".join(text for text in _texts(frame, meta) if not text.isascii())
    encoding = detect_encoding(words.encode("latin-1")) or "utf-8"
    if words:
        frame, meta = _read(file, "read_dta", _iconv_name(encoding))
    sheet = _sheet(file, frame, meta)
    yield replace(sheet, notes=(*file.encoding_notes(encoding), *sheet.notes))


def _given_encoding(file: File) -> str | None:
    return _iconv_name(file.encoding()) if file.given_encoding else None


def _iconv_name(encoding: str) -> str:
    return (
        encoding.replace("_", "-").replace("iso8859", "iso-8859").replace("mac-roman", "macintosh")
    )


def _texts(frame: pd.DataFrame, meta: Any) -> Iterator[str]:
    yield from filter(None, meta.column_labels)
    for labels in meta.value_labels.values():
        yield from labels.values()
    for header, storage in meta.readstat_variable_types.items():
        if storage == "string":
            yield from frame[header].dropna().unique()


def _read(file: File, reader: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    read = getattr(pyreadstat, reader)
    # The library knows only a few of the date formats, and would convert missing codes too.
    options: dict[str, object] = {
        "encoding": encoding,
        "user_missing": True,
        "disable_datetime_conversion": True,
    }
    try:
        with file.open() as stream:
            _, meta = read(stream, metadataonly=True, **options)
        file.limits.check_shape(file.name, meta.number_rows or 0, meta.number_columns or 0)
        if meta.number_rows is None:  # SPSS need not state it.
            most = min(file.limits.rows, file.limits.cells // max(meta.number_columns, 1))
            options["row_limit"] = most + 1
        with file.open() as stream:
            frame, meta = read(stream, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        is_undecodable = re.search("encoding|character set", str(error))
        raise (UnicodeError if is_undecodable else ValueError)(str(error)) from error
    file.limits.check_shape(file.name, *frame.shape)
    return frame, meta


def _sheet(file: File, frame: pd.DataFrame, meta: Any) -> Sheet:
    undated = [h for h in frame if is_business_date(meta.original_variable_types[h] or "")]
    variables = {h: _variable(h, column, meta) for h, column in frame.items() if h not in undated}
    answers = pd.DataFrame({header: column for header, (column, _) in variables.items()})
    sheet = read_frame(answers, file.name, facts={h: facts for h, (_, facts) in variables.items()})
    notes = (
        f'{file.name}: "{header}" is left out, as its dates are in a business calendar (%tb) that '
        "the file does not hold. To use it, convert it in Stata with dofb() and format it as %td."
        for header in undated
    )
    return replace(sheet, notes=tuple(notes))


def _variable(header: str, column: pd.Series, meta: Any) -> tuple[pd.Series, Facts]:
    storage = meta.readstat_variable_types[header]
    labels = meta.variable_value_labels.get(header, {})
    if storage != "string":
        # Stata's missing values .a to .z come as letters, in the cells and among the labels.
        codes, distinct = pd.factorize(column.to_numpy())
        numbers = [np.nan if isinstance(one, str) else one for one in distinct.tolist()]
        column = pd.Series(np.array([*numbers, np.nan], dtype=float)[codes])
        labels = {code: label for code, label in labels.items() if not isinstance(code, str)}
    if storage == "float":
        column = _as_typed(column)
    missing = []
    for span in meta.missing_ranges.get(header, []):
        low, high = span["lo"], span["hi"]
        used = [low] if low == high else sorted({*labels, *column.dropna().unique()})
        missing += [code for code in used if low <= code <= high]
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
