"""Running a suite with Great Expectations, and keeping only the counts and row numbers."""

# mypy: disable-error-code="attr-defined"

import logging
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from great_expectations.expectations.expectation import ColumnMapExpectation, Expectation
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from toeboard_validation.gate.suite import WHOLE_TABLE, Suite

_Run = Callable[[list[Expectation], pd.DataFrame], list[ExpectationValidationResult]]

_STACKS_PER_BATCH = 16
_CELLS_PER_STACK = 1_000_000
_NO_ROWS = np.empty(0, dtype=np.intp)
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


@dataclass(frozen=True, eq=False)
class _Stack:
    """Distinct answers on which an expectation gives its verdict for all of these columns."""

    expectation: Expectation
    columns: Sequence[str]
    answers: pd.Series


def validate(suite: Suite, frame: pd.DataFrame) -> Verdict:
    """Expectations about a column that the frame lacks are skipped.

    The library takes milliseconds for each expectation, hashes its table, and copies it for every
    column. So it is given a shared expectation once, distinct answers, and a few stacks at a time.
    """
    found: dict[tuple[str, int], list[Failure]] = {}
    stacks: list[_Stack] = []
    columns = {name: frame[name].array for name in dict(suite.entries) if name in frame}
    with validator() as run:
        for expectation, names in suite.shared():
            if names == [WHOLE_TABLE]:
                found[WHOLE_TABLE, id(expectation)] = _table_failures(run, expectation, frame)
            else:
                arrays = {name: columns[name] for name in names if name in columns}
                stacks += _stacks(expectation, arrays, len(frame))
        stacks.sort(key=lambda stack: len(stack.answers))  # A batch's shorter ones are padded.
        for start in range(0, len(stacks), _STACKS_PER_BATCH):
            for stack, result in _results(run, stacks[start : start + _STACKS_PER_BATCH]):
                for name in stack.columns:
                    found[name, id(stack.expectation)] = _failures(stack, result, name, frame)

    failures, summaries = [], []
    for name, expectation in suite.entries:
        if (own := found.get((name, id(expectation)))) is not None:
            failures += own
            facts = {"type": expectation.expectation_type, "column": name, "success": not own}
            summaries.append(facts | {"unexpected_rows": sum(len(one.rows) for one in own)})
    summary = {"suite": suite.name, "success": not failures, "results": summaries}
    return Verdict(failures, suite.to_json(), summary)


def _table_failures(run: _Run, expectation: Expectation, frame: pd.DataFrame) -> list[Failure]:
    counts_rows = isinstance(expectation, gx.expectations.ExpectTableRowCountToBeBetween)
    outline = (
        frame[[]]
        if counts_rows
        else pd.DataFrame(np.empty((0, frame.shape[1])), None, frame.columns)
    )
    (result,) = run([expectation], outline)
    if result.success:
        return []
    absent = result.result.get("details", {}).get("mismatched", {}).get("missing")
    return [Failure(_check(expectation), name, _NO_ROWS) for name in absent or [WHOLE_TABLE]]


def _stacks(
    expectation: Expectation, arrays: Mapping[str, ExtensionArray], rows: int
) -> list[_Stack]:
    """Sound as long as no expectation counts equal answers."""
    names = list(arrays)

    def distinct(columns: Sequence[str]) -> pd.Series:
        own = [arrays[name] for name in columns]
        kind = own[0].dtype
        if isinstance(kind, pd.CategoricalDtype) and all(one.dtype is kind for one in own):
            codes = pd.unique(np.concatenate([one.codes for one in own]))
            return pd.Series(pd.Categorical.from_codes(codes, dtype=kind))
        stacked = pd.concat([pd.Series(one, copy=False) for one in own], ignore_index=True)
        return stacked.drop_duplicates(ignore_index=True)

    if isinstance(expectation, ColumnMapExpectation):
        # Each cell is judged alone, so it does not matter which column it is in.
        step = max(_CELLS_PER_STACK // max(rows, 1), 1)
        groups = (names[start : start + step] for start in range(0, len(names), step))
        return [_Stack(expectation, group, distinct(group)) for group in groups]
    if isinstance(expectation, gx.expectations.ExpectColumnProportionOfNonNullValuesToBeBetween):
        # It sees only where the gaps are, and with a bound of zero, only whether all are.
        alike = defaultdict(list)
        for name in names:
            alike[arrays[name].isna().all()].append(name)
        return [_Stack(expectation, group, distinct(group[:1])) for group in alike.values()]
    return [_Stack(expectation, [name], distinct([name])) for name in names]


def _results(
    run: _Run, stacks: Sequence[_Stack]
) -> Iterator[tuple[_Stack, ExpectationValidationResult]]:
    named = {str(at): stack for at, stack in enumerate(stacks)}
    batch = pd.concat({name: stack.answers for name, stack in named.items()}, axis=1)
    asked = [stack.expectation.copy(update={"column": name}) for name, stack in named.items()]
    for result in run(asked, batch):
        assert result.expectation_config is not None
        yield named[result.expectation_config.kwargs["column"]], result


def _failures(
    stack: _Stack, result: ExpectationValidationResult, name: str, frame: pd.DataFrame
) -> list[Failure]:
    """One column's share of a stack's."""
    if result.success:
        return []
    if not (unexpected := result.result.get("unexpected_index_list")):
        return [Failure(_check(stack.expectation), name, _NO_ROWS)]
    rows = np.flatnonzero(frame[name].isin(stack.answers.iloc[unexpected]))
    return [Failure(_check(stack.expectation), name, rows)] if len(rows) else []


def _check(expectation: Expectation) -> str:
    return str((expectation.meta or {})["check"])


@contextmanager
def validator() -> Iterator[_Run]:
    """Yields a function that has the library judge a table."""

    def run(
        expectations: list[Expectation], frame: pd.DataFrame
    ) -> list[ExpectationValidationResult]:
        part = gx.ExpectationSuite("part", expectations)
        batch = definition.get_batch({"dataframe": frame})
        results = list(batch.validate(part, result_format=_RESULT_FORMAT).results)
        for result in results:
            if not (result.success or result.result):
                kind = result.expectation_config and result.expectation_config.type
                raise RuntimeError(f"Great Expectations could not run {kind}.")
        return results

    logging.getLogger("great_expectations").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # By default even an ephemeral context makes a temporary folder for Data Docs.
        stores = InMemoryStoreBackendDefaults(init_temp_docs_sites=False)
        context = gx.get_context(DataContextConfig(store_backend_defaults=stores), mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("toeboard").add_dataframe_asset("answers")
        definition = asset.add_batch_definition_whole_dataframe("all")
        yield run
