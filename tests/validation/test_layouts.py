"""Rows that are nobody's, forms with several header rows, and files whose ending lies."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.validation.builders import codebook, drafted, picks, write
from toeboard_core.errors import DataError
from toeboard_core.reading import delimited
from toeboard_core.reading.chunks import read_chunks
from toeboard_core.reading.file import File
from toeboard_core.reading.limits import Limits
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.loading import load


def read(rows, name="a.csv", **options):
    width = max(map(len, rows))
    padded = [[*row, *[""] * (width - len(row))] for row in rows]
    text = pd.DataFrame(padded, dtype=object).to_csv(index=False, header=False)
    return read_sheet(File(name, text.encode()), **options)


def cases(count=12, seed=0):
    numbers = np.random.default_rng(seed).integers(1, 30, (count, 2)).tolist()
    return [[f"Site {n % 3}", *row] for n, row in enumerate(numbers)]


def total(label, rows):
    return [label, *np.sum([row[1:] for row in rows], axis=0).tolist()]


HEAD = ["site", "cases", "days"]


@pytest.mark.parametrize("label", ["合计", "Yhteensä", "Σ", "", "All sites"])
def test_a_row_that_sums_the_others_is_a_total_in_any_language(label):
    rows = cases()
    sheet = read([HEAD, *rows, total(label, rows), ["Laadittu 2024"]])
    assert sheet.rows.tolist() == list(range(2, 14))
    assert sheet.notes[0] == "a.csv row 14 holds totals, and is left out."
    assert read([HEAD, total(label, rows), *rows]).rows.tolist() == list(range(3, 15))


@pytest.mark.parametrize(
    ("sub", "grand"), [("Subtotal", "Total"), ("{} Total", "Grand Total"), ("Välisumma", "Kaikki")]
)
def test_subtotals_and_their_grand_total(sub, grand):
    pages = [cases(count, count) for count in (5, 1, 7)]
    rows = [row for n, page in enumerate(pages) for row in (*page, total(sub.format(n), page))]
    everyone = [row for page in pages for row in page]
    for foot in ([], [total(grand, everyone)]):
        days = read([HEAD, *rows, *foot]).cells["days"].to_pylist()
        assert days == [str(row[2]) for row in everyone]


def test_a_total_of_money_beside_a_rate():
    rows = [[f"s{n}", f"€ {n}.250,50", f"0,{n}"] for n in range(1, 7)]
    assert len(read([HEAD, *rows, *rows, ["Kaikki", "€ 45.006,00", "0,35"]])) == 12


def test_a_long_file_loses_its_total_and_no_row_at_the_end_of_a_block(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 4096)
    rows = cases(3000)
    assert len(read([HEAD, *rows, total("Kaikki", rows)])) == 3000
    assert len(read([HEAD, *rows, ["Other", 9999, 99999]])) == 3001


@pytest.mark.parametrize(("label", "margin"), [("Total", 5), ("Site {} Total", 0), ("小计", 0)])
def test_subtotals_far_down_a_long_file(label, margin):
    pages = [cases(6000, seed) for seed in range(4)]
    rows = [row for n, page in enumerate(pages) for row in (*page, total(label.format(n), page))]
    table = [[*"vwxyz"[:margin], *HEAD], *([*[""] * margin, *row] for row in rows + cases(500))]
    assert len(read(table)) == 24_500


def test_the_word_total_in_an_answer_is_no_total():
    rows = zip(picks(["Total", "Partial", "Total Build Ltd"]), picks(range(9), seed=1), strict=True)
    assert len(read([["disability", "days"], *rows, ["Total", 3]])) == 121


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 40), st.integers(1, 5), st.sampled_from([2, 6, 40]))
def test_ordinary_answers_are_never_taken_for_totals(seed, count, width, top):
    numbers = np.random.default_rng(seed).integers(0, top, (count, width)).tolist()
    rows = [[trade, *row] for trade, row in zip(picks("abc", count, seed), numbers, strict=True)]
    assert len(read([["trade", *"vwxyz"[:width]], *rows], targets=["trade"])) == count


def test_a_header_that_comes_again_is_left_out_with_its_title():
    page = [["Injuries, 2024"], [], HEAD]
    assert len(read([*page, *cases(), *page, *cases(seed=1)])) == 24
    text = "\ufeffsite,days\nA,1\nB,2\n"
    assert len(read_sheet(File("a.csv", text.encode() * 2))) == 4


WORDED = ["Case no.", "Job title", "Where", "Death", "Days away"]
LETTERS = ["(A)", "(B)", "(C)", "(D)", "(E)"]


@pytest.mark.parametrize(
    "top",
    [
        [["Identify", "", "Describe", "Classify"], LETTERS, WORDED],
        [WORDED, LETTERS],
        [WORDED, [1, 2, 3, 4, 5]],
        [
            LETTERS[:3],
            [*WORDED[:3], "Tick one"],
            ["", "", "", *WORDED[3:]],
            ["", "", "", "(D)", "(E)"],
        ],
    ],
)
def test_a_printed_form_has_its_worded_headers_and_no_page_totals(top):
    rows = [[n, "Roofer", "Yard", "X" * (n == 2), n] for n in range(1, 9)]
    foot = [["", "", "Page totals", 1, 36], ["", "", "Copy these to the summary."]]
    sheet = read([["Log of injuries"], [], *top, *rows, *foot])
    assert (sheet.headers, len(sheet)) == (WORDED, 8)


def test_answers_that_look_like_column_letters_are_answers():
    rows = [["(A)", "(B)", "(C)"], ["(B)", "(B)", "(A)"], ["(C)", "(A)", "(A)"]]
    assert len(read([HEAD, *rows])) == 3


@pytest.mark.parametrize("statuses", [("IP Address", "Survey Preview", "Spam"), (0, 1, 8)])
def test_previews_and_spam_are_counted_apart(statuses):
    rows = [
        ["2024-03-01", one, f"R_{n}", "yes"] for n, one in enumerate(np.repeat(statuses, [4, 2, 1]))
    ]
    sheet = read([["StartDate", "Status", "ResponseId", "Q1"], *rows])
    assert sheet.rows.tolist() == [2, 3, 4, 5]
    assert "2 rows hold previews" in sheet.notes[0]
    assert "row 8 holds spam" in sheet.notes[1]
    assert len(read([["Date", "Status", "Report", "Q1"], *rows])) == 7


@pytest.mark.parametrize(
    "own",
    [
        ["record_id", "redcap_repeat_instrument", "redcap_repeat_instance", "survey_complete"],
        ["Record ID", "Repeat Instrument", "Repeat Instance", "Complete?"],
    ],
)
def test_redcap_gives_a_row_a_person_unless_the_target_is_in_a_repeating_form(own):
    rows = [[*own[:3], "hurt", "kind", own[3]]]
    for n, hurt in enumerate(picks(["yes", "no"], 20)):
        rows += [[n + 1, "", "", hurt, "", n % 3]]
        rows += [[n + 1, "near_miss", k + 1, "", ["cut", "trip"][k], ""] for k in range(n % 3)]
    people = read(rows, targets=["hurt"])
    assert (len(people), "19 rows hold entries" in people.notes[0]) == (20, True)
    book = drafted(people.cells.to_pandas(), "hurt").codebook
    assert (book.column_with_role("id"), list(book.variables)) == (own[0], ["hurt"])
    entries = read(rows, targets=["kind"]).cells.to_pandas()
    hurt = people.cells.to_pandas().set_index(own[0])["hurt"]
    assert (len(entries), entries["hurt"].tolist()) == (19, hurt[entries[own[0]]].tolist())


@pytest.mark.parametrize(
    "own",
    [
        "序号,提交答卷时间,所用时间,来源,来源详情,来自IP",
        "编号,开始答题时间,结束答题时间,答题时长,地理位置省,自定义字段",
        "Marca temporal,Dirección de correo electrónico",
        "SubmissionDate,starttime,deviceid,duration,meta-instanceID,KEY,SubmitterName",
        "#,Start Date (UTC),Submit Date (UTC),Network ID",
        "",
    ],
)
def test_a_tools_own_columns_are_known_and_no_others(own):
    added = own.split(",") if own else []
    asked = ["Start date", "End date", "training_complete", "trade"]
    sheet = read_sheet(pd.DataFrame(columns=[*added, *asked]))
    assert [header for header in sheet.headers if sheet.about(header).is_metadata] == added


def test_the_sheet_that_has_the_target_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"tool": picks("ab", 200), "n": 1}).to_excel(book, sheet_name="t", index=False)
        people = pd.DataFrame({"q": picks([1, 2, 3], 30), "hurt": picks(["no", "yes"], 30, 1)})
        people.to_excel(book, sheet_name="people", index=False)
    assert len(load(tmp_path / "a.xlsx", targets=["Hurt"]).for_analysis()) == 30


FRAME = pd.DataFrame({"trade": ["Maçon & fils", "Roofer"], "days": [3, 12]})
XML = """<?xml version="1.0"?><Workbook><Worksheet><Table>
<Row><Cell><Data>trade</Data></Cell><Cell><Data>x</Data></Cell><Cell><Data>days</Data></Cell></Row>
<Row><Cell><Data>Maçon &amp; fils</Data></Cell><Cell ss:Index="3"><Data>3</Data></Cell></Row>
<Row><Cell ss:MergeAcross="1"><Data>Roofer</Data></Cell><Cell><Data>12</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


@pytest.mark.parametrize(
    "save",
    [
        lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16"),
        lambda path: FRAME.to_html(path, index=False, encoding="utf-8"),
        lambda path: path.write_text(XML, encoding="utf-8"),
        lambda path: FRAME.to_excel(path.open("wb"), index=False, engine="openpyxl"),
        lambda path: FRAME.to_json(path, orient="records"),
        lambda path: FRAME.to_stata(path, write_index=False),
        lambda path: pyreadstat.write_sav(FRAME, path),
        FRAME.to_parquet,
    ],
)
@pytest.mark.parametrize("name", ["a.xls", "a.csv"])
def test_the_content_decides_the_format(tmp_path, save, name):
    save(tmp_path / name)
    cells = read_sheet(tmp_path / name).cells.select(["trade", "days"])
    assert cells.to_pydict() == FRAME.astype(str).to_dict("list")


def test_merged_cells_in_html_keep_the_others_in_their_columns(tmp_path):
    text = "<table><tr><th>site<th>days<tr><td rowspan=2>A<td>1<tr><td>2<tr><td>B<td>3</table>"
    cells = read_sheet(write(tmp_path, text, "a.xls")).cells
    assert cells.to_pydict() == {"site": ["A", "", "B"], "days": ["1", "2", "3"]}


def test_a_file_that_is_no_table_is_told_for_what_it_is():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "a,b")
    told = {packed.getvalue(): "zip", b"%PDF-1.7": "PDF", b"<html><p>Sign in": "web page"}
    for content, what in told.items():
        with pytest.raises(DataError, match=f"is really a {what}"):
            list(read_chunks(File("a.xls", content), codebook('[columns.a]\ntype="numeric"'), []))


def test_an_spss_file_that_does_not_count_its_rows_is_read_within_the_limit(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": range(9)}), tmp_path / "a.sav")
    content = bytearray((tmp_path / "a.sav").read_bytes())
    content[80:84] = b"\xff" * 4
    assert len(read_sheet(File("a.sav", bytes(content)))) == 9
    with pytest.raises(DataError, match="more than 5 rows"):
        read_sheet(File("a.sav", bytes(content), Limits(rows=5)))
