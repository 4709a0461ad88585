"""SPSS and Stata hold a date as a count from an epoch, and only its display format says so.

See "Date and time formats" in SPSS's syntax reference, and Stata's `help datetime`.
"""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Writer = Callable[[Counts], NDArray[np.str_]]

_SPSS_EPOCH, _STATA_EPOCH = np.datetime64("1582-10-14", "s"), np.datetime64("1960-01-01", "s")
_DAY = 86_400
# Each of these months began with a leap second behind it.
_AFTER_LEAP_SECONDS = np.array(
    [f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
    + [f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)],
    "datetime64[s]",
)


def date_writer(display_format: str) -> Writer | None:
    """From whole counts to ISO 8601, a period as its first day. None for a plain number."""
    found = (write for pattern, write in _FORMATS.items() if re.fullmatch(pattern, display_format))
    return next(found, None)


def is_business_date(display_format: str) -> bool:
    """Stata counts these by a calendar in another file, which has their epoch and holidays."""
    return bool(re.match(r"%-?tb", display_format))


def _moments(epoch: np.datetime64, seconds: Counts) -> NDArray[np.str_]:
    return np.strings.replace((epoch + seconds).astype(str), "T", " ")


def _days(epoch: np.datetime64, seconds: Counts) -> NDArray[np.str_]:
    return (epoch + seconds).astype("datetime64[D]").astype(str)


def _durations(seconds: Counts) -> NDArray[np.str_]:
    return np.array(
        [f"{'-' * (s < 0)}{abs(s) // 3600:02}:{abs(s) // 60 % 60:02}:{abs(s) % 60:02}"
         for s in seconds.tolist()]
    )  # fmt: skip


def _months(each: int, periods: Counts) -> NDArray[np.str_]:
    return np.asarray(np.datetime64("1960-01") + each * periods, "datetime64[D]").astype(str)


def _weeks(weeks: Counts) -> NDArray[np.str_]:
    """Stata's year has 52 weeks, of which the first starts on 1 January."""
    new_years = (np.datetime64("1960") + weeks // 52).astype("datetime64[D]")
    return np.asarray(new_years + 7 * (weeks % 52)).astype(str)


def _without_leap_seconds(milliseconds: Counts) -> NDArray[np.str_]:
    midnights = (np.sort(_AFTER_LEAP_SECONDS) - _STATA_EPOCH).astype(np.int64)
    seconds = milliseconds // 1000
    passed = np.searchsorted(midnights + np.arange(len(midnights)), seconds, side="right")
    return _moments(_STATA_EPOCH, seconds - passed)


def _clock(milliseconds: Counts) -> NDArray[np.str_]:
    """A format that shows only the time may still hide a date."""
    seconds = milliseconds // 1000
    is_time_of_day = ((seconds >= 0) & (seconds < _DAY)).all()
    return _durations(seconds) if is_time_of_day else _moments(_STATA_EPOCH, seconds)


_FORMATS: dict[str, Writer] = {
    r"(?:[AEJS]?DATE|QYR|MOYR|WKYR)[\d.]*": partial(_days, _SPSS_EPOCH),
    r"(?:DATETIME|YMDHMS)[\d.]*": partial(_moments, _SPSS_EPOCH),
    r"[DM]?TIME[\d.]*": _durations,
    r"%-?t?d.*": lambda days: _days(_STATA_EPOCH, days * _DAY),
    r"%-?t[cC]\+?[Hh][HhMmSsAaPp:._]*": _clock,
    r"%-?tc.*": lambda milliseconds: _moments(_STATA_EPOCH, milliseconds // 1000),
    r"%-?tC.*": _without_leap_seconds,
    r"%-?tw.*": _weeks,
    r"%-?tm.*": partial(_months, 1),
    r"%-?tq.*": partial(_months, 3),
    r"%-?th.*": partial(_months, 6),
    r"%-?ty.*": lambda years: _months(12, years - 1960),
}
