"""From rows or columns of answers to the values of a codebook's variables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from toeboard_core.answers import AnswerParser
from toeboard_core.codebook import Codebook
from toeboard_core.errors import AnswerError, DataError

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]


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


class TableParser:
    """Parses the columns that the named variables are made from, and no others."""

    def __init__(self, codebook: Codebook, variables: Iterable[str]) -> None:
        self._codebook = codebook
        self._variables = [codebook.variables[name] for name in variables]
        self.columns = list(dict.fromkeys(s for v in self._variables for s in v.sources))
        self._parsers = [AnswerParser(codebook.columns[name]) for name in self.columns]

    def parse_rows(self, rows: Sequence[Mapping[str, object]]) -> Parsed:
        """Other keys are ignored. An absent key is a bad answer, as it may be a misspelling."""
        answers = np.full((len(rows), len(self.columns)), np.nan)
        bad = []
        for position, row in enumerate(rows):
            for index, (name, parser) in enumerate(zip(self.columns, self._parsers, strict=True)):
                try:
                    if name not in row:
                        raise AnswerError("is absent", "send null for a missing answer")
                    answers[position, index] = parser.parse(row[name])
                except AnswerError as error:
                    bad.append(BadAnswer(position, name, row.get(name), error))
        return Parsed(self._derive(answers), bad)

    def parse_frame(self, frame: "pd.DataFrame") -> Parsed:
        answers = np.full((len(frame), len(self.columns)), np.nan)
        bad: list[BadAnswer] = []
        for index, (name, parser) in enumerate(zip(self.columns, self._parsers, strict=True)):
            if name not in frame:
                raise DataError(f'The column "{name}" is missing.')
            codes, distinct = frame[name].factorize()
            parsed = np.full(len(distinct) + 1, np.nan)
            for code, answer in enumerate(distinct):
                try:
                    parsed[code] = parser.parse(answer)
                except AnswerError as error:
                    rows = np.flatnonzero(codes == code)
                    bad += [BadAnswer(int(row), name, answer, error) for row in rows]
            answers[:, index] = parsed[codes]
        return Parsed(self._derive(answers), bad)

    def _derive(self, answers: Floats) -> Floats:
        values = np.empty((len(answers), len(self._variables)))
        for index, variable in enumerate(self._variables):
            items = answers[:, [self.columns.index(name) for name in variable.sources]]
            if not variable.is_scale:
                values[:, index] = items[:, 0]
                continue
            scale = self._codebook.scales[variable.name]
            for place, name in enumerate(scale.items):
                if name in scale.reverse:
                    items[:, place] = len(self._codebook.columns[name].levels) - 1 - items[:, place]
            answered = (~np.isnan(items)).sum(axis=1)
            mean = np.nansum(items + 1, axis=1) / np.maximum(answered, 1)
            enough = answered >= scale.min_answered * len(scale.items)
            values[:, index] = np.where(enough, mean, np.nan)
        return values
