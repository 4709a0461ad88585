"""Reading a file of hours worked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_analysis.page.text import counted
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.errors import AnswerError, DataError
from toeboard_core.languages import mentions, plain, words
from toeboard_core.reading.notation import plain_numbers
from toeboard_core.reading.sheet import Sheet
from toeboard_validation.times import Times, date_order, parse_times

_LAYOUT = "It needs a row per site and month, such as Site, Month, Hours, with months like 2024-03."
_LEAST_DATES = 0.6


@dataclass(frozen=True, eq=False)
class HoursFile:
    name: str
    months: Times
    hours: np.ndarray
    """Above zero."""
    labels: pd.DataFrame
    """The other columns, as text: the site, and any that divide its work."""
    notes: list[str]


def read_hours(sheet: Sheet) -> HoursFile:
    """Without totals, repeated rows and months with no hours."""
    frame = sheet.cells.to_pandas().apply(lambda column: column.str.strip()).set_index(sheet.rows)
    frame, month, amount = _long(frame, sheet.name)
    others = frame.columns.drop([month, amount])
    is_total = frame[[month, *others]].map(lambda cell: mentions(cell, "answers.total")).any(axis=1)
    # A firm may be called Total, but then a word goes with it and it has a month.
    days = _days(pd.Index(frame[month]))
    is_bare = frame[others].map(lambda cell: plain(cell) in words("answers.total")).any(axis=1)
    is_total = (is_total & np.isnat(days)) | is_bare
    is_repeat = frame.duplicated() & ~is_total
    is_blank = frame[amount].map(lambda cell: plain(cell) in {"", *words("answers.no_opinion")})
    kept = ~(is_total | is_repeat | is_blank).to_numpy()
    frame, days = frame[kept], days[kept]
    keys = map(answer_key, plain_numbers(frame[amount].tolist(), sheet.conventions))
    hours = np.array([key if isinstance(key, float) else np.nan for key in keys])
    if np.isnan(hours).any():
        # No site reports its hours to three decimals, so such a comma groups thousands.
        is_grouped = frame[amount].str.fullmatch(r"\d{1,3},\d{3}").to_numpy() & np.isnan(hours)
        hours[is_grouped] = frame[amount][is_grouped].str.replace(",", "").astype(float)
    for name, is_bad, wanted in (
        (month, np.isnat(days), "a month; write it like 2024-03"),
        (amount, ~(hours >= 0), "a number of hours"),
    ):
        if is_bad.any():
            row, cell = next(frame[name][is_bad].items())
            raise DataError(f'{sheet.name} row {row}, "{name}": "{cell[:40]}" is not {wanted}.')
    months = days.astype("datetime64[M]")
    if not (hours > 0).any():
        raise DataError(f'{sheet.name} has no hours in "{amount}". {_LAYOUT}')
    if len(gaps := np.diff(np.unique(months)).astype(int)) and gaps.min() >= 3:
        raise DataError(f"{sheet.name} gives hours by quarter or year. {_LAYOUT}")
    dropped = {"of totals": int(is_total.sum()), "given twice": int(is_repeat.sum())}
    notes = [
        f"Left out of the hours: {counted(n, 'row')} {why}." for why, n in dropped.items() if n
    ]
    labels = frame[others].assign(**{month: days})[hours > 0]
    if added := int(labels.duplicated().sum()):
        notes.append(
            f"{counted(added, 'row')} of hours had the site and month of another, and the two "
            "were added. If one corrects the other, remove it."
        )
    worked = hours > 0
    return HoursFile(sheet.name, months[worked], hours[worked], labels[others], notes)


def _days(cells: pd.Index) -> Times:
    """01/03/2024 is read whichever way round gives more months."""
    cells = cells.astype("str").str.replace(r"^(20\d\d)([01]\d)$", r"\1-\2", regex=True)
    try:
        days = parse_times(cells, date_order(cells))
    except AnswerError:
        both = parse_times(cells, "day-first"), parse_times(cells, "month-first")
        days = max(both, key=lambda each: len(np.unique(each.astype("datetime64[M]"))))
    return np.where(cells.str.len() > 4, days, np.datetime64("NaT", "s"))


def _long(frame: pd.DataFrame, file: str) -> tuple[pd.DataFrame, str, str]:
    """The table with a row per month, and the headers of its month and its hours."""
    if (is_month := ~np.isnat(_days(frame.columns))).sum() > 1:
        labels = [name for name in frame.columns[~is_month] if not mentions(name, "answers.total")]
        months = list(frame.columns[is_month])
        return (
            frame.melt(labels, months, "(month)", "(hours)", ignore_index=False),
            "(month)",
            "(hours)",
        )

    def is_number(name: str) -> bool:
        return bool(
            frame[name].str.fullmatch(r"[-+]?[\d.,'\s]+([eE][-+]?\d+)?").sum()
            > (frame[name] != "").sum() / 2
        )

    def is_date(name: str) -> bool:
        # Five digits may be hours, or a date as Excel keeps it.
        is_plausible = (
            mentions(name, "headers.date") or not frame[name].str.fullmatch(r"\d{5}(\.\d*)?").any()
        )
        return is_plausible and (~np.isnat(_days(pd.Index(frame[name])))).mean() >= _LEAST_DATES

    dated = sorted(filter(is_date, frame.columns), key=lambda name: mentions(name, "logs.hours"))
    if not dated:
        raise DataError(f"{file} has no column of months. {_LAYOUT}")
    numbers = [name for name in frame.columns.drop(dated[0]) if is_number(name)]
    named = [name for name in numbers if mentions(name, "logs.hours")]
    totals = [name for name in named if mentions(name, "answers.total")]
    unnamed = [name for name in numbers if not mentions(name, "headers.site", "headers.id")]
    amounts = totals or named or unnamed
    if len(amounts) != 1:
        found = ", ".join(f'"{name}"' for name in amounts) or "none"
        raise DataError(f"{file} must have one column of hours, and has {found}. {_LAYOUT}")
    unwanted = {*named, *dated} - {dated[0], amounts[0]}
    return frame.drop(columns=list(unwanted)), dated[0], amounts[0]
