"""Which of a file's columns is which of the codebook's, and its answers ready to be parsed."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.headers import match_headers
from toeboard_core.codebook.parsing import read_column
from toeboard_core.codebook.schema import suggestion
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import AnswerError
from toeboard_core.problem import Problem
from toeboard_core.reading.notation import plain_numbers
from toeboard_core.reading.sheet import Sheet, categorical

TOO_MANY_CELLS = AnswerError(
    "is in a row with more cells than there are headers",
    "put quotes round any answer that holds the separator",
)
_CELLS_SAMPLED = 2000
_DECIMALS = r"\.(\d\d?|\d{4,})$"


def expected_headers(codebook: Codebook) -> set[str]:
    columns = codebook.columns.items()
    return {spelling_key(header) for name, one in columns for header in (name, *one.headers)}


def used_headers(codebook: Codebook) -> set[str]:
    columns = ((n, c) for n, c in codebook.columns.items() if c.holds_answers or c.is_text_feature)
    return {spelling_key(header) for name, one in columns for header in (name, *one.headers)}


def find_columns(sheet: Sheet, codebook: Codebook) -> dict[str, str]:
    wordings = {header: about.wording for header, about in sheet.facts.items()}
    return match_headers(sheet.headers, codebook, wordings)


def missing_column(sheet: Sheet, name: str, matched: Mapping[str, str]) -> Problem:
    spare = set(sheet.headers) - set(matched.values())
    return Problem(
        f"the column is missing{suggestion(name, sorted(spare))}",
        "add it, or list its header in this file under headers in the codebook",
        name,
        file=sheet.name,
    )


def repeated_headers(
    sheet: Sheet, matched: Mapping[str, str], needed: Iterable[str]
) -> list[Problem]:
    """Where a header comes twice and the codebook knows one, either column could be meant."""
    names = {matched[name]: name for name in needed if name in matched}
    return [
        Problem(
            "two columns have this header",
            f'rename one, or declare the second in the codebook as "{header}"',
            names[about.repeats],
            file=sheet.name,
        )
        for header, about in sheet.facts.items()
        if about.repeats in names
        and header not in matched.values()
        and not sheet.cells[header].equals(sheet.cells[about.repeats])
    ]


def column_answers(sheet: Sheet, header: str, column: Column) -> pd.Series:
    """Floats where a numeric column is all plain numbers, and otherwise categories of text."""
    if column.type == "numeric" and (numbers := _as_floats(sheet, header)) is not None:
        return pd.Series(numbers, copy=False)
    if not column.holds_answers:
        return pd.Series(sheet.answers(header))
    return pd.Series(categorical(*_respelt(sheet, header, AnswerParser(column))), copy=False)


def column_values(sheet: Sheet, header: str, parser: AnswerParser) -> Floats:
    """`AnswerParser.read` of every cell."""
    if parser.column.type == "numeric":
        return read_column(parser, column_answers(sheet, header, parser.column))
    codes, texts = _respelt(sheet, header, parser)
    return np.array([parser.read(text) for text in texts], np.float64).take(codes)


def _respelt(
    sheet: Sheet, header: str, parser: AnswerParser
) -> tuple[NDArray[np.int32], list[str]]:
    """Each row's place among the distinct answers, and those as the parser expects them."""
    (codes, written), column = sheet.factorized(header), parser.column
    if column.type == "multi" or not column.holds_answers:
        return codes, written
    # A label is surer than a code, which another wave's file may have given to another answer.
    known = {
        code: label
        for code, label in sheet.about(header).labels.items()
        if parser.lists(label) or (column.open and not parser.lists(code))
    }
    texts = [known.get(code, code) for code in written] if known else written
    texts = list(map(parser.without_unit, texts)) if column.units else texts
    plain = plain_numbers(texts, sheet.conventions)
    if column.type != "numeric" and plain != texts:
        plain = [
            number if parser.lists(number) and not parser.lists(text) else text
            for text, number in zip(texts, plain, strict=True)
        ]
    if plain == written:
        return codes, written
    places = {text: at for at, text in enumerate(dict.fromkeys(plain))}
    return np.array([places[text] for text in plain], np.int32)[codes], list(places)


def _as_floats(sheet: Sheet, header: str) -> np.ndarray | None:
    cells = sheet.cells[header]
    # A point may mark thousands, unless some number shows otherwise.
    if (
        sheet.conventions.is_text
        and not pc.any(pc.match_substring_regex(cells[:_CELLS_SAMPLED], _DECIMALS)).as_py()
        and pc.any(pc.match_substring(cells, ".")).as_py()
    ):
        return None
    try:
        numbers = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return None if pc.all(pc.is_finite(numbers)).as_py() is False else numbers.to_numpy()
