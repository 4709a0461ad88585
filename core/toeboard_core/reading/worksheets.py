"""Which of a workbook's sheets holds the data, and whether others hold more of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Self

from python_calamine import CalamineSheet

from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.reading.layout import HEAD_ROWS, header_row

_SAME_HEADERS = 0.75
_MOSTLY_DISTINCT = 0.9

Load = Callable[[str], CalamineSheet]


@dataclass(frozen=True)
class Outline:
    """What the top of a sheet shows. Sheets are large, so their cells are not kept."""

    title: str
    cells: int
    expected: int
    """How many of the expected headers it has."""
    top: int
    columns: dict[str, int]
    """By header, its position."""

    @classmethod
    def of(cls, title: str, sheet: CalamineSheet, expected: Collection[str]) -> Self:
        head = [list(map(spelling_key, row)) for row in sheet.to_python(nrows=HEAD_ROWS)]
        if not any(map(any, head)):
            return cls(title, 0, 0, 0, {})
        found = max(sum(cell in expected for cell in row) for row in head)
        top = header_row(head, expected)
        columns = {header: at for at, header in enumerate(head[top]) if header}
        return cls(title, sheet.height * sheet.width, found, top, columns)

    def rows(self, load: Load, headers: Sequence[str]) -> list[tuple[object, ...]]:
        below = load(self.title).to_python()[self.top + 1 :]
        rows = (tuple(row[self.columns[header]] for header in headers) for row in below)
        return [row for row in rows if any(cell != "" for cell in row)]


def best_fit(outlines: Sequence[Outline]) -> Outline:
    """The one with most of the expected headers, then most cells."""
    return max(outlines, key=lambda one: (one.expected, one.cells))


def continues(other: Outline, chosen: Outline, load: Load) -> bool:
    """Whether it has the chosen sheet's columns, and rows that the chosen sheet lacks."""
    shared = [header for header in chosen.columns if header in other.columns]
    if not shared or len(shared) < _SAME_HEADERS * len(chosen.columns):
        return False
    theirs, own = other.rows(load, shared), chosen.rows(load, shared)
    distinct = set(own)
    # On a short questionnaire, other people's rows are all there by chance.
    is_extract = distinct.issuperset(theirs) and len(distinct) >= _MOSTLY_DISTINCT * len(own)
    return bool(theirs) and theirs != own and not is_extract
