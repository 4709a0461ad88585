"""The Great Expectations suites that a codebook generates, and the table that they are about.

That table holds standardised answers: the codebook's own levels, numbers and dates. An answer that
cannot be read becomes a fixed invalid one, so no respondent's words reach the library.
"""

# mypy: disable-error-code="attr-defined"

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache

import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
from great_expectations.expectations.expectation import Expectation

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import UNREADABLE, AnswerParser
from toeboard_validation.gate.suite import WHOLE_TABLE, Suite
from toeboard_validation.pool import WEIGHT

_ANY_COLUMN = "any"
_INVALID_LEVEL = "(not in the codebook)"
_INVALID_DATE = np.datetime64("2250-01-01", "s")
_FIRST_DATE, _LAST_DATE = datetime(1897, 1, 1), datetime(2201, 12, 31)
_OPTION_SEPARATOR = "; "


def answer_suite(codebook: Codebook, names: Sequence[str]) -> Suite:
    """Each expectation's `check` tells the gate what its failure means."""
    has_rows = gxe.ExpectTableRowCountToBeBetween(min_value=1, meta={"check": "rows"})
    entries: list[tuple[str, Expectation]] = [(WHOLE_TABLE, has_rows)]
    if names:
        has_columns = gxe.ExpectTableColumnsToMatchSet(
            column_set=list(names), exact_match=False, meta={"check": "columns"}
        )
        entries.append((WHOLE_TABLE, has_columns))
    is_answered = gxe.ExpectColumnProportionOfNonNullValuesToBeBetween(
        column=_ANY_COLUMN, min_value=0, strict_min=True, meta={"check": "answered"}
    )
    is_valid: dict[str, Expectation] = {}
    for name in names:
        column = codebook.columns[name]
        column = WEIGHT if column.role == "weight" else column
        if column.holds_answers or column.role == "time":
            kind, arguments = _valid_answers(column)
            if (key := repr(arguments)) not in is_valid:
                is_valid[key] = kind(column=_ANY_COLUMN, meta={"check": "cells"}, **arguments)
            entries += [(name, is_answered), (name, is_valid[key])]
    return Suite("answers", entries)


def _valid_answers(column: Column) -> tuple[Callable[..., Expectation], dict[str, object]]:
    if column.role == "time":
        dates: dict[str, object] = {"min_value": _FIRST_DATE, "max_value": _LAST_DATE}
        return gxe.ExpectColumnValuesToBeBetween, dates
    if column.type == "numeric":
        parser = AnswerParser(column)
        bounds: dict[str, object] = {"min_value": parser.low, "max_value": parser.high}
        return gxe.ExpectColumnValuesToBeBetween, bounds
    if column.type == "multi":
        option = f"(?:{'|'.join(re.escape(str(level)) for level in column.all_levels)})"
        regex = f"^{option}(?:{_OPTION_SEPARATOR}{option})*$"
        return gxe.ExpectColumnValuesToMatchRegex, {"regex": regex}
    return gxe.ExpectColumnValuesToBeInSet, {"value_set": list(column.all_levels)}


def most_set_aside(rows_read: int, max_bad_share: float) -> int:
    return math.floor(round(rows_read * max_bad_share, 6))


def acceptance_suite(targets: Sequence[str], rows_read: int, max_bad_share: float) -> Suite:
    """About the rows that are left once the bad ones are set aside."""
    most_bad = most_set_aside(rows_read, max_bad_share)
    enough_rows = gxe.ExpectTableRowCountToBeBetween(
        min_value=max(rows_read - most_bad, 1), meta={"check": "share"}
    )
    varies = gxe.ExpectColumnUniqueValueCountToBeBetween(
        column=_ANY_COLUMN, min_value=2, meta={"check": "varied"}
    )
    return Suite(
        "accepted rows", [(WHOLE_TABLE, enough_rows), *((name, varies) for name in targets)]
    )


def standardised(column: Column, values: Floats) -> pd.Series | pd.Categorical:
    """`values` are as `Pool.read` gives them."""
    if column.role == "time":
        seconds = np.minimum(values, _INVALID_DATE.astype(np.int64))
        return pd.Series(seconds.astype("datetime64[s]"))
    if column.type == "numeric":
        return pd.Series(values, copy=False)
    if column.type == "multi":
        choices = pd.Series(values, copy=False)
        return choices.map({bits: _options(column, bits) for bits in choices.dropna().unique()})
    levels = (*column.all_levels, _INVALID_LEVEL)
    codes = np.minimum(values, len(levels) - 1, dtype=np.float32)
    narrow = np.fmax(codes, -1, out=codes).astype(np.int16)
    return pd.Categorical.from_codes(narrow, dtype=_categories(*levels), validate=False)


@lru_cache(typed=True)
def _categories(*levels: object) -> pd.CategoricalDtype:
    """Columns that share the very type are stacked without comparing their levels."""
    return pd.CategoricalDtype(pd.Index(levels))


def _options(column: Column, bits: float) -> str | None:
    if bits == UNREADABLE:
        return _INVALID_LEVEL
    chosen = (str(level) for at, level in enumerate(column.all_levels) if int(bits) >> at & 1)
    return _OPTION_SEPARATOR.join(chosen) or None
