"""The one answer parser, shared by training, batch prediction and HTTP."""

import math
import unicodedata

from toeboard_core.codebook import Column
from toeboard_core.errors import AnswerError


def spelling_key(text: object) -> str:
    """What is left of an answer or header once case and spacing are set aside."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def _key(answer: object) -> str | float:
    text = spelling_key(answer)
    try:
        number = float(text)
    except ValueError:
        return text
    return number if math.isfinite(number) else text


class AnswerParser:
    """Turns one column's answers into numbers."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._positions: dict[str | float, float] = {
            _key(spelling): float(position)
            for spellings in (column.labels, column.levels)
            for position, spelling in enumerate(spellings)
        }
        self._positions |= {_key(code): math.nan for code in ("", *column.missing)}

    def parse(self, answer: object) -> float:
        """The level's position, the number itself, or NaN for a missing answer."""
        if answer is None or answer != answer:
            return math.nan
        key = _key(answer)
        if key in self._positions:
            return self._positions[key]
        if self._column.type != "numeric":
            expected = ", ".join(map(str, self._column.levels))
            raise AnswerError("is not in the codebook", f"expected one of {expected}")
        if isinstance(key, str):
            raise AnswerError("is not a number", "enter a number or leave it empty")
        return key
