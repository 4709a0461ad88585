"""Running a suite with Great Expectations, and keeping only the counts and row numbers."""

# mypy: disable-error-code="attr-defined"

import logging
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.core import ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.expectation import Expectation
from numpy.typing import NDArray

_COLUMNS_PER_BATCH = 16
_RESULT_FORMAT = {
    "result_format": "COMPLETE",
    "exclude_unexpected_values": True,
    "partial_unexpected_count": 0,
}


@dataclass(frozen=True)
class Failure:
    check: str
    column: str
    rows: NDArray[np.intp]
    """The positions at fault, for an expectation about single cells."""


@dataclass(frozen=True)
class Verdict:
    failures: Sequence[Failure]
    suite: dict[str, Any]
    result: dict[str, Any]
    """Counts only."""


def validate(suite: gx.ExpectationSuite, frame: pd.DataFrame) -> Verdict:
    """Expectations about a column that the frame lacks are skipped."""
    failures, summaries = [], []
    for expectations, batch in _batches(suite, frame):
        for result in run_expectations(expectations, batch):
            config = result.expectation_config
            assert config is not None
            column, rows = config.kwargs.get("column", ""), np.empty(0, dtype=np.intp)
            if unexpected := result.result.get("unexpected_index_list"):
                rows = np.flatnonzero(frame[column].isin(batch[column].iloc[unexpected]))
            facts = {"type": config.type, "column": column, "success": bool(result.success)}
            summaries.append(facts | {"unexpected_rows": len(rows)})
            if result.success:
                continue
            if not result.result:
                raise RuntimeError(f'Great Expectations could not run {config.type} on "{column}".')
            absent = result.result.get("details", {}).get("mismatched", {}).get("missing")
            failures += [Failure(config.meta["check"], name, rows) for name in absent or [column]]
    summary = {"suite": suite.name, "success": not failures, "results": summaries}
    return Verdict(failures, suite.to_json_dict(), summary)


def _batches(
    suite: gx.ExpectationSuite, frame: pd.DataFrame
) -> Iterator[tuple[list[Expectation], pd.DataFrame]]:
    """Smaller tables that give the same verdict, as long as no expectation counts equal answers.

    The library hashes its table, and copies it for every column. In `benchmarks/reading.py`, giving
    it distinct answers halves the time for a million rows, and giving it a few columns at a time
    nearly halves that for 300 columns.
    """
    by_column = defaultdict(list)
    for expectation in suite.expectations:
        by_column[getattr(expectation, "column", None)].append(expectation)
    for expectation in by_column[None]:
        counts_rows = isinstance(expectation, gx.expectations.ExpectTableRowCountToBeBetween)
        yield [expectation], frame[[]] if counts_rows else frame[:0]
    distinct = [
        frame[name].drop_duplicates(ignore_index=True) for name in frame if name in by_column
    ]
    distinct.sort(key=len)  # A batch's shorter columns are padded with missing answers.
    for start in range(0, len(distinct), _COLUMNS_PER_BATCH):
        batch = pd.concat(distinct[start : start + _COLUMNS_PER_BATCH], axis=1)
        yield [expectation for name in batch for expectation in by_column[name]], batch


def run_expectations(
    expectations: list[Expectation], frame: pd.DataFrame
) -> list[ExpectationValidationResult]:
    logging.getLogger("great_expectations").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # By default even an ephemeral context makes a temporary folder for Data Docs.
        stores = InMemoryStoreBackendDefaults(init_temp_docs_sites=False)
        context = gx.get_context(DataContextConfig(store_backend_defaults=stores), mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("toeboard").add_dataframe_asset("answers")
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
        part = gx.ExpectationSuite("part", expectations)
        return list(batch.validate(part, result_format=_RESULT_FORMAT).results)
