"""From rows or columns of answers to the values of a codebook's variables."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from toeboard_core.arrays import Floats, Texts
from toeboard_core.codebook.answers import UNREADABLE, AnswerParser
from toeboard_core.codebook.derivation import Derivation
from toeboard_core.codebook.descriptions import DescriptionParser
from toeboard_core.codebook.schema import Codebook
from toeboard_core.codebook.spelling import NUMBER
from toeboard_core.errors import AnswerError, DataError

if TYPE_CHECKING:
    import pandas as pd


# Only these may be looked up: True equals 1 as a key, and a list cannot be one.
_PLAIN = frozenset({str, int, float, type(None)})
_REMEMBERED_ANSWERS = 512
_REMEMBERED_LENGTH = 300
_MANY_NUMBERS = 500
_ABSENT = AnswerError("is absent", "send null for a missing answer")


@dataclass(frozen=True)
class BadAnswer:
    position: int
    """The row's place in the input, from 0."""
    column: str
    answer: object
    error: AnswerError


@dataclass(frozen=True)
class Parsed:
    values: Floats
    """A row per input row and a column per variable; a bad answer is NaN."""
    bad_answers: Sequence[BadAnswer]
    texts: Texts
    answers: Floats
    """A column per question but for descriptions, before any variable is derived from them."""


class TableParser:
    """Parses the columns that the named variables are made from and `texts`, and no others."""

    def __init__(
        self, codebook: Codebook, variables: Iterable[str], texts: Sequence[str] = ()
    ) -> None:
        self._derivation = Derivation(codebook, [codebook.variables[name] for name in variables])
        self._answered = answered = self._derivation.columns
        self.columns = [*answered, *texts]
        self._parsers = [AnswerParser(codebook.columns[name]) for name in answered]
        self._text_parsers = {name: DescriptionParser(codebook.columns[name]) for name in texts}
        self._remembered: list[dict[Any, float]] = [{} for _ in answered]
        # Given one key, an itemgetter returns no tuple.
        self._pick = itemgetter(*answered) if len(answered) > 1 else self._pick_slowly

    def parse_rows(self, rows: Sequence[Mapping[str, object]]) -> Parsed:
        """Other keys are ignored. An absent key is a bad answer, as it may be a misspelling.

        Every request comes through here, so an answer seen before costs no Python bytecode.
        """
        cells: list[object] = []
        for row in rows:
            try:
                cells += self._pick(row)
            except KeyError:
                cells += self._pick_slowly(row)
        keys = cells
        if not _PLAIN.issuperset(map(type, cells)):
            keys = [cell if type(cell) in _PLAIN else _ABSENT for cell in cells]
        found = map(dict.get, cycle(self._remembered), keys, repeat(UNREADABLE))
        answers = np.empty(len(cells))
        struct.pack_into(f"{len(cells)}d", answers.data, 0, *found)
        bad = []
        for at in np.isinf(answers).nonzero()[0].tolist():
            position, index = divmod(at, len(self._answered))
            try:
                answers[at] = self._parse(index, cells[at])
            except AnswerError as error:
                answers[at] = np.nan
                answer = None if cells[at] is _ABSENT else cells[at]
                error.__traceback__ = None  # It would keep the whole request alive.
                bad.append(BadAnswer(position, self.columns[index], answer, error))
        table = answers.reshape(len(rows), len(self._answered))
        written = [[row.get(name, _ABSENT) for row in rows] for name in self._text_parsers]
        texts = self._parse_texts(len(rows), written, bad)
        return Parsed(self._derivation.apply(table), bad, texts, table)

    def parse_frame(self, frame: "pd.DataFrame") -> Parsed:
        cells = {}
        for name in self.columns:
            if name not in frame:
                raise DataError(f'The column "{name}" is missing.')
            cells[name] = frame[name]
            if cells[name].ndim > 1:
                raise DataError(f'Two columns are headed "{name}"; rename one of them.')
        answers = np.empty((len(frame), len(self._answered)), order="F")
        bad: list[BadAnswer] = []
        for index, (name, parser) in enumerate(zip(self._answered, self._parsers, strict=True)):
            values = read_column(parser, cells[name])
            rows = np.flatnonzero((values < parser.low) | (values > parser.high))
            errors: dict[object, AnswerError] = {}
            strays = cells[name].iloc[rows] if len(rows) else ()
            for row, answer in zip(rows.tolist(), strays, strict=True):
                key = answer if isinstance(answer, str) else row
                if key not in errors:
                    errors[key] = parser.explain(answer)
                bad.append(BadAnswer(row, name, answer, errors[key]))
            answers[:, index] = values
            answers[rows, index] = np.nan
        written = [cells[name].to_numpy(object, na_value=None) for name in self._text_parsers]
        texts = self._parse_texts(len(frame), written, bad)
        return Parsed(self._derivation.apply(answers), bad, texts, answers)

    def _parse_texts(
        self, rows: int, columns: Sequence[Iterable[object]], bad: list[BadAnswer]
    ) -> Texts:
        """Adds to `bad`, without the cell itself."""
        texts = np.full((rows, len(columns)), "", dtype=object)
        for index, (name, parser) in enumerate(self._text_parsers.items()):
            for row, cell in enumerate(columns[index]):
                try:
                    texts[row, index] = parser.parse(cell)
                except AnswerError as error:
                    bad.append(BadAnswer(row, name, None, error.with_traceback(None)))
        return texts

    def _pick_slowly(self, row: Mapping[str, object]) -> list[object]:
        return [row.get(name, _ABSENT) for name in self._answered]

    def _parse(self, index: int, cell: object) -> float:
        remembered = self._remembered[index]
        if type(cell) not in _PLAIN:
            return self._parsers[index].parse(cell)
        if (value := remembered.get(cell)) is None:
            value = self._parsers[index].parse(cell)
            if len(remembered) >= _REMEMBERED_ANSWERS:
                remembered.clear()
            if not isinstance(cell, str) or len(cell) <= _REMEMBERED_LENGTH:
                remembered[cell] = value
        return value


def read_column(parser: AnswerParser, cells: "pd.Series") -> Floats:
    """`AnswerParser.read` of every cell, at the cost of one call per distinct answer."""
    import pandas as pd

    is_numeric = parser.column.type == "numeric"
    if is_numeric and cells.dtype.kind in "iuf":
        return _without_missing_codes(parser, cells.to_numpy(np.float64, na_value=np.nan))
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        # Factorising would merge True with 1, and fail on a list.
        answers = cells.where(cells.notna(), None)
        plain = (one.tolist() if isinstance(one, np.ndarray) else one for one in answers)
        return np.fromiter(map(parser.read, plain), np.float64, len(cells))
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, distinct = cells.array.codes, cells.array.categories
    else:
        codes, distinct = cells.factorize()
    values = np.full(len(distinct) + 1, parser.read(None))
    unread = np.ones(len(distinct), dtype=bool)
    if is_numeric and len(distinct) > _MANY_NUMBERS:
        text = distinct.astype("str")
        unread = ~text.str.fullmatch(NUMBER)
        numbers = text[~unread].to_numpy(object).astype(np.float64)
        values[:-1][~unread] = _without_missing_codes(parser, numbers)
    values[:-1][unread] = [parser.read(answer) for answer in distinct[unread].tolist()]
    return np.asarray(values.take(codes))


def _without_missing_codes(parser: AnswerParser, numbers: Floats) -> Floats:
    codes = parser.missing_numbers
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
