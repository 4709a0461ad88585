"""Answers such as "None" and "N/A", which pandas reads from a file as if the cell were empty."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.column import Column
from toeboard_core.errors import AnswerError

if TYPE_CHECKING:
    import pandas as pd

# The defaults of `read_csv` and `read_excel` that anyone would give as an answer.
_READ_AS_NAN = ("None", "N/A", "n/a", "NA", "#N/A", "<NA>", "NULL", "null", "NaN", "nan")


def lost_answers(
    column: Column, cells: "pd.Series"
) -> tuple[NDArray[np.bool_], AnswerError] | None:
    """The NaNs that may once have been an answer, and what to say of them.

    There are none if the column shows that it has kept such answers. `""` is never in doubt,
    nor is `None` in a column of objects, since pandas' readers make neither.
    """
    if not column.levels or not cells.hasnans:
        return None
    parser = AnswerParser(column)
    at_risk = [
        text
        for text in _READ_AS_NAN
        if parser.lists(text)
        and not np.array_equal(parser.read(text), parser.read(None), equal_nan=True)
    ]
    if not at_risk:
        return None
    held = cells.cat.categories if cells.dtype == "category" else cells
    texts = {answer for answer in held.tolist() if isinstance(answer, str)}
    # The file may spell it in a way that pandas leaves alone, such as "none".
    meanings = set(map(parser.read, texts))
    gone = [text for text in at_risk if parser.read(text) not in meanings]
    lost = cells.isna().to_numpy() & [answer is not None for answer in cells.tolist()]
    if not gone or not lost.any() or texts & {"", *_READ_AS_NAN}:
        return None
    return lost, AnswerError(
        f'is NaN, which pandas makes both of "{gone[0]}" and of an empty cell',
        'read the file with keep_default_na=False, or use fillna("") if it really is missing',
    )
