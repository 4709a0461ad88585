import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
from great_expectations.datasource.fluent.interfaces import Batch
from hypothesis import given, settings
from hypothesis import strategies as st

from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import UNREADABLE
from toeboard_validation.gate import verdict
from toeboard_validation.gate.expectations import answer_suite, standardised

ROWS = 6
# Each with the parsed values to draw. The two ranges disagree about 50.
KINDS = [
    (Column(type="ordinal", levels=(1, 2, 3)), [0, 1, 2]),
    (Column(type="nominal", levels=(1, 2, 3)), [0, 1, 2]),
    (Column(type="binary", levels=("no", "yes")), [0, 1]),
    (Column(type="numeric", range=(0, 10)), [0, 2.5, 50, -1]),
    (Column(type="numeric", range=(0, 100)), [0, 2.5, 50, -1]),
    (Column(type="multi", levels=("boots", "gloves (cut)")), [1, 2, 3]),
]


@st.composite
def columns(draw):
    column, values = draw(st.sampled_from(KINDS))
    cells = st.lists(st.sampled_from([*values, np.nan, UNREADABLE]), min_size=ROWS, max_size=ROWS)
    drawn = draw(st.one_of(cells, st.just([np.nan] * ROWS), st.just([values[0]] * ROWS)))
    return column, standardised(column, np.array(drawn, dtype=float))


def suite_and_frame(drawn):
    named = {f"q{at}": each for at, each in enumerate(drawn)}
    codebook = Codebook(name="stacks", columns={name: one for name, (one, _) in named.items()})
    frame = pd.DataFrame({name: answers for name, (_, answers) in named.items()})
    return answer_suite(codebook, list(named)), frame


@settings(max_examples=20)
@given(st.lists(columns(), min_size=4, max_size=12), st.sampled_from([1, 2 * ROWS, 1000]))
def test_stacks_give_what_the_stored_suite_gives_column_by_column(drawn, cells_per_stack):
    suite, frame = suite_and_frame(drawn)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(verdict, "_CELLS_PER_STACK", cells_per_stack)
        patch.setattr(verdict, "_STACKS_PER_BATCH", 4)
        ours = verdict.validate(suite, frame)
    with verdict.validator() as run:
        results = run(gx.ExpectationSuite(**ours.suite).expectations, frame)
    theirs = [
        (config.kwargs.get("column", ""), config, one.success, rows)
        for one in results
        for config, rows in [(one.expectation_config, one.result.get("unexpected_index_list", []))]
    ]

    assert sorted((one.column, one.check, one.rows.tolist()) for one in ours.failures) == sorted(
        (name, config.meta["check"], rows) for name, config, success, rows in theirs if not success
    )
    assert sorted(tuple(one.values()) for one in ours.result["results"]) == sorted(
        (config.type, name, success, len(rows)) for name, config, success, rows in theirs
    )


def test_more_items_on_the_same_scale_ask_nothing_more_of_the_library(monkeypatch):
    asked, validate = [], Batch.validate

    def counting(batch, suite, **options):
        asked[-1] += len(suite.expectations)
        return validate(batch, suite, **options)

    monkeypatch.setattr(Batch, "validate", counting)
    column, values = KINDS[0]
    for items in (2, 200):
        asked.append(0)
        suite, frame = suite_and_frame([(column, standardised(column, np.array(values)))] * items)
        assert len(verdict.validate(suite, frame).suite["expectations"]) == 2 + 2 * items
    assert asked == [4, 4]
