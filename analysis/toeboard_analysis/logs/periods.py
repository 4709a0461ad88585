"""A log's weeks, months, quarters or years."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from toeboard_core.arrays import Codes, Floats, Mask
from toeboard_core.errors import DataError
from toeboard_stats.contingency import cross_table
from toeboard_stats.factor import Factor
from toeboard_validation.times import Times

MOST_PERIODS = 1200

Unit = Literal["week", "month", "quarter", "year"]

_FREQUENCIES = {"week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_DAYS_FOR_MONTHS = 120
# A silence of a month, in which this many records were due, is no accident.
_SILENT_DAYS, _SILENT_RECORDS = 31, 20
_MOST_STRAYS = 0.005
# A period is whole if the days that the log does not reach would have had few records.
# The end is the stricter, since a shortfall there would be read as a fall.
_MOST_UNREACHED_RECORDS, _UNREACHED_AT_START, _UNREACHED_AT_END = 5, 1 / 3, 0.15
_UNREACHED_IF_WORKED = 1 / 3


@dataclass(frozen=True, eq=False)
class Calendar:
    unit: Unit
    edges: Times
    """The first day of each period, and the day after the last."""
    is_whole: Mask
    last_day: np.datetime64
    days: Times
    """Each record's; NaT if it has none, or one far outside the rest."""

    def __len__(self) -> int:
        return len(self.is_whole)

    @cached_property
    def codes(self) -> Codes:
        """Each record's period, or -1."""
        return np.where(
            np.isnat(self.days), -1, np.searchsorted(self.edges, self.days, "right") - 1
        )

    @property
    def lengths(self) -> Floats:
        return np.diff(self.edges).astype(np.float64)

    @property
    def years(self) -> Floats:
        return np.asarray((self.edges[:-1].astype(np.float64) + self.lengths / 2) / 365.25)

    def tally(self, records: Mask | None = None) -> Floats:
        codes = self.codes if records is None else self.codes[records]
        return np.bincount(codes + 1, minlength=len(self) + 1)[1:].astype(np.float64)

    def table(self, groups: Factor, records: Mask | None = None) -> Floats:
        """Records by group and period."""
        periods = self.codes if records is None else np.where(records, self.codes, -1)
        return cross_table(groups.codes, periods, (len(groups.levels), len(self)))

    @cached_property
    def gaps(self) -> Mask:
        """Whole periods with no record in a log that has many: an export is probably missing."""
        counts = self.tally()
        is_busy = np.median(counts[counts > 0]) >= _SILENT_RECORDS
        return np.asarray(self.is_whole & (counts == 0) & is_busy)

    def before(self, period: int) -> Self:
        """As it was when this period began."""
        last_day = self.edges[period] - 1
        days = np.where(self.days <= last_day, self.days, np.datetime64("NaT", "D"))
        return type(self)(
            self.unit, self.edges[: period + 1], self.is_whole[:period], last_day, days
        )

    def name(self, period: int) -> str:
        start = pd.Timestamp(self.edges[period])
        return {
            "week": f"the week of {day_name(self.edges[period])}",
            "month": f"{start:%B %Y}",
            "quarter": f"Q{start.quarter} {start.year}",
            "year": str(start.year),
        }[self.unit]


def day_name(day: np.datetime64) -> str:
    stamp = pd.Timestamp(day)
    return f"{stamp.day} {stamp:%B %Y}"


def calendar_of(
    days: Times,
    unit: Unit | None = None,
    as_of: np.datetime64 | None = None,
    *,
    is_worked_through: bool = False,
) -> Calendar:
    """`days` has at least one date, and none after `as_of`.

    `is_worked_through` says that the last month has its full hours, so a quiet end is no cut.
    """
    first, last = bulk_of(days)
    known = days[(days >= first) & (days <= last)]
    # A few records before the log was in full use are counted, but in no complete period.
    days = np.where((days >= first - 365) & (days <= last), days, np.datetime64("NaT", "D"))
    coarse = _coarseness(known)
    is_short = (last - first).astype(int) < _DAYS_FOR_MONTHS
    unit = unit or coarse or ("week" if is_short else "month")
    if coarse and list(_FREQUENCIES).index(unit) < list(_FREQUENCIES).index(coarse):
        raise DataError(f"The log's dates give only the {coarse}, so it has no count by {unit}.")
    if as_of is not None and not _is_silence(known, last, as_of):
        last = as_of
    else:
        as_of = None
        if coarse:
            last = np.datetime64(pd.Period(last, _FREQUENCIES[coarse]).end_time.date(), "D")
    periods = pd.period_range(np.nanmin(days), last, freq=_FREQUENCIES[unit])
    if len(periods) > MOST_PERIODS:
        raise DataError(
            f"The dates run from {first} to {last}, which is over {MOST_PERIODS:,} {unit}s. Mend "
            "any wrong ones, or choose a longer --period."
        )
    edges = periods.append(periods[-1:] + 1).start_time.to_numpy().astype("datetime64[D]")
    is_whole = edges[1:] > first
    start, end = edges[is_whole.argmax() :][:2]
    is_whole[is_whole.argmax()] = _is_negligible(
        known, np.arange(start, first), end - start, _UNREACHED_AT_START
    )
    unreached = np.arange(last + 1, edges[-1])
    share = _UNREACHED_IF_WORKED if is_worked_through else _UNREACHED_AT_END
    is_whole[-1] &= (
        _is_negligible(known, unreached, edges[-1] - edges[-2], share)
        if as_of is None
        else not len(unreached)
    )
    return Calendar(unit, edges, is_whole, last, days)


def bulk_of(days: Times) -> tuple[np.datetime64, np.datetime64]:
    """The first and last day, less a few that lie beyond a long silence: they are mistyped."""
    known = np.sort(days[~np.isnat(days)])
    first, last = 0, len(known) - 1
    if not _coarseness(known):
        most = min(max(int(_MOST_STRAYS * len(known)), 2), len(known) // 10)
        gaps = np.flatnonzero(np.diff(known).astype(int) >= _SILENT_DAYS).tolist()
        core = known[most : len(known) - most]
        for gap in (gap for gap in gaps if _is_silence(core, known[gap], known[gap + 1])):
            first = gap + 1 if gap < most else first
            last = min(last, gap) if gap >= len(known) - 1 - most else last
    return known[first], known[last]


def _is_silence(known: Times, start: np.datetime64, end: np.datetime64) -> bool:
    days = int((end - start).astype(int))
    per_day = len(known) / (np.ptp(known).astype(int) + 1)
    return days >= _SILENT_DAYS and days * per_day >= _SILENT_RECORDS


def _coarseness(known: Times) -> Unit | None:
    """For a log that dates its records by month, quarter or year alone."""
    distinct = np.unique(known)
    months = distinct.astype("datetime64[M]")
    if len(distinct) < 3 or (months != distinct).any():
        return None
    numbers = months.astype(int)
    return "month" if (numbers % 3).any() else "quarter" if (numbers % 12).any() else "year"


def _is_negligible(known: Times, unreached: Times, length: np.timedelta64, share: float) -> bool:
    """By day of the week, since a month that ends on a Sunday may end its records on Friday."""
    weeks = (np.ptp(known).astype(int) + 1) / 7
    if weeks < 2:
        return not len(unreached)
    by_weekday = np.bincount(known.astype(int) % 7, minlength=7) / weeks
    missed, usual = (
        by_weekday[unreached.astype(int) % 7].sum(),
        by_weekday.mean() * length.astype(int),
    )
    few = max(_MOST_UNREACHED_RECORDS, np.sqrt(usual) / 2)
    return bool(missed <= min(few, share * usual))
