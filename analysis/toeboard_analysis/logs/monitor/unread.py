"""What the gate could not read: cells of records that still count, and rows that do not."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.seriousness import Severity, is_about
from toeboard_core.arrays import Rows
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.errors import AnswerError
from toeboard_validation.drafting.growth import is_term
from toeboard_validation.drafting.ordering import yes_or_no
from toeboard_validation.pool import Pool
from toeboard_validation.times import Times, parse_times

_HARM = "logs.severity", "logs.injured", "logs.days_lost", "logs.deaths"
_MOST_DEATHS = 99
"""In one record. From here up, the number is a reference or a code."""


@dataclass(frozen=True, eq=False)
class Unread:
    column: str | None
    """None for whole rows, which are in no figure."""
    days: Times
    harms: Sequence[Sequence[str]]
    """By record: what it says of harm, such as “Fatality” is “2”."""


def find_unread(
    columns: Columns, date: str, days: Times, severity: Severity | None
) -> Iterator[Unread]:
    dataset, pool = columns.dataset, columns.pool
    if pool is None or dataset.cells is None:
        return
    entries, rows = dataset.codebook.columns, np.flatnonzero(dataset.cells.accepted)
    # A draft sets aside a column of deaths that has been empty so far.
    for name in columns.names:
        if not pool.codebook.columns[name].holds_answers and is_about(columns, name, "logs.deaths"):
            died = np.array([_says_some(cell) for cell in pool.written(name, rows)])
            if died.any():
                yield Unread(name, days[died], _harms(pool, [name], rows[died]))
    if not dataset.report.problems:
        return
    read = [name for name in columns.names if name in entries and entries[name].holds_answers]
    graded = severity.column.name if severity else None
    harms = [name for name in read if name == graded or columns.says(name, *_HARM)]
    if (set_aside := dataset.report.set_aside_rows).size:
        dates = np.full(len(set_aside), np.datetime64("NaT", "D"))
        with suppress(AnswerError):
            cells = pool.labels(date)[set_aside].remove_unused_categories()
            times = parse_times(cells.categories, pool.codebook.columns[date].dates)
            dates = np.append(times.astype("datetime64[D]"), dates[:1])[cells.codes]
        yield Unread(None, dates, _harms(pool, harms, set_aside))
    for name in read:
        parser, values = AnswerParser(entries[name]), pool.read(name)[rows]
        if (is_bad := (values < parser.low) | (values > parser.high)).any():
            yield Unread(name, days[is_bad], _harms(pool, [name] * (name in harms), rows[is_bad]))


def _says_some(cell: str) -> bool:
    key = answer_key(cell)
    return 0 < key < _MOST_DEATHS if isinstance(key, float) else bool(key and yes_or_no(cell))


def _harms(pool: Pool, names: Sequence[str], rows: Rows) -> list[list[str]]:
    said: list[list[str]] = [[] for _ in rows]
    for name in (name for name in names if not pool.codebook.columns[name].private):
        cells = [cell.strip() for cell in pool.written(name, rows)]
        shown = {
            cell
            for cell in set(cells)
            if answer_key(cell) not in ("", 0) and yes_or_no(cell) is not False
            if is_term(name, cell)
        }
        for own, cell in zip(said, cells, strict=True):
            own += [f"“{name}” is “{cell}”"] * (cell in shown)
    return said
