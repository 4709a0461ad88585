"""Where the headers are in a grid of cells, and which columns a survey tool added."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median_low

import pyarrow.compute as pc

from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.errors import DataError
from toeboard_core.reading.sheet import Facts, Sheet, rows_where

HEAD_ROWS = 100
UNNAMED = "Unnamed column"

Row = list[str]

# For each tool, headers that show it wrote the file (any two), then the others that it adds.
_TOOL_COLUMNS = {
    "Qualtrics": (
        "responseid|recordeddate|startdate|enddate|ipaddress|distributionchannel|responseset",
        r"status|progress|finished|duration\(inseconds\)|userlanguage|name|recipient.*|"
        "external.*reference|location(latitude|longitude|accuracy)|q_.*|.*_do_.*|"
        ".*_(firstclick|lastclick|pagesubmit|clickcount)|q.*-(parent)?topics",
    ),
    "SurveyMonkey": ("respondentid|collectorid|ipaddress", r"startdate|enddate|customdata\d*"),
    "Microsoft Forms": (
        "starttime|completiontime",
        "id|email|name|lastmodifiedtime|totalpoints|quizfeedback|(points|feedback)-.*",
    ),
    "KoboToolbox": (
        "_id|_uuid|_submission_time|_index",
        "_.*|start|end|today|deviceid|username|audit|(meta/)?(instanceid|rootuuid)|.*_url",
    ),
    "LimeSurvey": (
        "lastpage|startlanguage|datesubmitted|submitdate",
        "id|responseid|seed|token|datestarted|datelastaction|startdate|datestamp|ipaddr|refurl|"
        "referrerurl|totaltime|interviewtime|(group|question)time.*",
    ),
}
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?")
_STATISTIC = re.compile(
    r"(?:average|avg|mean|median|mode|count|sd|st(?:d|andard)?\.? ?dev\w*"
    r"|m(?:in|ax)(?:imum)?)[.:]?"
)
_NOTE = re.compile(r"(?:source|notes?|key|nb)\b ?:|\*+ ?\w|(?:exported|generated|printed) \w")
_SURVEYMONKEY_SUBHEADS = {"response", "open-ended response"}


def apply_layout(blocks: Iterator[Sheet], expected: Collection[str]) -> Iterator[Sheet]:
    """Names the columns, and leaves out every row that is not a respondent's."""
    first = next(blocks, None)
    if first is None:
        return
    columns = (column.to_pylist() for column in first.cells.slice(0, HEAD_ROWS).columns)
    head = [[cell.strip("\ufeff").strip() for cell in row] for row in zip(*columns, strict=True)]
    if not any(map(any, head)):
        return
    top = _header_row(head, expected)
    if not any(spelling_key(cell) in expected for cell in head[top]):
        _refuse_headless(first.name, head[top:])
    headers, wordings, depth = _read_headers(head[top:])
    names = first.cells.column_names
    not_answers = [dict.fromkeys(names, "")]
    # Exports pasted one under another repeat their header rows.
    not_answers += [dict(zip(names, row, strict=True)) for row in head[top : top + depth]]
    last_header_row = first.rows[top + depth - 1]
    facts = [Facts(wording=wording or None) for wording in wordings]
    for block in chain([first], blocks):
        keep = block.rows > last_header_row
        for texts in not_answers:
            keep &= ~rows_where(block.cells, texts)
        block = replace(block.keep(keep), last_header_row=int(last_header_row))
        while len(block) > 1 and (kind := _footer(block)):
            note = f"{block.name} row {block.rows[-1]} holds {kind}, and is left out."
            block = replace(block.keep(block.rows < block.rows[-1]), notes=(*block.notes, note))
        yield name_columns(block, headers, facts)


def _footer(block: Sheet) -> str | None:
    """What the last row holds, if it is no respondent's."""
    columns = block.cells.columns
    at = next((at for at, one in enumerate(columns) if pc.any(pc.not_equal(one, "")).as_py()), 0)
    label, *rest = (column[-1].as_py() for column in columns[at:])
    key, others = spelling_key(label), [text for text in rest if text.strip()]
    if len(rest) > 1 and not others and _NOTE.match(key):
        return "a note"
    is_summary = _TOTAL.fullmatch(key) or (
        _STATISTIC.fullmatch(key) and not any(re.search(r"^[^\W\d]", text) for text in others)
    )
    # "Average" is also an answer, but then others have given it too.
    return "totals" if is_summary and columns[at].index(label).as_py() == len(block) - 1 else None


def name_columns(sheet: Sheet, headers: Sequence[str], facts: Sequence[Facts]) -> Sheet:
    """A repeated header gets a number, so that neither question is lost."""
    headers = [header.strip() or f"{UNNAMED} {at}" for at, header in enumerate(headers, start=1)]
    metadata = _tool_columns(headers)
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


def _squeezed(header: str) -> str:
    return header.casefold().replace(" ", "")


def _tool_columns(headers: Sequence[str]) -> set[str]:
    found: set[str] = set()
    for signs, others in _TOOL_COLUMNS.values():
        shown = [header for header in headers if re.fullmatch(signs, _squeezed(header))]
        # A log may well have a start date and an end date of its own.
        if len(shown) >= 2 and {*map(_squeezed, shown)} != {"startdate", "enddate"}:
            found.update(shown, (one for one in headers if re.fullmatch(others, _squeezed(one))))
    return found


def _header_row(head: Sequence[Row], expected: Collection[str]) -> int:
    """The first row that is about as full as the table is wide."""
    filled = [sum(map(bool, row)) for row in head]
    reach = [max((at for at, cell in enumerate(row) if cell), default=0) for row in head]
    fullest, usual_reach = (
        max(filled),
        median_low(r for r, n in zip(reach, filled, strict=True) if n),
    )

    def is_header(at: int) -> bool:
        if fullest > 2 and len(set(head[at]) - {""}) < 2:
            return False
        if _squeezed(head[at][0]) == "respondentid" or filled[at] >= 0.75 * fullest:
            return True
        return reach[at] >= usual_reach and filled[at] >= fullest / 2

    guess = next(filter(is_header, range(len(head))), filled.index(fullest))
    found = [len({spelling_key(cell) for cell in row} & {*expected}) for row in head[: guess + 12]]
    best = found.index(max(found))
    # The row under the headers may hold the wording, which a codebook knows as well.
    return best if found[best] > 1 and not found[guess] else guess


def _refuse_headless(name: str, rows: Sequence[Row]) -> None:
    columns = [column for column in zip(*rows, strict=True) if column[0]]
    like_answers = sum(
        (top in below and len(set(below) - {""}) > 1) or isinstance(answer_key(top), float)
        for top, *below in columns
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
        is_legacy = (top[0], _squeezed(second[0])) == ("V1", "responseid")
        names = [b if is_legacy and re.fullmatch(r"V\d+", a) else a for a, b in pairs]
        return names, second, 2 + _holds_import_ids(third)
    if _is_surveymonkey_subhead(top, second):
        return list(_surveymonkey_headers(top, second)), blank, 2
    return top, blank, 1


def _holds_import_ids(row: Row) -> bool:
    return any(re.match(r"\{\s*[\"']ImportId", cell) for cell in row)


def _is_qualtrics_wording(top: Row, second: Row, below: Sequence[Row]) -> bool:
    under = {_squeezed(header): cell for header, cell in zip(top, second, strict=True)}
    if "responseid" in (_squeezed(under.get("v1", "")), _squeezed(under.get("responseid", ""))):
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
    is_theirs = _squeezed(top[0]) == "respondentid" and not second[0] and any(second)
    if is_theirs and (not all(top) or "collectorid" in map(_squeezed, top)):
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
