"""Where the headers are in a grid of cells."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median_low

from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.errors import DataError
from toeboard_core.reading.sheet import Facts, Sheet, rows_where
from toeboard_core.reading.tools import squeezed, tool_columns

HEAD_ROWS = 100
UNNAMED = "Unnamed column"

Row = list[str]

_COLUMN_LETTER = re.compile(r"\((?:[A-Za-z]|\d\d?)\)")
_FORM_HEADER_ROWS = 10
_SURVEYMONKEY_SUBHEADS = {"response", "open-ended response"}


def apply_layout(blocks: Iterator[Sheet], expected: Collection[str]) -> Iterator[Sheet]:
    """Names the columns, and leaves out titles, headers and empty rows."""
    first = next(blocks, None)
    if first is None:
        return
    columns = (column.to_pylist() for column in first.cells.slice(0, HEAD_ROWS).columns)
    head = [[cell.strip("\ufeff").strip() for cell in row] for row in zip(*columns, strict=True)]
    if not any(map(any, head)):
        return
    top = header_row(head, expected)
    if form := _form_headers(head, top):
        headers, end = form
        wordings = [""] * len(headers)
    else:
        if not any(spelling_key(cell) in expected for cell in head[top]):
            _refuse_headless(first.name, [head[top], *(r for r in head[top:] if r != head[top])])
        headers, wordings, depth = _read_headers(head[top:])
        end = top + depth
    names = first.cells.column_names
    # Printed pages, and exports pasted one under another, repeat their titles and headers.
    repeated = dict.fromkeys([("",) * len(names), *map(tuple, head[:end])])
    not_answers = [dict(zip(names, row, strict=True)) for row in repeated]
    last_header_row = first.rows[end - 1]
    facts = [Facts(wording=wording or None) for wording in wordings]
    for block in chain([first], blocks):
        keep = block.rows > last_header_row
        for texts in not_answers:
            keep &= ~rows_where(block.cells, texts)
        block = replace(block.keep(keep), last_header_row=int(last_header_row))
        yield name_columns(block, headers, facts)


def name_columns(sheet: Sheet, headers: Sequence[str], facts: Sequence[Facts]) -> Sheet:
    """A repeated header gets a number, so that neither question is lost."""
    headers = [header.strip() or f"{UNNAMED} {at}" for at, header in enumerate(headers, start=1)]
    metadata = tool_columns(headers)
    taken, described = {spelling_key(header) for header in headers}, {}
    firsts: dict[str, str] = {}
    for header, about in zip(headers, facts, strict=True):
        name, repeats, number = header, firsts.get(spelling_key(header)), 1
        while repeats is not None and spelling_key(name) in taken:
            number += 1
            name = f"{header} ({number})"
        taken.add(spelling_key(name))
        firsts.setdefault(spelling_key(header), name)
        described[name] = replace(about, repeats=repeats, is_metadata=header in metadata)
    return replace(sheet, cells=sheet.cells.rename_columns(list(described)), facts=described)


def header_row(head: Sequence[Row], expected: Collection[str]) -> int:
    """The first row that is about as full as the table is wide."""
    filled = [sum(map(bool, row)) for row in head]
    reach = [next((at for at in reversed(range(len(row))) if row[at]), 0) for row in head]
    fullest, usual_reach = (
        max(filled),
        median_low(r for r, n in zip(reach, filled, strict=True) if n),
    )

    def is_header(at: int) -> bool:
        if fullest > 2 and len(set(head[at]) - {""}) < 2:
            return False
        if squeezed(head[at][0]) == "respondentid" or filled[at] >= 0.75 * fullest:
            return True
        return reach[at] >= usual_reach and filled[at] >= fullest / 2

    guess = next(filter(is_header, range(len(head))), filled.index(fullest))
    found = [len({spelling_key(cell) for cell in row} & {*expected}) for row in head[: guess + 12]]
    best = found.index(max(found))
    # The row under the headers may hold the wording, which a codebook knows as well.
    return best if found[best] > 1 and not found[guess] else guess


def _form_headers(head: Sequence[Row], top: int) -> tuple[Row, int] | None:
    """The headers of a printed form, such as OSHA's 300, and the number of rows down to its cases.

    A form letters or numbers its columns. A column's header is the lowest wording over its cases.
    """
    lettered = [at for at, row in enumerate(head[: top + _FORM_HEADER_ROWS]) if _are_letters(row)]
    lettered = [at for at in lettered if head.index(head[at]) == at]
    if lettered:
        end = lettered[-1] + 1
        if any(_COLUMN_LETTER.fullmatch(cell) for row in head[end : end + 2] for cell in row):
            return None  # They are answers.
        end += end < len(head) and not _has_answers(head[end], head[end + 1 :])
    elif _are_column_numbers(head[top + 1 :]):
        lettered, end = [top + 1], top + 2
    else:
        return None
    rows = [row for row in head[min(top, lettered[0]) : end] if not _are_column_numbers([row], 0)]
    worded = [
        [cell for cell in column if cell and not _COLUMN_LETTER.fullmatch(cell)]
        for column in zip(*rows, strict=True)
    ]
    if not any(worded):
        return None
    return [" ".join(cells[-1].split()) if cells else "" for cells in worded], end


def _are_letters(row: Row) -> bool:
    letters = [cell for cell in row if _COLUMN_LETTER.fullmatch(cell)]
    return len(set(letters)) == len(letters) > 1


def _are_column_numbers(rows: Sequence[Row], worded: int = 1) -> bool:
    """Whether the first row counts 1, 2, 3, even over so many columns that hold only words."""
    filled = [column for column in zip(*rows, strict=True) if column[0]]
    if len(filled) < 4 or [one[0] for one in filled] != [str(n + 1) for n in range(len(filled))]:
        return False
    return worded <= sum(any(below) and not any(map(_is_number, below)) for _, *below in filled)


def _is_number(cell: str) -> bool:
    return isinstance(answer_key(cell), float)


def _has_answers(row: Row, below: Sequence[Row]) -> bool:
    others = [other for other in below if other != row]
    return any(
        cell[0].isdigit() or any(other[at] == cell for other in others)
        for at, cell in enumerate(row)
        if cell
    )


def _refuse_headless(name: str, rows: Sequence[Row]) -> None:
    columns = [column for column in zip(*rows, strict=True) if column[0]]
    like_answers = sum(
        (top in below and len(set(below) - {""}) > 1) or _is_number(top) for top, *below in columns
    )
    counting = [column[0] for column in columns if column[0].isdigit()]
    if (
        len(counting) > 2
        and len(set(counting)) == len(counting)
        and counting == sorted(counting, key=int)
    ):
        return  # Questions headed by their numbers.
    if like_answers > 0.6 * len(columns):
        raise DataError(f"{name} starts with answers; add a first row that names each column.")


def _read_headers(rows: Sequence[Row]) -> tuple[Row, Row, int]:
    """The headers, their wordings, and how many rows they take."""
    top, second, third = [*rows, *[[""] * len(rows[0])] * 2][:3]
    blank = [""] * len(top)
    if _holds_import_ids(second):
        return top, blank, 2
    if _holds_import_ids(third) or _is_qualtrics_wording(top, second, rows[2:]):
        pairs = list(zip(top, second, strict=True))
        is_legacy = (top[0], squeezed(second[0])) == ("V1", "responseid")
        names = [b if is_legacy and re.fullmatch(r"V\d+", a) else a for a, b in pairs]
        return names, second, 2 + _holds_import_ids(third)
    if _is_surveymonkey_subhead(top, second):
        return list(_surveymonkey_headers(top, second)), blank, 2
    return top, blank, 1


def _holds_import_ids(row: Row) -> bool:
    return any(re.match(r"\{\s*[\"']ImportId", cell) for cell in row)


def _is_qualtrics_wording(top: Row, second: Row, below: Sequence[Row]) -> bool:
    under = {squeezed(header): cell for header, cell in zip(top, second, strict=True)}
    if "responseid" in (squeezed(under.get("v1", "")), squeezed(under.get("responseid", ""))):
        return True
    if "responseid" in under and (date := under.get("startdate") or under.get("recordeddate")):
        return not re.search(r"\d", date)
    # With the tool's own columns deleted, only sentences that never recur give it away.
    questions = {second[at]: at for at, header in enumerate(top) if re.match(r"Q\d", header)}
    return min(len(below), 3 * len(questions)) > 5 and all(
        " " in wording and all(row[at] != wording for row in below)
        for wording, at in questions.items()
    )


def _is_surveymonkey_subhead(top: Row, second: Row) -> bool:
    is_theirs = squeezed(top[0]) == "respondentid" and not second[0] and any(second)
    if is_theirs and (not all(top) or "collectorid" in map(squeezed, top)):
        return True
    marks = sum(cell.casefold() in _SURVEYMONKEY_SUBHEADS for cell in second)
    return marks > (1 if second[0] else 0)


def _surveymonkey_headers(top: Row, second: Row) -> Iterator[str]:
    question = ""
    for header, part in zip(top, second, strict=True):
        question = header or question
        if part.casefold() == "response" or not part:
            yield header
        else:
            yield f"{question} [{part}]"
