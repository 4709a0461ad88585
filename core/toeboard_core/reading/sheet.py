"""What every reader produces: a table of text, with the row numbers a spreadsheet shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from toeboard_core.listing import shortened
from toeboard_core.reading.notation import NO_CONVENTIONS, Conventions

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_ROWS_LISTED, _FEW_ANSWERS = 8, 12
_PADDING = ' \t\r\n"\u00a0\ufeff'  # Files joined end to end keep their byte order marks.


@dataclass(frozen=True)
class Facts:
    """What a file says about one of its columns, besides the answers."""

    wording: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    """From a code, as its cells spell it, to its label."""
    missing: tuple[str, ...] = ()
    is_ordered: bool = False
    is_boolean: bool | None = None
    """None in a CSV file or a workbook, whose columns have no type."""
    is_metadata: bool = False
    """Written by the survey tool, not by the respondent."""
    repeats: str | None = None
    """The earlier column whose header this one shares in the file."""


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    cells: pa.Table = field(repr=False)
    """Strings, never null. Until a layout has found the headers, columns go by position."""
    rows: NDArray[np.int64]
    facts: Mapping[str, Facts] = field(default_factory=dict)
    overflow: Mapping[int, Sequence[str]] = field(default_factory=dict, repr=False)
    """By row number, the cells that lie beyond the last column."""
    conventions: Conventions = NO_CONVENTIONS
    notes: tuple[str, ...] = ()
    last_header_row: int | None = None
    tab: str | None = None
    """The worksheet that was read, if its workbook has several."""

    @property
    def headers(self) -> list[str]:
        return list(self.cells.column_names)

    def __len__(self) -> int:
        return len(self.rows)

    def about(self, header: str) -> Facts:
        return self.facts.get(header) or Facts()

    def answers(self, header: str) -> pd.Categorical:
        return pooled_answers([(self, header)])

    def factorized(self, header: str) -> tuple[NDArray[np.int32], list[str]]:
        """Each row's place among the column's distinct cells, and those."""
        encoded = _encoded(self.cells[header])
        return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()

    @cached_property
    def content_hash(self) -> int:
        """Of every cell, whatever the order of the rows."""
        rows = np.zeros(len(self), np.uint64)
        for header in self.headers:
            rows = pd.util.hash_array(rows + pd.util.hash_array(self.answers(header)))
        return int(rows.sum())

    def keep(self, mask: NDArray[np.bool_]) -> Self:
        if mask.all():
            return self
        return replace(self, cells=self.cells.filter(mask), rows=self.rows[mask])

    def without(self, mask: NDArray[np.bool_], what: str, remedy: str = "") -> Self:
        """With a note of which rows are left out, and of what they hold."""
        if not mask.any():
            return self
        rows = [str(row) for row in self.rows[mask]]
        said = (
            f"{self.name}: {len(rows):,} rows hold {what}, and are left out "
            f"(rows {shortened(rows, _ROWS_LISTED)})."
            if len(rows) > 1
            else f"{self.name} row {rows[0]} holds {what}, and is left out."
        )
        return replace(self.keep(~mask), notes=(*self.notes, f"{said} {remedy}".strip()))


def pooled_answers(columns: Iterable[tuple[Sheet, str]]) -> pd.Categorical:
    """A column from each sheet, end to end. The categories are in order of appearance."""
    chunks = [chunk for sheet, header in columns for chunk in sheet.cells[header].chunks]
    encoded = _encoded(pa.chunked_array(chunks, pa.string()))
    if len(encoded.dictionary) <= _FEW_ANSWERS:
        return categorical(encoded.indices.to_numpy(), encoded.dictionary.to_pylist())
    distinct = pd.Index(pd.array(encoded.dictionary, dtype=_TEXT), copy=False)
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), distinct, validate=False)


def categorical(codes: NDArray[np.int32], distinct: Sequence[str]) -> pd.Categorical:
    """pandas is slow to make a type, and a survey's items share a few."""
    make = _categories if len(distinct) <= _FEW_ANSWERS else _categories.__wrapped__
    return pd.Categorical.from_codes(codes, dtype=make(*distinct), validate=False)


@lru_cache(maxsize=1 << 10)
def _categories(*distinct: str) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(distinct, dtype=_TEXT))


def _encoded(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    return cells.dictionary_encode().combine_chunks()


def joined(blocks: Sequence[Sheet]) -> Sheet:
    cells = pa.concat_tables([block.cells for block in blocks], promote_options="default")
    columns = [one.fill_null("") if one.null_count else one for one in cells.columns]
    return replace(
        blocks[-1],
        cells=pa.table(columns, cells.column_names),
        notes=tuple(dict.fromkeys(note for block in blocks for note in block.notes)),
        rows=np.concatenate([block.rows for block in blocks]),
        overflow={row: extra for block in blocks for row, extra in block.overflow.items()},
    )


def text_table(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of any length, padded or cut to the width."""
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(width)]
    return pa.table({str(at): pa.array(cells, pa.string()) for at, cells in enumerate(columns)})


def rows_where(cells: pa.Table, texts: Mapping[str, str]) -> NDArray[np.bool_]:
    """The rows in which each named column equals its text, spaces aside."""
    matching = np.ones(len(cells), dtype=bool)
    for header, text in texts.items():
        column = cells[header] if matching.all() else cells[header].filter(matching)
        matching[matching] = pc.equal(
            pc.utf8_trim(column, _PADDING), text.strip(_PADDING)
        ).to_numpy()
        if not matching.any():
            break
    return matching
