"""What survey tools add to an export: columns of their own, and rows that are no respondent's."""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.reading.sheet import Sheet, joined


@dataclass(frozen=True)
class Tool:
    """An entry of `tools.toml`, which explains the fields."""

    signs: Sequence[str]
    others: Sequence[str]
    rows: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    repeats: Mapping[str, str] = field(default_factory=dict)


@cache
def _tools() -> list[Tool]:
    listed = tomllib.loads((files(__package__) / "tools.toml").read_text(encoding="utf-8"))
    return [Tool(**entry) for entry in listed.values()]


def squeezed(header: str) -> str:
    return "".join(header.casefold().split())


class _Headers:
    """A header a line, so that a pattern can ask for the first or the last."""

    def __init__(self, headers: Sequence[str]) -> None:
        self._headers, self._lines = headers, "\n".join(map(squeezed, headers))

    def matching(self, *patterns: str) -> list[str]:
        found = re.finditer(f"^(?:{'|'.join(patterns)})$", self._lines, re.MULTILINE)
        return [self._headers[self._lines.count("\n", 0, one.start())] for one in found]

    def tools(self) -> list[Tool]:
        return [one for one in _tools() if sum(bool(self.matching(s)) for s in one.signs) >= 2]


def tool_columns(headers: Sequence[str]) -> set[str]:
    among = _Headers(headers)
    return {one for tool in among.tools() for one in among.matching(*tool.signs, *tool.others)}


def respondents(blocks: Iterator[Sheet], used: Collection[str]) -> Iterator[Sheet]:
    """`used` are the spelling keys of the columns whose answers are wanted."""
    if (first := next(blocks, None)) is None:
        return
    headers, blocks = _Headers(first.headers), chain([first], blocks)
    tools = headers.tools()
    for repeats in (tool.repeats for tool in tools if tool.repeats):
        if form := headers.matching(repeats["form"]):
            owner = headers.matching(repeats["owner"])
            blocks = chain([_one_form(joined(list(blocks)), form[0], owner, used)])
    for block in blocks:
        for kind, marks in (rule for tool in tools for rule in tool.rows.items()):
            is_marked = np.zeros(len(block), dtype=bool)
            for pattern, cells in marks.items():
                for header in headers.matching(pattern):
                    written = pc.utf8_lower(block.cells[header])
                    is_marked |= pc.is_in(written, pa.array(cells)).to_numpy()
            block = block.without(is_marked, kind)
        yield block


def _one_form(sheet: Sheet, form: str, owner: list[str], used: Collection[str]) -> Sheet:
    """A row a person, unless a repeating form has the answers wanted: then a row an entry."""
    frame = sheet.cells.to_pandas()
    is_filled, is_own = frame != "", (frame[form] == "").to_numpy()
    if is_own.all() or not is_own.any():
        return sheet
    wanted = [
        header
        for header, about in sheet.facts.items()
        if spelling_key(header) in used
        and not (about.is_metadata or is_filled[header][is_own].any())
    ]
    forms = frame[form][is_filled[wanted].any(axis=1)]
    if forms.empty:
        remedy = "To study one, name a target in it."
        return sheet.without(~is_own, "entries of repeating forms", remedy)
    own = frame[is_own].drop_duplicates(owner)
    filled = frame.where(is_filled, frame[owner].merge(own, how="left", on=owner)).fillna("")
    cells = pa.table({header: pa.array(filled[header], pa.string()) for header in filled})
    chosen = forms.mode()[0]
    note = f'{sheet.name}: a row is an entry of the form "{chosen}", with its person\'s answers.'
    sheet = replace(sheet, cells=cells, notes=(*sheet.notes, note))
    return sheet.keep((frame[form] == chosen).to_numpy())
