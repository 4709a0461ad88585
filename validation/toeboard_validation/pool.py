"""Several files as one run of rows, seen through a codebook."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import LARGEST, UNREADABLE, AnswerParser
from toeboard_core.codebook.column import MAX_LEVELS, MAX_OPTIONS
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.reading.alignment import column_answers, column_values, find_columns
from toeboard_core.reading.sheet import Sheet, pooled_answers
from toeboard_validation.drafting.categories import common_levels, numbered_levels
from toeboard_validation.drafting.choices import find_options
from toeboard_validation.drafting.growth import grown
from toeboard_validation.drafting.private import could_identify
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.times import parse_times

WEIGHT = Column(type="numeric", range=(0, LARGEST))
"""How a sampling weight is read. Every row needs one."""

_NO_ID = ("", "0", "-", "?", "na", "n/a", "none", "unknown", "anonymous")


class Pool:
    def __init__(self, sheets: Sequence[Sheet], codebook: Codebook) -> None:
        self.sheets, self.codebook = sheets, codebook
        self.headers = [find_columns(sheet, codebook) for sheet in sheets]
        self._starts = np.cumsum([0, *map(len, sheets)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def has(self, name: str) -> bool:
        return all(name in headers for headers in self.headers)

    def take(self, positions: NDArray[np.intp]) -> Self:
        """The rows at these ascending positions."""
        wanted = np.zeros(len(self), dtype=bool)
        wanted[positions] = True
        parts = zip(self.sheets, np.split(wanted, self._starts[1:-1]), strict=True)
        return type(self)([sheet.keep(rows) for sheet, rows in parts], self.codebook)

    def with_every_column(self) -> Self:
        """Those that the codebook does not declare are ignored ones."""
        known = {*self.headers[0].values(), *self.codebook.columns}
        others = {one: {"role": "ignore"} for one in self.sheets[0].headers if one not in known}
        return type(self)(self.sheets, self.codebook.with_columns(others)) if others else self

    def _parts(self, name: str) -> list[tuple[Sheet, str]]:
        return [(sheet, own[name]) for sheet, own in zip(self.sheets, self.headers, strict=True)]

    def read(self, name: str) -> Floats:
        """`AnswerParser.read` of every cell, or for the time column its seconds from 1970."""
        column = self.codebook.columns[name]
        if column.role == "time":
            return np.concatenate([self._seconds(name, *part) for part in self._parts(name)])
        parser = AnswerParser(WEIGHT if column.role == "weight" else column)
        first, *rest = (column_values(*part, parser) for part in self._parts(name))
        values = np.concatenate([first, *rest]) if rest else first
        return np.where(np.isnan(values), UNREADABLE, values) if column.role == "weight" else values

    def _seconds(self, name: str, sheet: Sheet, header: str) -> Floats:
        column, answers = self.codebook.columns[name], sheet.answers(header)
        times = parse_times(answers.categories, column.dates, sheet.conventions)
        seconds = np.where(np.isnat(times), UNREADABLE, times.astype(np.int64))
        seconds[answers.categories.str.strip().isin(["", *map(str, column.missing)])] = np.nan
        return np.asarray(seconds[answers.codes])

    def labels(self, name: str) -> pd.Categorical:
        """A column's cells, with the spellings of one answer merged."""
        column = self.codebook.columns[name]
        answers = pooled_answers(self._parts(name))
        first: dict[str | float, str | None] = dict.fromkeys(map(answer_key, ("", *column.missing)))
        first |= {
            answer_key(a): term
            for term, aliases in column.aliases.items()
            for a in (term, *aliases)
        }
        merged = [first.setdefault(answer_key(one), one.strip()) for one in answers.categories]
        return pd.Categorical(merged).take(answers.codes)

    def identities(self, name: str) -> NDArray[np.intp]:
        """A number for each distinct id, and -1 where there is none."""
        column = self.codebook.columns[name]
        parts = [
            sheet.cells[own[name]] if name in own else pa.chunked_array([pa.repeat("", len(sheet))])
            for sheet, own in zip(self.sheets, self.headers, strict=True)
        ]
        cells = pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
        ids = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        missing = pa.array([*_NO_ID, *(str(code).lower() for code in column.missing)])
        ids = pc.if_else(pc.is_in(ids, missing), None, ids)
        if pc.all(pc.ascii_is_decimal(ids)).as_py() and pc.max(pc.binary_length(ids)).as_py() < 19:
            ids = ids.cast(pa.int64())  # Quicker, and 007 is 7 once Excel has seen it.
            if (np.diff(ids.drop_null().to_numpy()) > 0).all():
                return np.where(ids.is_valid().to_numpy(), np.arange(len(ids)), -1)
        return np.asarray(ids.to_pandas(types_mapper=pd.ArrowDtype).factorize()[0])

    def written(self, name: str, positions: NDArray[np.intp]) -> list[str]:
        """The cells at these ascending positions, as the files have them."""
        shares = np.split(positions, np.searchsorted(positions, self._starts[1:-1]))
        return [
            cell
            for (sheet, header), at, start in zip(
                self._parts(name), shares, self._starts, strict=False
            )
            for cell in sheet.cells[header].take(at - start).to_pylist()
        ]

    def places(self, positions: NDArray[np.intp]) -> list[tuple[str, int]]:
        """The file and the spreadsheet's row number of each position."""
        files = np.searchsorted(self._starts, positions, side="right") - 1
        rows = np.concatenate([sheet.rows for sheet in self.sheets])[positions]
        return [(self.sheets[f].name, row) for f, row in zip(files, rows.tolist(), strict=True)]

    def extra_cells(self) -> NDArray[np.bool_]:
        return np.concatenate([np.isin(one.rows, list(one.overflow)) for one in self.sheets])

    def boolean_targets(self) -> list[str]:
        """Those of true and false, as pandas would read them: unless their source says text."""
        return [
            name
            for name, column in self.codebook.columns.items()
            if column.role == "target"
            and set(map(answer_key, column.levels)) == {"false", "true"}
            and all(sheet.about(one).is_boolean is not False for sheet, one in self._parts(name))
        ]

    def with_lists_grown(self) -> Self:
        """Each list that grows gains the answers that are new in the data."""
        changes = {
            name: grown(name, column, self._tally(name)).model_dump()
            for name, column in self.codebook.columns.items()
            if column.grows and column.holds_answers and column.levels and self.has(name)
        }
        return type(self)(self.sheets, self.codebook.with_columns(changes)) if changes else self

    def _tally(self, name: str) -> Tally:
        column = self.codebook.columns[name]
        parts = [column_answers(*part, column).array for part in self._parts(name)]
        return Tally.of(pd.api.types.union_categoricals(parts))

    def files(self) -> NDArray[np.intp]:
        """By row: the place of its file."""
        return np.repeat(np.arange(len(self.sheets)), np.diff(self._starts))

    def with_open_lists_filled(self) -> Codebook:
        """Each open list gains the answers that are common in the data."""
        changes: dict[str, Mapping[str, object]] = {}
        for name, column in self.codebook.columns.items():
            if not (column.open and column.holds_answers and self.has(name)):
                continue
            tally = self._tally(name)
            closed = AnswerParser(
                column.model_copy(update={"open": False, "levels": column.all_levels})
            )
            if column.type == "multi":
                tally = replace(tally, counts=find_options("all that apply", tally) or tally.counts)
            if column.private:
                counts = tally.without([a for a in tally.counts if closed.lists(a)]).counts
                changes[name] = numbered_levels(column, counts)
                continue
            counts = {
                a: n
                for a, n in tally.counts.items()
                if closed.read(a) == UNREADABLE and not (closed.is_mangled(a) or could_identify(a))
            }
            listed = column.all_levels[:-1]
            room = (MAX_OPTIONS if column.type == "multi" else MAX_LEVELS) - len(listed)
            found = [tally.level(one) for one in common_levels(replace(tally, counts=counts), room)]
            labels = (*column.all_labels[:-1], *map(str, found)) if column.labels else ()
            changes[name] = {"levels": (*listed, *found), "labels": labels}
        return self.codebook.with_columns(changes) if changes else self.codebook
