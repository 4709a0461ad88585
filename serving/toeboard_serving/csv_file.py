"""Reads an uploaded CSV file with nothing but what a Bento carries."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from toeboard_core.codebook import Codebook
from toeboard_core.decoding import NOT_TEXT, encoding_of
from toeboard_core.headers import match_headers
from toeboard_core.notation import plain_numbers
from toeboard_core.spelling import spelling_key
from toeboard_serving import limits
from toeboard_serving.messages import Refusal

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 20
_HEADER_WITHIN_CHARACTERS = 2**18
_SPREADSHEET_ROWS = 2**20


@dataclass(frozen=True)
class CsvRow:
    number: int
    """As a spreadsheet shows it."""
    identifier: str | None
    answers: dict[str, str]
    is_shifted: bool
    """It has more cells than the header, so its answers may stand under the wrong questions."""


@dataclass(frozen=True)
class _Header:
    separator: str
    lines: int
    """The records up to and including it."""
    cells: Sequence[str]
    places: dict[str, int]


def read_csv(body: bytes, codebook: Codebook, columns: Sequence[str]) -> list[CsvRow]:
    """The rows below the header that are not empty; one more than the limit at most."""
    if (encoding := encoding_of(body)) is None:
        raise Refusal(
            422,
            f"This is not a CSV file, or {NOT_TEXT}. Save it as CSV UTF-8, or give it to "
            "`toeboard predict`.",
        )
    text = body.decode(encoding).removeprefix("\ufeff")
    if max(text.count("\n"), text.count("\r")) > _SPREADSHEET_ROWS:
        raise Refusal(413, f"The file may hold at most {limits.MAX_ROWS:,} rows.")
    header = _find_header(text[:_HEADER_WITHIN_CHARACTERS], codebook, columns)
    if text.count(header.separator) > limits.MAX_FILE_CELLS:
        raise Refusal(413, f"The file may hold at most {limits.MAX_FILE_CELLS:,} cells.")
    try:
        rows = list(islice(_rows(text, header, codebook, columns), limits.MAX_ROWS + 1))
    except csv.Error as error:
        raise Refusal(422, "The file has a quotation mark that is not closed properly.") from error
    for name in columns:
        if codebook.columns[name].type == "numeric":
            written = [row.answers[name] for row in rows]
            for row, plain in zip(rows, plain_numbers(written, header.separator), strict=True):
                row.answers[name] = plain
    return rows


def _records(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    records = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    # Excel does not count the line that tells it the separator.
    return enumerate(records, start=0 if text.startswith("sep=") else 1)


def _find_header(text: str, codebook: Codebook, columns: Sequence[str]) -> _Header:
    """The row and separator that name the most of the model's columns."""
    best = _Header(",", 0, (), {})
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            records = islice(_records(text, separator, False), _HEADER_WITHIN_ROWS)
            for lines, (_, cells) in enumerate(records, 1):
                places = _match(cells, codebook, columns)
                if len(places) > len(best.places):
                    best = _Header(separator, lines, cells, places)
    missing = [f'"{name}"' for name in columns if name not in best.places]
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise Refusal(
            422,
            f"The file has no column {', '.join(missing[:5])}{more}. Head each column with its "
            "name or its question.",
        )
    keys = Counter(map(spelling_key, best.cells))
    for name in columns:
        if keys[spelling_key(best.cells[best.places[name]])] > 1:
            raise Refusal(422, f'Two columns of the file stand for "{name}"; rename one of them.')
    return best


def _match(cells: Sequence[str], codebook: Codebook, columns: Sequence[str]) -> dict[str, int]:
    matched = match_headers(cells, codebook)
    return {name: cells.index(matched[name]) for name in columns if name in matched}


def _id_place(header: _Header, codebook: Codebook) -> int | None:
    if name := codebook.column_with_role("id"):
        return _match(header.cells, codebook, [name]).get(name)
    return next((at for at, cell in enumerate(header.cells) if spelling_key(cell) == "id"), None)


def _rows(
    text: str, header: _Header, codebook: Codebook, columns: Sequence[str]
) -> Iterator[CsvRow]:
    width, id_place = len(header.cells), _id_place(header, codebook)
    records = islice(_records(text, header.separator, True), header.lines, None)
    # Under its header, Qualtrics puts a row of wordings and then a row of its own ids.
    below = list(islice(records, 2))
    if any(cell.startswith('{"ImportId"') for _, cells in below[1:] for cell in cells):
        below.clear()
    for number, cells in chain(below, records):
        if not "".join(cells).strip():
            continue
        cells += [""] * (width - len(cells))
        yield CsvRow(
            number,
            None if id_place is None else cells[id_place],
            {name: cells[header.places[name]].strip() for name in columns},
            is_shifted=bool("".join(cells[width:]).strip()),
        )
