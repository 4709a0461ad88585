import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from toeboard_core.codebook import parse_codebook
from toeboard_core.codebook.parsing import TableParser

NAN = np.nan
BOOK = parse_codebook("""
name = "s"
[columns.trust]
type = "ordinal"
levels = [1, 2, 6, 7]
labels = ["Never", "Rarely", "Often", "Always"]
aliases = {Often = ["Frequently"]}
missing = [-99, "?"]
[columns.even]
type = "ordinal"
levels = [0, 1, 2, 3, 4]
[columns.hours]
type = "numeric"
range = [0, 100]
missing = [999]
[columns.ppe]
type = "multi"
levels = ["Hat", "Hat liner", "Slip, trip boots", "None"]
[columns.trade]
type = "nominal"
levels = ["mason"]
open = true
[columns.safe]
type = "ordinal"
levels = ["low", "mid", "high"]
cut = "mid"
[columns.tick]
type = "binary"
levels = ["no", "yes"]
blank = "no"
[scales.mixed]
items = ["trust", "even", "hours"]
reverse = ["trust", "hours"]
min_answered = 0.6
""")


def parse(column, *answers):
    """Both ways in, which must agree."""
    names = [v.name for v in BOOK.variables.values() if v.sources == (column,)]
    parser = TableParser(BOOK, names)
    by_rows = parser.parse_rows([{column: answer} for answer in answers])
    by_frame = parser.parse_frame(pd.DataFrame({column: pd.Series(answers, dtype=object)}))
    assert_array_equal(by_rows.values, by_frame.values)
    errors = {bad.position: str(bad.error) for bad in by_rows.bad_answers}
    assert errors == {bad.position: str(bad.error) for bad in by_frame.bad_answers}
    return by_rows.values.squeeze(1) if len(names) == 1 else by_rows.values, errors


def test_a_code_its_label_and_its_alias_are_one_answer():
    values, errors = parse("trust", 6, 6.0, "6", " 6.0", "often", "OFTEN\u00a0", "frequently")
    assert (values.tolist(), errors) == ([2] * 7, {})


def test_only_blanks_and_declared_codes_are_missing():
    values, errors = parse("trust", None, "", " ", NAN, -99, "-99.0", "?", "NA", "None", 3)
    assert np.isnan(values).all()
    assert list(errors) == [7, 8, 9]


def test_true_is_not_the_code_one_even_after_one_was_seen():
    values, errors = parse("trust", 1, True, 1, np.True_)
    assert_array_equal(values, [0, NAN, 0, NAN])
    assert list(errors) == [1, 3]
    assert list(parse("hours", 1, True)[1]) == [1]


def test_numbers_keep_to_their_range():
    values, errors = parse("hours", "37.5", 999, 101, "1_0", "inf", 10**5000, "1,234")
    assert_array_equal(values, [37.5] + [NAN] * 6)
    assert list(errors) == [2, 3, 4, 5, 6]
    assert "outside the range 0 to 100" in errors[2]
    assert "decimals or thousands" in errors[6]


def test_a_long_column_of_numbers_in_text_parses_like_a_short_one():
    texts = [f"{n / 10}" for n in range(1000)] + ["999", " 5 ", "x", "", "101"]
    values, errors = parse("hours", *texts)
    assert_array_equal(values[-6:], [99.9, NAN, 5, NAN, NAN, NAN])
    assert list(errors) == [1002, 1004]


@pytest.mark.parametrize(
    "answer",
    [
        "Hat liner, Slip, trip boots",
        "slip, trip boots;hat liner;",
        "Hat liner Slip, trip boots",
        ["Hat liner", "Slip, trip boots"],
    ],
)
def test_a_multi_select_becomes_a_flag_per_option(answer):
    assert parse("ppe", answer)[0].tolist() == [[0, 1, 1, 0]]


def test_a_multi_select_can_be_missing_or_wrong():
    values, errors = parse("ppe", "", "Hat, Cape", "None")
    assert_array_equal(values, [[NAN] * 4, [NAN] * 4, [0, 0, 0, 1]])
    assert list(errors) == [1]


def test_an_open_list_pools_the_unlisted_but_not_a_mangled_band():
    values, errors = parse("trade", "Mason", "diver", "2-Jan")
    assert_array_equal(values, [0, BOOK.variables["trade"].other, NAN])
    assert "Excel turned into a date" in errors[2]


def test_cut_points_and_tick_boxes():
    assert_array_equal(parse("safe", "low", "mid", "high", None)[0], [0, 1, 1, NAN])
    assert_array_equal(parse("tick", "yes", "", None)[0], [1, 0, 0])


def test_a_scale_is_the_mean_of_the_items_own_codes():
    rows = [(2, 0, 90), ("Always", 3, None), (None, 3, None)]
    parsed = TableParser(BOOK, ["mixed"]).parse_rows(
        [dict(zip(["trust", "even", "hours"], row, strict=True)) for row in rows]
    )
    assert_allclose(parsed.values[:, 0], [(6 + 0 + 10) / 3, (1 + 3) / 2, NAN])


def test_an_absent_key_is_a_bad_answer():
    (bad,) = TableParser(BOOK, ["trust", "even"]).parse_rows([{"trust": 1}]).bad_answers
    assert (bad.column, bad.error.cause) == ("even", "is absent")


def test_no_rows_give_no_values():
    assert TableParser(BOOK, BOOK.variables).parse_rows([]).values.shape == (0, len(BOOK.variables))


def test_what_is_remembered_stays_bounded():
    parser = TableParser(BOOK, ["trade"])
    parser.parse_rows([{"trade": f"t{n}"} for n in range(3000)] + [{"trade": "x" * 5000}])
    assert sum(map(len, parser._remembered[0])) < 3000


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@given(st.lists(json_values, min_size=1, max_size=4))
def test_any_json_value_is_parsed_or_reported(answers):
    for column in BOOK.columns:
        values, errors = parse(column, *answers)
        assert np.isnan(values[list(errors)]).all()
        assert not np.isinf(values).any()
        assert all(at in errors for at, one in enumerate(answers) if isinstance(one, dict))


def test_parsing_does_not_load_pandas():
    code = "import sys, toeboard_core.codebook.parsing; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
