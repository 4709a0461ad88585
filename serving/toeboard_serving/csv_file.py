"""Reads an uploaded CSV file with nothing but what a Bento carries."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from charset_normalizer import from_bytes

from toeboard_core.answers import spelling_key
from toeboard_core.codebook import Codebook
from toeboard_serving import limits
from toeboard_serving.messages import Refusal

_SEPARATORS = ",;\t"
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
    number: int
    cells: Sequence[str]
    places: dict[str, int]


def read_csv(body: bytes, codebook: Codebook, columns: Sequence[str]) -> list[CsvRow]:
    """The rows below the header that are not empty; one more than the limit at most."""
    decoded = None if body.startswith(b"PK\x03\x04") else from_bytes(body).best()
    if decoded is None:
        raise Refusal(
            422, "This is not a CSV file. Save it as CSV, or give it to `toeboard predict`."
        )
    text = str(decoded)
    if max(text.count("\n"), text.count("\r")) > _SPREADSHEET_ROWS:
        raise Refusal(413, f"The file may hold at most {limits.MAX_ROWS:,} rows.")
    header = _find_header(text[:_HEADER_WITHIN_CHARACTERS], codebook, columns)
    try:
        return list(islice(_rows(text, header, codebook, columns), limits.MAX_ROWS + 1))
    except csv.Error as error:
        raise Refusal(422, "The file has a quotation mark that is not closed properly.") from error


def _records(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    records = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)
    # Excel does not count the line that tells it the separator.
    return enumerate(records, start=0 if text.startswith("sep=") else 1)


def _find_header(text: str, codebook: Codebook, columns: Sequence[str]) -> _Header:
    """The row and separator that name the most of the model's columns."""
    best = _Header(",", 0, (), {})
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            for number, cells in islice(_records(text, separator, False), _HEADER_WITHIN_ROWS):
                places = _match(cells, codebook, columns)
                if len(places) > len(best.places):
                    best = _Header(separator, number, cells, places)
    missing = [f'"{name}"' for name in columns if name not in best.places]
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise Refusal(
            422,
            f"The file has no column {', '.join(missing[:5])}{more}. Head each column with its "
            "name or its question.",
        )
    return best


def _match(cells: Sequence[str], codebook: Codebook, columns: Sequence[str]) -> dict[str, int]:
    keys = [spelling_key(cell) for cell in cells]
    return {name: keys.index(spelling_key(name)) for name in columns if spelling_key(name) in keys}


def _rows(
    text: str, header: _Header, codebook: Codebook, columns: Sequence[str]
) -> Iterator[CsvRow]:
    width, keys = len(header.cells), [spelling_key(cell) for cell in header.cells]
    id_key = spelling_key(codebook.column_with_role("id") or "id")
    id_place = keys.index(id_key) if id_key in keys else None
    for number, cells in _records(text, header.separator, True):
        if number <= header.number or not "".join(cells).strip():
            continue
        cells += [""] * (width - len(cells))
        yield CsvRow(
            number,
            None if id_place is None else cells[id_place],
            {name: cells[header.places[name]] for name in columns},
            is_shifted=any(cells[width:]),
        )
