"""The Great Expectations suites that a codebook generates, and the table that they are about.

That table holds standardised answers: the codebook's own levels, numbers and dates. An answer that
cannot be read becomes a fixed invalid one, so no respondent's words reach the library.
"""

# mypy: disable-error-code="attr-defined"

import math
import re
from collections.abc import Sequence
from datetime import datetime

import great_expectations as gx
import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
from great_expectations.expectations.expectation import Expectation

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import UNREADABLE, AnswerParser
from toeboard_validation.pool import WEIGHT

_INVALID_LEVEL = "(not in the codebook)"
_INVALID_DATE = np.datetime64("2250-01-01", "s")
_FIRST_DATE, _LAST_DATE = datetime(1897, 1, 1), datetime(2201, 12, 31)
_OPTION_SEPARATOR = "; "


def answer_suite(codebook: Codebook, names: Sequence[str]) -> gx.ExpectationSuite:
    """Each expectation's `check` tells the gate what its failure means."""
    expectations: list[Expectation] = [
        gxe.ExpectTableRowCountToBeBetween(min_value=1, meta={"check": "rows"}),
    ]
    if names:
        meta = {"check": "columns"}
        expectations.append(
            gxe.ExpectTableColumnsToMatchSet(column_set=list(names), exact_match=False, meta=meta)
        )
    for name in names:
        column = codebook.columns[name]
        column = WEIGHT if column.role == "weight" else column
        if column.holds_answers or column.role == "time":
            is_answered = gxe.ExpectColumnProportionOfNonNullValuesToBeBetween(
                column=name, min_value=0, strict_min=True, meta={"check": "answered"}
            )
            expectations += [is_answered, _valid_answers(name, column)]
    return gx.ExpectationSuite("answers", expectations)


def _valid_answers(name: str, column: Column) -> Expectation:
    meta = {"check": "cells"}
    if column.role == "time":
        return gxe.ExpectColumnValuesToBeBetween(
            column=name, min_value=_FIRST_DATE, max_value=_LAST_DATE, meta=meta
        )
    if column.type == "numeric":
        parser = AnswerParser(column)
        return gxe.ExpectColumnValuesToBeBetween(
            column=name, min_value=parser.low, max_value=parser.high, meta=meta
        )
    if column.type == "multi":
        option = f"(?:{'|'.join(re.escape(str(level)) for level in column.all_levels)})"
        regex = f"^{option}(?:{_OPTION_SEPARATOR}{option})*$"
        return gxe.ExpectColumnValuesToMatchRegex(column=name, regex=regex, meta=meta)
    return gxe.ExpectColumnValuesToBeInSet(
        column=name, value_set=list(column.all_levels), meta=meta
    )


def acceptance_suite(
    targets: Sequence[str], rows_read: int, max_bad_share: float
) -> gx.ExpectationSuite:
    """About the rows that are left once the bad ones are set aside."""
    most_bad = math.floor(round(rows_read * max_bad_share, 6))
    enough_rows = gxe.ExpectTableRowCountToBeBetween(
        min_value=max(rows_read - most_bad, 1), meta={"check": "share"}
    )
    varied_targets = [
        gxe.ExpectColumnUniqueValueCountToBeBetween(
            column=name, min_value=2, meta={"check": "varied"}
        )
        for name in targets
    ]
    return gx.ExpectationSuite("accepted rows", [enough_rows, *varied_targets])


def standardised(column: Column, values: Floats) -> pd.Series:
    """`values` are as `Pool.read` gives them."""
    if column.role == "time":
        seconds = np.minimum(values, _INVALID_DATE.astype(np.int64))
        return pd.Series(seconds.astype("datetime64[s]"))
    if column.type == "numeric":
        return pd.Series(values, copy=False)
    if column.type == "multi":
        choices = pd.Series(values, copy=False)
        return choices.map({bits: _options(column, bits) for bits in choices.dropna().unique()})
    levels = [*column.all_levels, _INVALID_LEVEL]
    codes = np.fmax(np.minimum(values, len(levels) - 1), -1).astype(np.int16)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), validate=False))


def _options(column: Column, bits: float) -> str | None:
    if bits == UNREADABLE:
        return _INVALID_LEVEL
    chosen = (str(level) for at, level in enumerate(column.all_levels) if int(bits) >> at & 1)
    return _OPTION_SEPARATOR.join(chosen) or None
