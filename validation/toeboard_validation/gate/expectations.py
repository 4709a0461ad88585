"""The Great Expectations suites that a codebook generates, and the running of them.

They see answers in the codebook's own spelling. A stray answer is shown to them as a placeholder,
so no respondent's words can reach a result.
"""

# mypy: disable-error-code="attr-defined"

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import great_expectations as gx
import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
from great_expectations.core import ExpectationValidationResult as Result
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.expectation import Expectation
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import AnswerParser

SET_ASIDE = "(set aside)"
EXTRA_CELLS = "(cells beyond the last header)"
_STRAY = "(not in the codebook)"
_SECONDS_FROM_1970 = (-2.3e9, 7.3e9)  # The years 1897 to 2201.
_COLUMNS_AT_A_TIME = 16
_RESULT_FORMAT = {
    "result_format": "COMPLETE",
    "exclude_unexpected_values": True,
    "partial_unexpected_count": 0,
}

Cells: TypeAlias = pd.Categorical | NDArray[Any]
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Failure:
    check: str
    column: str
    rows: Positions
    """The positions at fault, for an expectation about single cells."""


@dataclass(frozen=True)
class Verdict:
    failures: Sequence[Failure]
    suite: dict[str, Any]
    result: dict[str, Any]
    """Counts only."""


def standard_column(column: Column, values: Floats) -> pd.Categorical | Floats:
    """A multi-select answer appears as the last option chosen."""
    if not column.holds_answers or column.type == "numeric":
        return values
    levels = _level_names(column)
    positions = np.floor(np.log2(values)) if column.type == "multi" else values
    codes = np.fmax(np.minimum(positions, len(levels)), -1).astype(np.int16)
    return pd.Categorical.from_codes(codes, [*levels, _STRAY], validate=False)


def _level_names(column: Column) -> list[str]:
    return [str(level) for level in column.all_levels]


def answer_expectations(codebook: Codebook, names: Sequence[str]) -> Iterator[Expectation]:
    yield gxe.ExpectTableRowCountToBeBetween(min_value=1, meta={"check": "rows"})
    yield gxe.ExpectTableColumnsToMatchSet(
        column_set=[EXTRA_CELLS, *names], exact_match=False, meta={"check": "columns"}
    )
    cells = {"check": "cells"}
    yield gxe.ExpectColumnValuesToBeInSet(column=EXTRA_CELLS, value_set=[False], meta=cells)
    for name in names:
        column = codebook.columns[name]
        if column.role == "group":
            continue
        yield gxe.ExpectColumnProportionOfNonNullValuesToBeBetween(
            column=name, min_value=0, strict_min=True, meta={"check": "answered"}
        )
        if column.holds_answers and column.type != "numeric":
            levels = _level_names(column)
            yield gxe.ExpectColumnValuesToBeInSet(column=name, value_set=levels, meta=cells)
        else:
            parser = AnswerParser(column) if column.holds_answers else None
            low, high = (parser.low, parser.high) if parser else _SECONDS_FROM_1970
            yield gxe.ExpectColumnValuesToBeBetween(
                column=name, min_value=low, max_value=high, meta=cells
            )


def acceptance_expectations(targets: Sequence[str], max_bad_share: float) -> Iterator[Expectation]:
    yield gxe.ExpectColumnProportionOfNonNullValuesToBeBetween(
        column=SET_ASIDE, max_value=min(max_bad_share, 1 - 1e-9), meta={"check": "share"}
    )
    for name in targets:
        yield gxe.ExpectColumnUniqueValueCountToBeBetween(
            column=name, min_value=2, meta={"check": "varied"}
        )


def judge_answers(expectations: Iterator[Expectation], columns: Mapping[str, Cells]) -> Verdict:
    """The library judges each distinct answer once, and its verdict goes to every row that gave it.

    It copies its whole table three times for each column, so it is given a few columns at a time.
    """
    suite = gx.ExpectationSuite("answers", list(expectations))
    coded = {name: _distinct(cells) for name, cells in columns.items()}
    about: dict[str | None, list[Expectation]] = {}
    for expectation in suite.expectations:
        about.setdefault(getattr(expectation, "column", None), []).append(expectation)
    first_row = {name: distinct[:1] for name, (_, distinct) in coded.items()}
    results = _validate(about[None], _padded(first_row))
    names = sorted(filter(about.__contains__, coded), key=lambda name: len(coded[name][1]))
    for start in range(0, len(names), _COLUMNS_AT_A_TIME):
        some = names[start : start + _COLUMNS_AT_A_TIME]
        frame = _padded({name: coded[name][1] for name in some})
        results += _validate([one for name in some for one in about[name]], frame)

    def rows_of(column: str, unexpected: Positions) -> Positions:
        codes, distinct = coded[column]
        is_unexpected = np.zeros(len(distinct) + 1, dtype=bool)
        is_unexpected[unexpected[unexpected < len(distinct)]] = True
        return np.flatnonzero(is_unexpected.take(codes))

    return _verdict(suite, results, rows_of)


def judge_rows(expectations: Iterator[Expectation], columns: Mapping[str, Cells]) -> Verdict:
    suite = gx.ExpectationSuite("accepted rows", list(expectations))
    results = _validate(suite.expectations, pd.DataFrame(columns, copy=False))
    return _verdict(suite, results, lambda _, unexpected: unexpected)


def _distinct(cells: Cells) -> tuple[Positions, ExtensionArray]:
    """A code for each cell, -1 where it is missing, and the answers that the codes stand for."""
    codes, distinct = pd.Series(cells, copy=False).array.factorize()
    return codes.astype(np.min_scalar_type(-len(distinct) - 1)), distinct


def _padded(columns: Mapping[str, ExtensionArray]) -> pd.DataFrame:
    """A short column repeats its last answer; one with no answer is all missing."""
    rows = np.arange(max(map(len, columns.values())))
    return pd.DataFrame(
        {
            name: answers.take(np.minimum(rows, len(answers) - 1), allow_fill=True)
            for name, answers in columns.items()
        }
    )


def _validate(expectations: Sequence[Expectation], frame: pd.DataFrame) -> list[Result]:
    logging.getLogger("great_expectations").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("toeboard").add_dataframe_asset("answers")
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
        part = gx.ExpectationSuite("part", list(expectations))
        return list(batch.validate(part, result_format=_RESULT_FORMAT).results)


def _verdict(
    suite: gx.ExpectationSuite,
    results: Sequence[Result],
    rows_of: Callable[[str, Positions], Positions],
) -> Verdict:
    failures, summaries = [], []
    for one in results:
        config = one.expectation_config
        assert config is not None
        column, rows = config.kwargs.get("column", ""), np.empty(0, dtype=np.intp)
        if unexpected := one.result.get("unexpected_index_list"):
            rows = rows_of(column, np.array(unexpected))
        facts = {"type": config.type, "column": column, "success": bool(one.success)}
        summaries.append(facts | {"unexpected_rows": len(rows)})
        if one.success:
            continue
        if not one.result:
            raise RuntimeError(f'Great Expectations could not run {config.type} on "{column}".')
        absent = one.result.get("details", {}).get("mismatched", {}).get("missing")
        failures += [Failure(config.meta["check"], at, rows) for at in absent or [column]]
    result = {"suite": suite.name, "success": not failures, "results": summaries}
    return Verdict(failures, suite.to_json_dict(), result)
