import re
import warnings
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toeboard_analysis.page import (
    Bullets,
    Card,
    Cards,
    DataTable,
    Details,
    Figure,
    Figures,
    Outputs,
    Prose,
    Report,
    Section,
    render,
)
from toeboard_analysis.page.charts import Line, Row, bars, curves, forest, heat_map
from toeboard_analysis.page.text import cell, p_at_most, wrap
from toeboard_core.errors import DataError

TEXTS = ["<b>R&D</b>", "$5 to $10", "=1+1", "_first", "安全帽", "Каска", 'a "b" \x01--> c/d']


@pytest.fixture(scope="module")
def report():
    rows = [Row(text, 2, 1, 3, "2.0", text) for text in TEXTS]
    with warnings.catch_warnings(action="error"):
        drawings = [
            forest(rows, "ratio", reference=1, log=True),
            bars(rows, "share"),
            heat_map(np.eye(7), TEXTS, TEXTS, [["1"] * 7] * 7, limits=(0, 1)),
            curves([Line(text, [0, 1], [0, 1]) for text in TEXTS], "x", "y", diagonal=True),
        ]
    frame = pd.DataFrame({"=name": TEXTS, "share": [0.25] * 6 + [None]})
    blocks = [
        Prose(TEXTS[0]),
        Bullets(TEXTS),
        Cards([Card(*TEXTS[:2], TEXTS)]),
        Figures(
            [Figure(text, each, text) for text, each in zip(TEXTS[::2], drawings, strict=True)]
        ),
        Details(TEXTS[0], [DataTable(TEXTS[-1], frame, {"share": "bar"}, page_rows=3)] * 2),
    ]
    return Report(TEXTS[0], "", simulated=True, sections=[Section(TEXTS[0], blocks)])


def test_the_page_holds_text_as_text_and_needs_nothing_else(report):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page = render(report)
    parser.feed(page)
    assert not {"b", "script", "img"} & {tag for tag, _ in tags}
    links = [v for _, each in tags for k, v in each.items() if k.endswith(("href", "src"))]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert not re.search("https?:", page)
    assert "Simulated data" in page
    assert "The first 3 of 7 rows" in page


def test_exported_figures_are_valid_labelled_and_keep_the_words(report, tmp_path):
    Outputs(tmp_path / "page.html", figures=tmp_path / "figures").write(report)
    files = list((tmp_path / "figures").iterdir())
    assert len(files) == 4
    for file in files:
        words = {text.text for text in ElementTree.parse(file).iterfind(".//{*}text")}
        assert {*TEXTS[:-1], "Simulated data"} <= words


def test_the_workbook_has_every_row_numbers_as_numbers_and_no_formula(report, tmp_path):
    Outputs(tmp_path / "page.html", tmp_path / "tables.xlsx").write(report)
    contents, first, _ = openpyxl.load_workbook(tmp_path / "tables.xlsx").worksheets
    assert contents["B3"].value.startswith("Simulated data")
    assert first.max_row == 8
    assert [cell.value for cell in first[4]] == ["=1+1", 0.25, "simulated"]
    assert first["A4"].data_type == first["A1"].data_type == "s"


def test_an_output_cannot_be_an_input_or_a_data_file(tmp_path):
    source = tmp_path / "survey.xlsx"
    source.touch()
    with pytest.raises(DataError, match="also an input"):
        Outputs(tmp_path / "page.html", source).check([source])
    with pytest.raises(DataError, match="ends in"):
        Outputs(tmp_path / "other.csv").check([source])


@given(st.text(), st.integers(4, 60), st.integers(1, 4))
def test_wrapped_text_fits(text, width, lines):
    wrapped = wrap(text, width, lines).splitlines()
    assert len(wrapped) <= lines
    assert all(len(line) <= width for line in wrapped)


def test_a_cut_label_keeps_its_end_and_wide_signs_count_double():
    assert wrap("How often " * 30 + "[Harness]", 30).endswith("[Harness]")
    assert wrap("安" * 10, 10) == "安安安安安\n安安安安安"


@pytest.mark.parametrize(
    ("p", "shown"), [(0.024, "0.03"), (0.05, "0.05"), (0.97, "1"), (1e-9, "<0.001")]
)
def test_a_p_value_of_one_digit_is_rounded_up_and_not_padded(p, shown):
    assert cell(p_at_most(p), "short p") == shown


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [(-0.001, "pointsz.0", "0"), (0.0004, "+z.3f", "0.000"), (0.1, "pointsz.0", "+10")],
)
def test_a_figure_that_rounds_to_zero_has_no_sign(value, spec, text):
    assert cell(value, spec) == text
