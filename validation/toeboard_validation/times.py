"""Dates and times in any of our languages, with day-first told from month-first by the data."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from toeboard_core.codebook.column import DateOrder
from toeboard_core.codebook.spelling import NUMBER
from toeboard_core.errors import AnswerError
from toeboard_core.reading.notation import NO_CONVENTIONS, Conventions, latin_digits
from toeboard_validation.date_words import Day, read_day

Times = NDArray[np.datetime64]

_LONGEST_DATE = 70
_CLOCK = (
    r"(?:^|T|\b)(?P<hour>\d\d?) ?[:H时時点시] ?(?P<minute>\d\d?)"
    r"(?:(?::|[分분] ?| MIN )(?P<second>\d\d?)(?:[.,]\d+)?)?(?:[分분秒초]| S\b)?"
    r"(?: ?(?P<sign>[-+])(?P<ahead>\d\d):?(?P<minutes_ahead>\d\d)$|Z$)?"
)
_DOTTED_CLOCK = r"^([^:]*\d\d,?(?: \pL+)? \d\d?)\.(\d\d)(?:\.(\d\d))?$"
_ZONE = r"(:\d\d(?: ?[AP]M)?) (?:(?:GMT|UTC)[-+:\d]*|[A-Z]{1,3}[SDE]T|WIB|WITA|MSK|UHR)$"
_COULD_BE_A_DAY = r"\d{4}|\d\D+\d\d|\pL\W*\d\d\b"
_NO_DAY = Day(0, 0, 0, is_plain=False)
_EXCEL_DAY_ZERO = pd.Timestamp("1899-12-30")


def look_like_dates(answers: pd.Index) -> NDArray[np.bool_]:
    """Those that `parse_times` reads, in either order, and that could not well be anything else."""
    text = _tidy(answers)
    asked = np.array(text.str.contains(r"\d{4}|\d\D+\d\d") & ~text.str.fullmatch(NUMBER))
    if asked.any():
        parts = _parts(text[asked])
        is_date = ~np.isnat(_assemble(parts, True)) | ~np.isnat(_assemble(parts, False))
        asked[asked] = is_date & parts["is_plain"].to_numpy(bool)
    return asked


def date_order(answers: pd.Index, conventions: Conventions = NO_CONVENTIONS) -> DateOrder | None:
    """By the column, or else by its file's other dates. None where the order does not matter."""
    text = _tidy(answers)
    return _order(_parts(text[~text.str.match(r"\d{4}")]), conventions)


def parse_times(
    answers: pd.Index, order: DateOrder | None, conventions: Conventions = NO_CONVENTIONS
) -> Times:
    """NaT for an answer that is no date. Times with an offset are brought to UTC."""
    text = _tidy(answers)
    times = np.full(len(text), np.datetime64("NaT"), "datetime64[s]")

    def fill(where: NDArray[np.bool_], found: pd.Index) -> None:
        times[where] = pd.DatetimeIndex(found).tz_localize(None).as_unit("s")

    is_serial = text.str.fullmatch(r"[2-6]\d{4}(?:\.\d+)?")
    fill(is_serial, _EXCEL_DAY_ZERO + pd.to_timedelta(text[is_serial].astype(float), unit="D"))
    is_unix = text.str.fullmatch(r"1\d{9}(?:\.\d+)?")
    fill(is_unix, pd.to_datetime(text[is_unix].astype(float), unit="s"))
    is_iso = text.str.match(r"[12]\d{3}(?:$|-|\d{4}$)")
    fill(is_iso, pd.to_datetime(text[is_iso], format="ISO8601", utc=True, errors="coerce"))
    if (left := np.isnat(times) & text.str.contains(r"\d\d")).any():
        parts = _parts(text[left])
        times[left] = _assemble(parts, (order or _order(parts, conventions)) == "day-first")
    return times


def _tidy(answers: pd.Index) -> pd.Index:
    text = answers.astype("str").fillna("")
    text = text.where(text.str.len() <= _LONGEST_DATE, "")
    if not text.str.isascii().all():
        text = text.map(latin_digits)
    return text.str.strip().str.upper()


def _parts(text: pd.Index) -> pd.DataFrame:
    """The fields of `Day`, and of the clock. Without their clocks few days are distinct."""
    cells = pc.replace_substring_regex(pa.array(text.tolist(), pa.string()), _ZONE, r"\1")
    cells = pc.replace_substring_regex(cells, _DOTTED_CLOCK, r"\1:\2:\3")
    clocks = pc.extract_regex(cells, _CLOCK)
    days = pc.replace_substring_regex(cells, _CLOCK, " ", max_replacements=1).dictionary_encode()
    asked = pc.if_else(
        pc.match_substring_regex(days.dictionary, _COULD_BE_A_DAY), days.dictionary, ""
    )
    read = [(one and read_day(one)) or _NO_DAY for one in asked.to_pylist()]
    table = np.array(read, np.int64).reshape(-1, len(Day._fields))
    parts = pd.DataFrame(table[days.indices.to_numpy()], columns=Day._fields)
    for field, written in zip(clocks.type, clocks.flatten(), strict=True):
        ending = "1" if field.name == "sign" else ""
        digits = pc.binary_join_element_wise(written.fill_null(""), ending, "")
        parts[field.name] = pc.utf8_lpad(digits, 1, "0").cast(pa.float64()).to_numpy().astype(int)
    return parts


def _order(parts: pd.DataFrame, conventions: Conventions) -> DateOrder | None:
    parts = parts[parts["could_swap"] == 1]
    if (parts["first"] == parts["other"]).all():
        return None
    days_first, months_first = int((parts["first"] > 12).sum()), int((parts["other"] > 12).sum())
    if not days_first and not months_first and conventions.date_order:
        return conventions.date_order
    # A stray date the other way round is a bad row; many mean that the column mixes the two.
    if min(days_first, months_first) * 20 >= max(days_first, months_first):
        raise AnswerError(
            "the dates mix day-first and month-first"
            if days_first
            else "the dates could be day-first or month-first",
            'write them like 2024-03-01, or declare dates = "day-first" or "month-first"',
        )
    return "day-first" if days_first > months_first else "month-first"


def _assemble(parts: pd.DataFrame, day_first: bool) -> Times:
    at = {name: column.to_numpy() for name, column in parts.items()}
    is_swapped = (at["could_swap"] == 1) & day_first
    month = np.where(is_swapped, at["other"], at["first"])
    day = np.where(is_swapped, at["first"], at["other"])
    hour = np.where((at["half"] < 0) | (at["hour"] > 12), at["hour"], at["hour"] % 12 + at["half"])
    months = np.datetime64("1970-01") + (12 * (at["year"] - 1970) + month - 1)
    dates = months.astype("datetime64[D]") + (day - 1)
    is_real = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    is_real &= (at["year"] >= 1000) & (at["year"] < 3000) & (hour <= 24) & (at["minute"] < 60)
    minutes = 60 * hour + at["minute"] - at["sign"] * (60 * at["ahead"] + at["minutes_ahead"])
    times = dates.astype("datetime64[s]") + (60 * minutes + at["second"])
    return np.where(is_real, times, np.datetime64("NaT"))
