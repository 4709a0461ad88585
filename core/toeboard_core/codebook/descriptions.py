"""Reads the cells of a text column. No error holds anything that was written."""

import math

from toeboard_core.codebook.column import Column
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import AnswerError

MAX_DESCRIPTION = 20_000
"""Characters."""
_LONGEST_MISSING_CODE = 100


class DescriptionParser:
    def __init__(self, column: Column) -> None:
        self._missing = set(map(spelling_key, column.missing))

    def parse(self, cell: object) -> str:
        """Empty if there is no description."""
        if isinstance(cell, AnswerError):
            raise cell.with_traceback(None)
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            return ""
        if isinstance(cell, list | tuple | dict):
            raise AnswerError("is not text", "give the description as one string")
        text = str(cell) if str(cell).strip() else ""
        if len(text) > MAX_DESCRIPTION:
            raise AnswerError(f"is longer than {MAX_DESCRIPTION:,} characters", "shorten it")
        is_short = self._missing and len(text) <= _LONGEST_MISSING_CODE
        return "" if is_short and spelling_key(text) in self._missing else text
