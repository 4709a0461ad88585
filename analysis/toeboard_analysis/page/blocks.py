"""What a report is made of. Every string here is plain text, never markup."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from toeboard_analysis.page.text import breadth, cell

# Text wraps, but is hard to read in a column of fewer letters.
_NARROWEST_TEXT = 16
_BOLD, _PADDING = 1.2, 1.5

Tone = Literal["plain", "good", "caution", "quiet"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Prose:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Card:
    """One finding, to be read at a glance."""

    label: str
    headline: str
    lines: Sequence[str] = ()
    tone: Tone = "plain"


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]


@dataclass(frozen=True, eq=False)
class DataTable:
    """Numbers stay numbers, so that the workbook can be calculated with. The index is not shown."""

    title: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    """By column: a format such as `.1%`, `p` for a p-value, `bar` for a share drawn as one, or
    `points.1` for a difference of shares, to one decimal."""
    note: str = ""
    page_rows: int = 200
    """The page stops here, and says so; the workbook has every row. At 0 it alone has the table."""
    grouped: bool = False
    """The page names the first column's value once for each run of rows that share it."""

    @property
    def least_letters(self) -> float:
        """The width that the page's rows need side by side. In less, each row is stacked."""
        letters = 0.0
        for name, column in self.frame.head(self.page_rows).items():
            cells = {cell(value, self.formats.get(name, "")) for value in column.drop_duplicates()}
            widths = [min(breadth(text), _NARROWEST_TEXT) for text in cells]
            words = [breadth(word) for text in cells for word in text.split()]
            header = [_BOLD * breadth(word) for word in str(name).split()]
            letters += max([0, *widths, *words, *header]) + _PADDING
        return letters


@dataclass(frozen=True)
class Drawing:
    """The inside of an SVG, and its size in points. Only `drawing.drawn` makes one."""

    width: float
    height: float
    markup: str
    narrow: "Drawing | None" = None
    """The same chart laid out again, for a phone."""


@dataclass(frozen=True)
class Figure:
    title: str
    drawing: Drawing
    note: str = ""


@dataclass(frozen=True)
class Figures:
    """Narrow figures, side by side where there is room."""

    figures: Sequence[Figure]


@dataclass(frozen=True)
class Details:
    """Detail that the reader opens. It prints if it is open."""

    title: str
    blocks: Sequence["Block"]


Block = Heading | Prose | Bullets | Cards | DataTable | Figure | Figures | Details


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    simulated: bool
    sections: Sequence[Section]
    """The first holds the findings; the list of contents comes after it."""

    @property
    def tables(self) -> list[DataTable]:
        return [block for block in self._leaves() if isinstance(block, DataTable)]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self._leaves() if isinstance(block, Figure)]

    def labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A copy to use away from the page, which says so itself if it is simulated."""
        return frame.assign(**({"Data": "simulated"} if self.simulated else {}))

    def _leaves(self) -> Iterator[Block]:
        return _flatten(block for section in self.sections for block in section.blocks)


def _flatten(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        match block:
            case Details(blocks=inner) | Figures(figures=inner):
                yield from _flatten(inner)
            case _:
                yield block
