"""What every reader produces: a table of text, with the row numbers a spreadsheet shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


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
    delimiter: str | None = None
    notes: tuple[str, ...] = ()
    last_header_row: int | None = None

    @property
    def headers(self) -> list[str]:
        return list(self.cells.column_names)

    def __len__(self) -> int:
        return len(self.rows)

    def about(self, header: str) -> Facts:
        return self.facts.get(header, Facts())

    def answers(self, header: str) -> pd.Categorical:
        encoded = pc.dictionary_encode(self.cells[header]).combine_chunks()
        distinct = pd.Index(encoded.dictionary.to_pandas(), dtype="str")
        return pd.Categorical.from_codes(encoded.indices.to_numpy(), distinct, validate=False)

    def keep(self, mask: NDArray[np.bool_]) -> Self:
        if mask.all():
            return self
        return replace(self, cells=self.cells.filter(mask), rows=self.rows[mask])


def text_table(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of any length, padded or cut to the width."""
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(width)]
    return pa.table({str(at): pa.array(cells, pa.string()) for at, cells in enumerate(columns)})


def rows_where(cells: pa.Table, texts: Mapping[str, str]) -> NDArray[np.bool_]:
    """The rows in which each named column equals its text, spaces aside."""
    matching = np.ones(len(cells), dtype=bool)
    for header, text in texts.items():
        column = cells[header] if matching.all() else cells[header].filter(matching)
        matching[matching] = pc.equal(pc.utf8_trim_whitespace(column), text).to_numpy()
        if not matching.any():
            break
    return matching
