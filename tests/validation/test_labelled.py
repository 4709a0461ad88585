"""SPSS and Stata files, as their manuals define them."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from toeboard_core.errors import DataError
from toeboard_core.reading.file import File
from toeboard_core.reading.sources import read_sheet

MOMENT = 13_928_630_400 + 52_215  # 2024-03-01 14:30:15 in SPSS.


def column(path, header="x"):
    sheet = read_sheet(path)
    return sheet.cells[header].to_pylist(), sheet.about(header)


@pytest.mark.parametrize(
    ("display", "count", "expected"),
    [
        *((one, 18_282, "2010-01-20") for one in ("%td", "%tdDD/NN/CCYY", "%-td", "%d", "%dD_m_Y")),
        ("%td", -1, "1959-12-31"),
        ("%tc", 1_579_598_122_120, "2010-01-20 09:15:22"),
        ("%tcCCYY-NN-DD_HH:MM", 1_579_598_122_120, "2010-01-20 09:15:22"),
        ("%tC", 1_579_598_146_120, "2010-01-20 09:15:22"),
        ("%tcHH:MM:SS", 36_610_000, "10:10:10"),
        ("%tcHH:MM", 1_579_598_122_120, "2010-01-20 09:15:22"),
        ("%tw", 2602, "2010-01-15"),
        ("%tm", 601, "2010-02-01"),
        ("%tq", 201, "2010-04-01"),
        ("%th", 101, "2010-07-01"),
        ("%ty", 2010, "2010-01-01"),
        ("%tg", 2010, "2010"),
    ],
)
def test_stata_dates(tmp_path, display, count, expected):
    frame = pd.DataFrame({"x": [count, np.nan]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format={"x": display})
    assert column(tmp_path / "a.dta")[0] == [expected, ""]


@pytest.mark.parametrize("version", [13, 15])
def test_a_business_date_is_no_number_and_the_note_says_why(tmp_path, version):
    frame, path = pd.DataFrame({"day": [12.0, 13.0], "x": [1, 2]}), tmp_path / "a.dta"
    pyreadstat.write_dta(frame, path, version=version, variable_format={"day": "%tbsite"})
    sheet = read_sheet(path)
    assert sheet.headers == ["x"]
    assert '"day" is left out, as its dates are in a business calendar' in sheet.notes[0]


@pytest.mark.parametrize(
    ("display", "count", "expected"),
    [
        *((f"{one}DATE10", MOMENT, "2024-03-01") for one in ("", "A", "E", "J", "S")),
        *((one, MOMENT, "2024-03-01") for one in ("QYR8", "MOYR8", "WKYR10")),
        *((one, MOMENT, "2024-03-01 14:30:15") for one in ("DATETIME23.2", "YMDHMS19")),
        *((one, 90_061, "25:01:01") for one in ("TIME8", "DTIME11")),
        ("WKDAY3", 2, "2"),
    ],
)
def test_spss_dates_with_a_labelled_missing_code(tmp_path, display, count, expected):
    pyreadstat.write_sav(
        pd.DataFrame({"x": [count, 0.0]}),
        tmp_path / "a.sav",
        variable_format={"x": display},
        variable_value_labels={"x": {0: "unknown"}},
        missing_ranges={"x": [0]},
    )
    assert column(tmp_path / "a.sav")[0] == [expected, ""]


def test_an_open_range_of_missing_values_and_labels_in_code_order(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"x": [10.0, 2, -7, 99], "s": ["a", "zz", "b", "a"]}),
        tmp_path / "a.sav",
        variable_value_labels={"x": {10: "Always", -1: "Refused", 2: "Never"}},
        missing_ranges={"x": [{"lo": -np.inf, "hi": -1}, 99], "s": ["zz"]},
    )
    cells, facts = column(tmp_path / "a.sav")
    assert (cells, set(facts.missing)) == (["10", "2", "", ""], {"-7", "-1", "99"})
    assert list(facts.labels.items()) == [("2", "Never"), ("10", "Always")]
    assert column(tmp_path / "a.sav", "s")[0] == ["a", "", "b", "a"]


def test_a_lettered_missing_value_is_no_level_even_if_nobody_has_it(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"x": [0, 7, "i"], "s": ["a", "i", "d"]}),
        tmp_path / "a.dta",
        variable_value_labels={"x": {"i": "iap", 7: "7 or more", "d": "dk"}},
        missing_user_values={"x": ["i", "d"]},
    )
    cells, facts = column(tmp_path / "a.dta")
    assert (cells, facts.labels) == (["0", "7", ""], {"7": "7 or more"})
    assert column(tmp_path / "a.dta", "s")[0] == ["a", "i", "d"]


def test_single_precision_gives_the_number_that_was_typed(tmp_path):
    frame = pd.DataFrame({"x": np.float32([0.1, 4.9, np.nan, 123_456_792]), "y": 0.10000000149})
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    assert column(tmp_path / "a.dta")[0] == ["0.1", "4.9", "", "123456792"]
    assert column(tmp_path / "a.dta", "y")[0][0] == "0.10000000149"


def test_the_general_social_survey(real_data):
    sheet = read_sheet(real_data / "surveys" / "gss-2014.dta")
    hurt = [int(cell) for cell in sheet.cells["hurtatwk"].to_pylist() if cell]
    assert (len(hurt), np.count_nonzero(hurt)) == (1247, 111)
    for facts in sheet.facts.values():
        assert list(facts.labels) == sorted(facts.labels, key=float)


@pytest.mark.parametrize(("word", "encoding"), [("非常同意", "gbk"), ("매우 그렇다", "euc_kr")])
def test_an_old_file_is_decoded_as_detected_or_as_told(tmp_path, word, encoding):
    saved = word.encode(encoding)
    frame = pd.DataFrame({"x": ["?" * len(saved), "no"]})
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    pyreadstat.write_sav(frame, tmp_path / "a.sav")
    for name, given in (("a.dta", None), ("a.dta", encoding), ("a.sav", encoding)):
        content = (tmp_path / name).read_bytes().replace(b"?" * len(saved), saved)
        sheet = read_sheet(File(name, content, given_encoding=given))
        assert (sheet.cells["x"].to_pylist(), bool(sheet.notes)) == ([word, "no"], not given)
    with pytest.raises(DataError, match='not in the encoding "ascii"'):
        read_sheet(File(name, content, given_encoding="ascii"))
