"""Dates, with day-first told from month-first by the column itself."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from toeboard_core.codebook.column import DateOrder
from toeboard_core.errors import AnswerError

Times = NDArray[np.datetime64]

_CLOCK = (
    r"(?:[ T,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?[.\d]* ?(?P<half>[AP]M)?"
    r"(?: [A-Z]{3,4}[-+:\d]*)?)?$"
)
_YEAR_LAST = r"^(?P<a>\d\d?)[-/.] ?(?P<b>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)" + _CLOCK
_YEAR_FIRST = r"^(?P<year>\d{4})[-/.](?P<a>\d\d?)[-/.](?P<b>\d\d?)" + _CLOCK
_MONTH = r"(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]*\.?"
_MONTH_NAMED = (
    rf"^(?:[A-Z]+,? )?(?:\d\d?(?:ST|ND|RD|TH)?[- ]?{_MONTH}[-, ]*(?:\d\d)?\d\d"
    rf"|{_MONTH} (?:\d\d?(?:ST|ND|RD|TH)?,? )?\d{{4}})\b"
)
_MONTH_STEMS = (
    "JAN|ENE|GEN|JÄN|STY FEB|FEV|FÉV|LUT MAR|MÄR|MAA|MRZ APR|ABR|AVR|KWI MAY|MAI|MAJ|MAG|MEI "
    "JUN|JUIN|GIU|CZE JUL|JUIL|LUG|LIP AUG|AGO|AOÛ|SIE SEP|SET|WRZ OCT|OKT|OTT|OUT|PAŹ NOV|LIS "
    "DEC|DÉC|DIC|DEZ|GRU"
)
"""In English, Spanish, Portuguese, French, Italian, German, Dutch and Polish."""
_REWRITINGS = (
    (r"^(\d{4})(?:\. | ?[年년] ?)(\d\d?)(?:\. | ?[月월] ?)(\d\d?).*", r"\1/\2/\3"),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월]$", r"\1/\2/1"),
    (r"^(\d\d?)[-/.](\d{4})$", r"\2/\1/1"),
    *(
        (rf"^(?:[QT]{quarter}[-/ ]*(\d{{4}})|(\d{{4}})[-/ ]*[QT]{quarter})$", rf"\1\2/{month}/1")
        for quarter, month in enumerate((1, 4, 7, 10), start=1)
    ),
    *(
        (
            rf"^(?:(\d\d?)(?:\.| DE)?[- ])?(?:{stems})[^\W\d]*\.?(?: DE)?[- ](\d{{4}}|\d\d$)",
            rf"\1 {stems[:3]} \2",
        )
        for stems in _MONTH_STEMS.split()
    ),
    (r"^ ", "1 "),
)
"""Other ways to write a day, month or quarter, each turned into one that is read below."""
_EXCEL_DAY_ZERO = pd.Timestamp("1899-12-30")


def look_like_dates(answers: pd.Index) -> NDArray[np.bool_]:
    pattern = rf"^\d{{4}}[-/.]\d\d?[-/.]\d\d?\b|^\d\d?[-/.]\d\d?[-/.](?:\d\d)?\d\d\b|{_MONTH_NAMED}"
    return np.asarray(answers.str.strip().str.upper().str.contains(pattern), dtype=bool)


def _rewritten(text: pd.Index) -> pd.Index:
    for pattern, replacement in _REWRITINGS:
        text = text.str.replace(re.compile(pattern), replacement, regex=True)
    return text


def date_order(answers: pd.Index) -> DateOrder | None:
    """None where every date starts with its year or names its month."""
    parts = _parts(answers.str.strip().str.upper(), _YEAR_LAST).dropna(subset="year")
    if (parts["a"] == parts["b"]).all():
        return None
    days_first, months_first = int((parts["a"] > 12).sum()), int((parts["b"] > 12).sum())
    # A stray date the other way round is a bad row; many mean that the column mixes the two.
    if min(days_first, months_first) * 20 >= max(days_first, months_first):
        raise AnswerError(
            "the dates mix day-first and month-first"
            if days_first
            else "the dates could be day-first or month-first",
            'write them like 2024-03-01, or declare dates = "day-first" or "month-first"',
        )
    return "day-first" if days_first > months_first else "month-first"


def parse_times(answers: pd.Index, order: DateOrder | None) -> Times:
    """NaT for an answer that is no date. Times with an offset are brought to UTC."""
    text = answers.str.strip().str.upper()
    day_first = (order or date_order(answers)) == "day-first"
    times = _parsed(text, day_first)
    left = np.isnat(times)
    times[left] = _parsed(_rewritten(text[left]), day_first)
    return times


def _parsed(text: pd.Index, day_first: bool) -> Times:
    times = pd.Series(pd.NaT, index=range(len(text)), dtype="datetime64[s]")

    def fill(where: NDArray[np.bool_], found: pd.Index | pd.Series) -> None:
        times[where] = pd.DatetimeIndex(found).tz_localize(None).as_unit("s")

    is_serial = text.str.fullmatch(r"[2-6]\d{4}(?:\.\d+)?")
    fill(is_serial, _EXCEL_DAY_ZERO + pd.to_timedelta(text[is_serial].astype(float), unit="D"))
    is_unix = text.str.fullmatch(r"1\d{9}(?:\.\d+)?")
    fill(is_unix, pd.to_datetime(text[is_unix].astype(float), unit="s"))
    is_iso = text.str.match(r"[12]\d{3}(?:$|-|\d{4}$)")
    fill(is_iso, pd.to_datetime(text[is_iso], format="ISO8601", utc=True, errors="coerce"))
    is_named = text.str.contains(_MONTH_NAMED)
    fill(is_named, pd.to_datetime(text[is_named], format="mixed", utc=True, errors="coerce"))
    for pattern, swapped in ((_YEAR_FIRST, False), (_YEAR_LAST, day_first)):
        left = times.isna().to_numpy() & text.str.contains(r"^\d+[-/.]")
        if left.any():
            fill(left, _assemble(_parts(text[left], pattern), swapped))
    return np.array(times)


def _parts(text: pd.Index, pattern: str) -> pd.DataFrame:
    found = text.astype(pd.ArrowDtype(pa.string())).to_series()
    parts = found.str.extract(pattern).reset_index(drop=True).replace("", None)
    numbers = parts.drop(columns="half").astype("float64[pyarrow]").astype(float)
    return numbers.assign(half=parts["half"].fillna("").astype("str"))


def _assemble(parts: pd.DataFrame, day_first: bool) -> pd.Series:
    day, month = (parts["a"], parts["b"]) if day_first else (parts["b"], parts["a"])
    year, hour = parts["year"], parts["hour"].fillna(0)
    year = year.where(year >= 100, year + np.where(year < 69, 2000, 1900))
    hour = hour.where(parts["half"] == "", hour % 12 + 12 * (parts["half"] == "PM"))
    clock = parts[["minute", "second"]].fillna(0)
    return pd.to_datetime(clock.assign(year=year, month=month, day=day, hour=hour), errors="coerce")
