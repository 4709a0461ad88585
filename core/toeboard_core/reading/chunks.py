"""A file to be predicted, a block at a time, so that memory does not grow with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.listing import shortened
from toeboard_core.problem import NO_ROWS, Problem
from toeboard_core.reading import alignment
from toeboard_core.reading.sheet import Sheet
from toeboard_core.reading.sources import Source, read_blocks

_PROBLEMS_SHOWN = 8


@dataclass(frozen=True)
class Chunk:
    """Both parts are indexed by the spreadsheet's row numbers."""

    answers: pd.DataFrame
    ids: "pd.Series | None"
    """The codebook's id, or else a column headed "id", as written."""
    notes: Sequence[str]
    last_header_row: int | None
    headers: Mapping[str, str]
    """By column, its header in the file."""


class Unusable(DataError):
    """No row of the file can be scored."""

    def __init__(self, name: str, problems: Sequence[Problem]) -> None:
        lines = shortened([str(problem) for problem in problems], _PROBLEMS_SHOWN, "\n  ")
        super().__init__(f"{name} cannot be predicted.\n  {lines}")
        self._problems = problems

    def details(self) -> dict[str, object]:
        return {"problems": [problem.to_json() for problem in self._problems]}


class MissingColumns(Unusable):
    def __init__(self, sheet: Sheet, problems: Sequence[Problem]) -> None:
        super().__init__(sheet.name, problems)
        self.sheet = sheet


def read_chunks(
    source: Source, codebook: Codebook, columns: Sequence[str], *, sheet: str | None = None
) -> Iterator[Chunk]:
    name, is_empty = "", True
    for block in read_blocks(source, codebook, sheet):
        name, matched = block.name, alignment.find_columns(block, codebook)
        problems = [
            alignment.missing_column(block, c, matched) for c in columns if c not in matched
        ]
        repeated = alignment.repeated_headers(block, matched, columns)
        if problems:
            raise MissingColumns(block, problems + repeated)
        if repeated:
            raise Unusable(name, repeated)
        if not len(block):
            continue
        answers = {
            one: alignment.column_answers(block, matched[one], codebook.columns[one])
            for one in columns
        }
        if block.overflow and columns:
            too_long = np.isin(block.rows, list(block.overflow))
            first = answers[columns[0]].astype(object)
            answers[columns[0]] = first.mask(too_long, alignment.TOO_MANY_CELLS)
        is_empty = False
        frame = pd.DataFrame(answers, index=range(len(block)), copy=False).set_axis(block.rows)
        ids = _ids(block, codebook, matched)
        yield Chunk(frame, ids, block.notes, block.last_header_row, matched)
    if is_empty:
        raise Unusable(name, [NO_ROWS])


def _ids(block: Sheet, codebook: Codebook, matched: dict[str, str]) -> "pd.Series | None":
    if name := codebook.column_with_role("id"):
        header = matched.get(name)
    else:
        spare = (one for one in block.headers if one not in matched.values())
        name = header = next((one for one in spare if one.lower() == "id"), None)
    if header is None:
        return None
    return block.cells[header].to_pandas().set_axis(block.rows).rename(name)
