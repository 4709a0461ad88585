"""A log's columns as categories, groups and dates, whatever role the codebook gives them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from toeboard_analysis.logs.factors import factor_of, find_name
from toeboard_analysis.personal import personal_kind, relabelled
from toeboard_core.arrays import Mask
from toeboard_core.codebook.column import OTHER, DateOrder
from toeboard_core.errors import AnswerError, DataError
from toeboard_core.languages import mentions
from toeboard_stats.factor import Factor, factor_from
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting.growth import is_term
from toeboard_validation.pool import Pool
from toeboard_validation.pseudonyms import shows_names
from toeboard_validation.selection import Selection
from toeboard_validation.times import Times, date_order, parse_times

THINGS = ("headers.site", "headers.firm", "headers.place", "logs.package")
_SAMPLE = 2000
_LEAST_DATES = 0.8


class Columns:
    def __init__(self, dataset: Dataset, ignore: Sequence[str] = ()) -> None:
        """`ignore` are names or patterns, as the user gave them."""
        self.dataset, self._ignore = dataset, ignore
        cells = dataset.cells
        self.pool = Pool(cells.sheets, dataset.codebook).with_every_column() if cells else None
        self._entries = (self.pool or dataset).codebook.columns
        self._rows = np.flatnonzero(cells.accepted) if cells else np.arange(len(dataset))

    @cached_property
    def names(self) -> list[str]:
        """Those that can be read, less any that the user asked to leave out."""
        wordings = {name: column.wording for name, column in self._entries.items()}
        left_out = Selection(ignore=self._ignore).ignored(wordings, "The log")
        return [
            name
            for name, column in self._entries.items()
            if name not in left_out
            and not (column.role == "ignore" and column.trusted)
            and (self.pool.has(name) if self.pool else name in self.dataset.codebook.variables)
        ]

    @cached_property
    def categories(self) -> dict[str, Factor]:
        variables = self.dataset.codebook.variables
        return {
            name: factor_of(self.dataset, variables[name])
            for name in self.names
            if name in variables and variables[name].is_categorical
        }

    def find(self, wanted: str) -> str:
        return find_name(wanted, self.names)

    def says(self, name: str, *keys: str) -> bool:
        """Whether the header, or the question's wording, has a word of these lists."""
        wording = entry.wording if (entry := self._entries.get(name)) else None
        return any(mentions(text, *keys) for text in (name, wording or ""))

    def written(self, name: str) -> Factor:
        """Any column, with labels that a page may show. Its levels may be people's names."""
        if self.pool is None:
            return self.categories[name]
        answers = self.pool.labels(name)[self._rows].remove_unused_categories()
        column = factor_from(name, answers)
        return relabelled(column, self.labels(name, column.levels, answers))

    def labels(self, name: str, levels: Sequence[str], answers: pd.Categorical) -> list[str]:
        entry = self._entries[name]
        # A codebook does not say why it sets a column aside, so only places and firms are named.
        is_doubtful = entry.role in ("ignore", "id") and (
            not self.says(name, *THINGS, "headers.trade", "logs.kind")
            or self.says(name, "headers.person")
            or personal_kind(name, answers) is not None
        )
        is_shown = shows_names(name, levels, entry.private or is_doubtful, entry.trusted)
        return list(levels) if is_shown else self.dataset.pseudonyms(levels)

    def may_name(self, name: str, answer: str, beside: Sequence[str]) -> bool:
        """Whether a page may show this answer, even if only one record has it."""
        levels = [*beside, answer]
        is_shown = self.labels(name, levels, pd.Categorical(levels)) == levels
        return is_shown and is_term(name, answer, beside)

    def groups(self, name: str) -> Factor:
        """Through the codebook's labels where it has them."""
        if (column := self.categories.get(name)) is None:
            return self.written(name)
        if self._entries[name].private:
            return column
        named = [label for label in column.labels if label != OTHER]
        if shows_names(name, named, False, self._entries[name].trusted):
            return column
        shown = dict(zip(named, self.dataset.pseudonyms(named), strict=True))
        return relabelled(column, [shown.get(label, label) for label in column.labels])

    def as_typed(self, column: Factor) -> Factor:
        """With the file's spellings for levels that the codebook numbers: to match, not to show."""
        if column.name not in self.categories or not self._entries[column.name].private:
            return column
        written = self.written(column.name)
        spellings = dict(zip(column.codes.tolist(), written.codes.tolist(), strict=True))
        levels = (
            written.levels[spellings[at]] if at in spellings and level != OTHER else level
            for at, level in enumerate(column.levels)
        )
        return replace(column, levels=tuple(levels))

    def places(self, records: Mask) -> list[tuple[str, int]]:
        """The file and the spreadsheet's row number of each."""
        return self.pool.places(self._rows[records]) if self.pool else []

    def sample(self, name: str) -> pd.Index:
        """Some of a column's distinct cells, to judge it by without reading it all."""
        rows = self._rows[:: max(len(self._rows) // _SAMPLE, 1)]
        cells = self.pool.written(name, rows) if self.pool else []
        return pd.Index(sorted({cell.strip() for cell in cells} - {""}), dtype="str")

    def holds_dates(self, name: str) -> bool:
        cells = self.sample(name)
        # A bare year is as likely a code.
        is_date = ~np.isnat(parse_times(cells, "day-first"))
        is_date |= ~np.isnat(parse_times(cells, "month-first"))
        return len(cells) > 0 and (is_date & (cells.str.len() > 4)).mean() >= _LEAST_DATES

    def dates(self, name: str, beside: str | None = None) -> Times:
        """Days. Dates that could be read either way round are read as those `beside` them are."""
        if self.pool is None:
            raise DataError(f'"{name}" cannot be read as dates.')
        answers = self.pool.labels(name)[self._rows]
        written = pd.Index(answers.categories, dtype="str")
        try:
            order = self._order(name, written)
        except AnswerError as error:
            if not (order := self._order(beside, self.sample(beside)) if beside else None):
                raise DataError(f'"{name}": {error.cause}; {error.remedy}.') from error
        days = parse_times(written, order).astype("datetime64[D]")
        return np.asarray(np.append(days, np.datetime64("NaT", "D"))[answers.codes])

    def _order(self, name: str, written: pd.Index) -> DateOrder | None:
        return self._entries[name].dates or date_order(written)

    def event_dates(self, named: str | None = None) -> tuple[str, Times] | None:
        """The named column, the codebook's time, or else the column with the earliest dates."""
        time, times = self.dataset.codebook.column_with_role("time"), self.dataset.design.times
        name = self.find(named) if named else time
        if name and name == time and times is not None:
            return name, times.astype("datetime64[D]")
        if name:
            if np.isnat(days := self.dates(name)).all():
                raise DataError(f'"{name}" holds no dates; write them like 2024-03-01.')
            return name, days
        later = "headers.personal_date", "logs.closing", "logs.due", "logs.changed"
        found = {
            name: self.dates(name)
            for name in self.names
            if not self.says(name, *later)
            # Five digits are a date in Excel, but only a header can say that they are one.
            and (self.says(name, "headers.date") or not self.sample(name).str.isdigit().all())
            and self.holds_dates(name)
        }
        return min(found.items(), key=lambda pair: _lateness(pair[1]), default=None)


def _lateness(days: Times) -> tuple[float, float]:
    known = ~np.isnat(days)
    return -round(float(known.mean()), 1), float(days[known].astype(np.int64).mean())
