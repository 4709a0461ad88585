"""Numbers and dates in any language, and what the rest of a file settles about them."""

import datetime

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date, format_datetime, format_skeleton
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.validation.builders import as_prediction_reads, codebook, drafted, write
from toeboard_core import languages
from toeboard_core.reading import delimited
from toeboard_core.reading.notation import plain_numbers
from toeboard_validation.gate.report import Refused
from toeboard_validation.loading import load
from toeboard_validation.times import look_like_dates, parse_times

LOCALES = [name for entry in languages.entries("locales") for name in entry.split("|")]
HOURS = codebook('[columns.hours]\ntype = "numeric"')


def table(folder, by, **columns):
    return write(folder, pd.DataFrame(columns).to_csv(sep=by, index=False))


@pytest.mark.parametrize(
    ("by", "mark", "other", "scale"),
    [
        ("\t", ",", "7.5", 1),
        ("\t", ",", "7,5", 0.001),
        ("\t", ".", "7,5", 1),
        ("\t", ".", "7", 0.001),
        (";", ".", "7", 1),
        (";", ".", "7.5", 0.001),
        (";", ",", "7", 0.001),
        (",", ",", "7", 1),
        (",", ".", "1,3", 0.001),
    ],
)
def test_the_file_settles_a_column_alike_for_draft_gate_and_prediction(
    tmp_path, monkeypatch, by, mark, other, scale
):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 256)
    numbers = np.random.default_rng(0).integers(1000, 40_000, 60)
    hours = [f"{number:,}".replace(",", mark) for number in numbers]
    path = table(tmp_path, by, hours=hours, other=[other] * 2 + ["8"] * 58)
    assert drafted(path).codebook.columns["hours"].type == "numeric"
    assert load(path, HOURS).for_analysis().values["hours"].tolist() == pytest.approx(
        numbers * scale
    )
    assert as_prediction_reads(path, HOURS)[0]["hours"].tolist() == pytest.approx(numbers * scale)


@pytest.mark.parametrize("others", [{"a": "7"}, {"a": "7.5", "b": "17,5"}])
def test_a_number_that_nothing_settles_gets_a_message(tmp_path, others):
    _, bad = as_prediction_reads(table(tmp_path, ",", hours=["6,209", "15,035"], **others), HOURS)
    assert ["decimals or thousands" in one.error.cause for one in bad] == [True, True]


def test_a_stored_number_is_never_regrouped():
    frame = pd.DataFrame({"hours": [1.234, 2.345], "typed": ["17,5", "8,25"]})
    assert as_prediction_reads(frame, HOURS)[0]["hours"].tolist() == [1.234, 2.345]


@pytest.mark.parametrize(
    ("written", "plain"),
    [("١٢٣", "123"), ("٦٬٢٠٩", "6209"), ("١٫٢٣٤", "1.234"), ("１２，３４５．５", "12345.5"),
     ("₹1,23,456", "123456"), ("१२", "12"), ("1,2,3", "1,2,3"), ("١٢ عاما", "١٢ عاما")],
)  # fmt: skip
def test_other_digits_and_groupings(written, plain):
    assert plain_numbers([written]) == [plain]


def test_a_scale_in_arabic_digits_is_drafted_and_read_as_numbers(tmp_path):
    path = table(tmp_path, ",", q=list("١٢٣٤٥") * 8, n=range(40))
    column = drafted(path).codebook.columns["q"]
    assert (column.type, column.levels) == ("ordinal", (1, 2, 3, 4, 5))
    assert load(path).for_analysis().values["q"].tolist() == [0, 1, 2, 3, 4] * 8


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-(10**9), 10**9)), st.sampled_from([*LOCALES, "en_IN", "de_CH", "ar_EG"])
)
def test_whatever_number_babel_writes_comes_back(cents, locale):
    numbers = [0.5, *(one / 100 for one in cents)]
    written = [format_decimal(one, locale=locale, numbering_system="default") for one in numbers]
    assert list(map(float, plain_numbers(written))) == numbers


@pytest.mark.parametrize("locale", LOCALES)
def test_whatever_date_babel_writes_comes_back(locale):
    days = [
        datetime.datetime(2024, month, month + 11, 2 * month - 1, 5, 9) for month in range(1, 13)
    ]
    forms = [
        *(
            ([format_date(d, f, locale) for d in days], "D")
            for f in ("short", "medium", "long", "full")
        ),
        *(([format_skeleton(f, d, locale=locale) for d in days], "M") for f in ("yMMMM", "yMMM")),
        ([format_datetime(day, "medium", locale=locale) for day in days], "s"),
    ]
    for written, unit in forms:
        if written[0].startswith("24") and written[0][2] in "./":
            continue  # A year of two digits in first place cannot be told from a day.
        expected = np.array(days, f"datetime64[{unit}]")
        assert_array_equal(parse_times(pd.Index(written), None), expected, written[0])
        assert look_like_dates(pd.Index(written)).all(), written[0]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2022-01-07 오후 09:30", "2022-01-07T21:30"),
        ("2024/3/4(月) 午前12:05", "2024-03-04T00:05"),
        ("2024年3月4日14时30分", "2024-03-04T14:30"),
        ("١٥/٠٣/٢٠٢٤", "2024-03-15"),
        ("1er août 2023 14h30", "2023-08-01T14:30"),
        ("01MAR2024:09:15:00", "2024-03-01T09:15"),
        ("March 3rd, 2024 at 2:30 PM EST", "2024-03-03T14:30"),
        ("Mon, 04 Mar 2024 10:00:00 -0130", "2024-03-04T11:30"),
        ("2024Q3", "2024-07-01"),
        ("Mrz 24", "2024-03-01"),
        ("31 April 2024", "NaT"),
    ],
)
def test_dates_as_people_and_programs_write_them(written, expected):
    assert_array_equal(
        parse_times(pd.Index([written]), None), np.array([expected], "datetime64[s]")
    )


def test_other_answers_do_not_look_like_dates():
    others = ["1,2,10", "3.2015", "2024", "45352", "Feb-50", "3-10 years", "Fell on 3 March 2024"]
    others += ["192.0.2.15", "10:30", "555-12-3456", "Form 2024-03", "", "May"]
    assert not look_like_dates(pd.Index(others)).any()


def test_the_files_other_dates_settle_day_first(tmp_path):
    book = codebook('[columns.n]\ntype = "numeric"\n[columns.when]\nrole = "time"')
    known = {"n": [1, 2], "when": ["01/02/2024", "03/04/2024"]}
    for closed, first in (("25/04/2024", "2024-02-01"), ("04/25/2024", "2024-01-02")):
        dataset = load(table(tmp_path, ",", **known, closed=closed), book).for_analysis()
        assert dataset.design.times[0] == np.datetime64(first)
    with pytest.raises(Refused, match="day-first or month-first"):
        load(table(tmp_path, ",", **known, a="25/04/2024", b="04/25/2024"), book)
