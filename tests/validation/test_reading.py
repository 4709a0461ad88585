"""Files as people save them give the table of the clean file, to the gate and to prediction."""

import csv
import datetime
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.validation.builders import as_prediction_reads, codebook, drafted, write
from toeboard_core.errors import DataError
from toeboard_core.reading import delimited, file
from toeboard_core.reading.chunks import read_chunks
from toeboard_core.reading.file import File
from toeboard_core.reading.limits import Limits
from toeboard_core.reading.notation import Conventions, plain_numbers
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.loading import load

BOOK = codebook("""
[columns.trust]
type = "ordinal"
levels = [1, 2, 6, 7]
labels = ["Disagree", "Unsure", "Agree", "Très d’accord"]
[columns."PPE worn"]
type = "nominal"
levels = ["None", "N/A", "NA", "Gloves"]
[columns.hours]
type = "numeric"
""")
CLEAN = (
    "trust,PPE worn,hours\nAgree,None,37.5\n"
    "Très d’accord,N/A,\nDisagree,NA,1250.25\nUnsure,Gloves,8\n"
)
VALUES = [[2, 0, 37.5], [3, 1, np.nan], [0, 2, 1250.25], [1, 3, 8]]
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def assert_reads_as_clean(source, rows=(2, 3, 4, 5), **options):
    values, bad = as_prediction_reads(source, BOOK, **options)
    assert (list(values.index), list(bad)) == (list(rows), [])
    assert_array_equal(values, VALUES)
    assert_array_equal(load(source, BOOK, **options).for_analysis().values, VALUES)


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "survey.xlsx")
    return folder / "survey.xlsx"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_encodings(tmp_path, encoding):
    assert_reads_as_clean(write(tmp_path, CLEAN.replace("\n", "\r\n"), encoding=encoding))


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(SEMICOLONS, id="decimal commas"),
        pytest.param(SEMICOLONS.replace("1250", "1.250"), id="grouped with points"),
        pytest.param(CLEAN.replace("1250.25", '"$1,250.25"'), id="grouped with commas"),
        pytest.param("sep=;\n" + SEMICOLONS, id="sep line"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty trailing columns"),
        pytest.param(CLEAN.replace("N/A,", "N/A"), id="short row"),
        pytest.param(CLEAN.replace("N/A,", "N/A, "), id="a space is blank"),
        pytest.param(CLEAN.replace("Agree", " AGREE\u00a0").replace("trust", "Trust "), id="case"),
        pytest.param(CLEAN.replace("Agree", "6.0").replace("Unsure", '"2"'), id="codes"),
        pytest.param(FRAME.iloc[:, ::-1].to_csv(), id="another order, with an index"),
        pytest.param(CLEAN + "Total,,1295.75\n", id="totals"),
    ],
)
def test_dialects_and_spellings(tmp_path, text):
    assert_reads_as_clean(write(tmp_path, text))


def test_a_title_and_empty_rows_keep_the_spreadsheets_numbers(tmp_path):
    text = "Site survey, March\n\n" + CLEAN.replace("Disagree", ",,\n\nDisagree") + "\n,,\n"
    assert_reads_as_clean(write(tmp_path, text), rows=(4, 5, 8, 9))
    assert read_sheet(write(tmp_path, text)).headers == list(FRAME)
    rows = [
        [],
        [None, "Site survey"],
        *([None, *row] if row else [] for row in csv.reader(text.splitlines()[2:])),
    ]
    assert_reads_as_clean(workbook(tmp_path, data=rows), rows=(4, 5, 8, 9))


def test_every_format_gives_the_same_table(tmp_path):
    assert_reads_as_clean(FRAME)
    assert_reads_as_clean(FRAME.astype("category"))
    FRAME.to_parquet(tmp_path / "a.parquet")
    FRAME.to_excel(tmp_path / "a.XLSX", index=False, engine="openpyxl")
    renamed = FRAME.rename(columns={"PPE worn": "ppe"})
    pyreadstat.write_sav(renamed, tmp_path / "a.sav", column_labels={"ppe": "PPE worn"})
    pyreadstat.write_dta(renamed, tmp_path / "a.dta", column_labels={"ppe": "PPE worn"})
    for name in ("a.parquet", "a.XLSX", "a.sav", "a.dta"):
        assert_reads_as_clean(tmp_path / name)
    FRAME.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    FRAME.to_json(tmp_path / "a.json", orient="records", indent=1)
    for name in ("a.jsonl", "a.json"):
        assert_reads_as_clean(tmp_path / name, rows=(1, 2, 3, 4))


def test_json_true_is_not_a_code(tmp_path):
    line = '{"trust": %s, "PPE worn": "NA", "hours": NaN}\n'
    _, (bad,) = as_prediction_reads(write(tmp_path, line % 1 + line % "true", "a.jsonl"), BOOK)
    assert (bad.position, bad.column) == (1, "trust")


def test_the_sheet_is_found_or_chosen(tmp_path):
    rows = list(csv.reader(CLEAN.splitlines()))
    path = workbook(tmp_path, About=[["a", "b", "c", "d"]] * 9, Answers=rows)
    assert_reads_as_clean(path)
    assert_reads_as_clean(path, sheet="answers")
    assert '"Answers"' in read_sheet(path, BOOK).notes[0]
    with pytest.raises(DataError, match='"About", "Answers"'):
        read_sheet(path, sheet="Data")


@pytest.mark.parametrize("mangled", ["2-Jan", "Feb-50", datetime.date(2024, 3, 10)])
def test_a_band_that_excel_made_a_date_is_named_and_never_a_level(tmp_path, mangled):
    path = workbook(tmp_path, data=[["years"], *[["11-20"], ["Over 20"]] * 20, [mangled]])
    book = drafted(path).codebook
    assert book.columns["years"].levels == ("11-20", "Over 20")
    (problem,) = load(path, book).for_analysis().report.problems
    assert (problem.row, problem.cause) == (42, "looks like a band that Excel turned into a date")
    assert "Excel" in as_prediction_reads(path, book)[1][0].error.cause


def test_two_questions_with_one_header_are_both_kept_or_named(tmp_path):
    path = write(tmp_path, "Safe?,Safe?\nyes,no\nno,no\nno,yes\n")
    values, _ = as_prediction_reads(path, drafted(path).codebook)
    assert values.to_dict("list") == {"Safe?": [1, 0, 0], "Safe? (2)": [0, 0, 1]}
    only_one = codebook('[columns."Safe?"]\ntype = "binary"\nlevels = ["no", "yes"]')
    for read in (as_prediction_reads, lambda *given: load(*given).for_analysis()):
        with pytest.raises(DataError, match="two columns have this header"):
            read(path, only_one)


def test_a_row_with_too_many_cells_is_a_bad_row(tmp_path):
    path = write(tmp_path, CLEAN + "Agree,NA,37,5\n")
    values, (bad,) = as_prediction_reads(path, BOOK)
    assert (len(values), bad.position) == (5, 4)
    (problem,) = load(path, BOOK, max_bad_share=0.5).for_analysis().report.problems
    assert (problem.row, problem.cause) == (6, "it has more cells than there are headers")


@pytest.mark.parametrize("cell", ["None", "37.5"])
def test_an_unclosed_quote_loses_no_rows_in_silence(tmp_path, cell):
    with pytest.raises(DataError, match=r"row 2: .*quote"):
        read_sheet(write(tmp_path, CLEAN.replace(cell, '"' + cell)))


def test_blocks_join_up_and_a_late_accent_sets_the_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 256)
    monkeypatch.setattr(file, "SAMPLE_BYTES", 256)
    lines = [f"Agree,NA,{n}" if n % 7 else "Agree,NA" for n in range(3, 400)]
    text = "\n".join(["trust,PPE worn,hours", "Agree,NA,2", *lines, "Très d’accord,NA,400"])
    path = write(tmp_path, text, encoding="cp1252")
    assert len(list(read_chunks(path, BOOK, ["hours"]))) > 5
    values, bad = as_prediction_reads(path, BOOK)
    assert (list(values.index), list(bad)) == (list(range(2, 401)), [])
    assert_array_equal(values["hours"], [n if n % 7 else np.nan for n in range(2, 401)])


def test_prediction_needs_only_its_columns_and_passes_the_id_as_written(tmp_path):
    path = write(tmp_path, "ID,hours,name\n007,8,Ann\n")
    (chunk,) = read_chunks(path, BOOK, ["hours"])
    assert chunk.answers.to_dict("records") == [{"hours": 8}]
    assert (chunk.ids.name, chunk.ids.tolist()) == ("ID", ["007"])
    with pytest.raises(DataError, match='"trust": the column is missing'):
        list(read_chunks(path, BOOK, ["trust"]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\n,,\n", "is empty"),
        ("a.csv", "trust,PPE worn,hours\n", "a header and no rows"),
        ("a.csv", "trust,PPE worn,hours", "a header and no rows"),
        ("a.csv", "1,2,4.5\n2,1,3\n1,1,2\n", "starts with answers"),
        ("a.csv", "\1\2\3\4\0\0\0", "not look like text"),
        ("a.jsonl", '{"a": 1}\n{"a": ', "line 2"),
        ("a.jsonl", "[1, 2]", "row 1"),
        ("a.json", "[" * 5000, "cannot be read"),
        *(
            ("a.dat", start, "cannot be read")
            for start in ("PK\3\4", "$FL2", "<stata_dta>", "PAR1\0")
        ),
    ],
    ids=range(13),
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(tmp_path, name, content, message):
    for read in (as_prediction_reads, lambda *given: load(*given).for_analysis()):
        with pytest.raises(DataError, match=message):
            read(write(tmp_path, content, name), BOOK)


@pytest.mark.parametrize("limit", ["file_bytes", "rows", "columns", "cells"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(file, "LIMITS", Limits(**{limit: 2}))
    with pytest.raises(DataError, match=r"more than 2 .* limit"):
        read_sheet(write(tmp_path, CLEAN))


def test_a_workbook_is_measured_before_it_is_unpacked(tmp_path):
    path = workbook(tmp_path, data=[["a"], [1]])
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"].number_format = "0.0"
    book.save(path)
    assert len(read_sheet(path)) == 1
    book.active["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(DataError, match="last filled cell"):
        read_sheet(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", b" " * 2_000_000)
    with pytest.raises(DataError, match="bytes unpacked"):
        read_sheet(File(path.name, path, Limits(unpacked_workbook_bytes=1_000_000)))


def test_empty_lines_under_a_wide_header_are_refused_before_they_fill_the_memory(tmp_path):
    header = ",".join(f"q{number}" for number in range(1000))
    with pytest.raises(DataError, match="counting empty rows"):
        read_sheet(write(tmp_path, header + "\n" * 2_000_000))


@pytest.mark.parametrize(
    ("written", "delimiter", "plain"),
    [
        (["1,234", "2,5"], ",", ["1.234", "2.5"]),
        (["1,234", "2.5"], ",", ["1234", "2.5"]),
        (["1,234", "7"], ";", ["1.234", "7"]),
        (["1,234", "7"], ",", ["1,234", "7"]),
        (["1.234", "1.234.567", "1 200,5"], ";", ["1234", "1234567", "1200.5"]),
        (["1.200", "950"], ";", ["1200", "950"]),
        (["1.200", "9.500"], ";", ["1200", "9500"]),
        (["1.200", "950"], ",", ["1.200", "950"]),
        (["1,200", "999"], ",", ["1,200", "999"]),
        (["1,200", "950"], ",", ["1200", "950"]),
        (["$1,200", "$25,000"], ",", ["1200", "25000"]),
        (["1,040", "40.5"], ";", ["1,040", "40.5"]),
    ],
)
def test_the_column_settles_its_decimal_mark_or_it_stays_open(written, delimiter, plain):
    assert plain_numbers(written, Conventions(delimiter)) == plain


cells = st.text('ab1 ,;"\né', max_size=5).map(lambda text: f"x{text}x")


@given(
    rows=st.lists(st.lists(cells, min_size=4, max_size=4), min_size=1, max_size=5),
    by=st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, rows, by):
    text = io.StringIO()
    csv.writer(text, delimiter=by).writerows([["p", "q", "r", "s"], *rows])
    sheet = read_sheet(write(tmp_path_factory.getbasetemp(), text.getvalue()))
    assert sheet.cells.to_pandas().to_numpy().tolist() == rows


def test_the_reader_loads_no_heavy_library():
    code = "import sys, toeboard_core.reading.chunks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert {"scipy", "great_expectations"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("answer", "encoding"),
    [
        ("Сварщик", "cp1251"),
        ("Συμφωνώ απόλυτα", "cp1253"),
        ("非常同意", "gb18030"),
        ("Cieśla całe życie zmęczony stałą pracą", "cp1250"),
        ("Kaynakçı ustası", "cp1254"),
    ],
)
def test_another_code_page_is_read_and_named(tmp_path, answer, encoding):
    sheet = read_sheet(write(tmp_path, f"trade,hours\n{answer},40\nx,41\n", encoding=encoding))
    assert sheet.cells["trade"].to_pylist() == [answer, "x"]
    assert f"read as {encoding}. If" in sheet.notes[0]
    assert "--encoding" in sheet.notes[0]


def test_a_cubic_metre_in_a_header_is_no_polish_letter(tmp_path):
    text = "id,Trade,Volume m³,hurt\n1,Roofer,3,yes\n2,Mason,6,no\n"
    assert "Volume m³" in read_sheet(write(tmp_path, text, encoding="cp1252")).headers


def test_a_given_encoding_is_used_and_a_wrong_one_is_named(tmp_path):
    path = write(tmp_path, "trade,hours\nСварщик,40\n", encoding="iso8859_5")
    sheet = read_sheet(File.at(path, "ISO-8859-5"))
    assert (sheet.cells["trade"].to_pylist(), sheet.notes) == (["Сварщик"], ())
    for wrong in ("utf-8", "ascii", "utf-16"):
        with pytest.raises(DataError, match=f'not in the encoding "{wrong}"'):
            read_sheet(File.at(path, wrong))
    for unknown in ("klingon", "base64", "a\0"):
        with pytest.raises(DataError, match="is not an encoding"):
            File.at(path, unknown)


@pytest.mark.parametrize("answer", ["£5", "5m³", "Cost£k"])
def test_a_lone_sign_tells_no_encoding_so_the_guess_is_named(tmp_path, answer):
    path = write(tmp_path, f"trade,hours\n{answer},40\nx,41\n", encoding="cp1252")
    assert "was read as" in read_sheet(path).notes[0]
    assert read_sheet(File.at(path, "cp1252")).cells["trade"].to_pylist() == [answer, "x"]


@pytest.mark.parametrize(
    "answer",
    [
        "albañil",
        "30°",
        "ação",
        "créée",
        "«é»",
        "mg_m³_avg",
        "AnzahlÜberstunden",
        "Þór",
    ],
)
def test_western_text_is_not_taken_for_another_script(tmp_path, answer):
    path = write(tmp_path, f"trade,hours\n{answer},40\nx,41\n", encoding="cp1252")
    assert read_sheet(path).cells["trade"].to_pylist() == [answer, "x"]


@pytest.mark.parametrize("margin", ["", ","])
def test_summaries_and_notes_under_the_table_are_no_respondents(tmp_path, margin):
    lines = ["site,trust,hours", "A,1,40", "B,4,50", "Average,2.5,45", "Total,,90", "Source: HR,,"]
    sheet = read_sheet(write(tmp_path, "".join(f"{margin}{line}\n" for line in lines)))
    assert (sheet.rows.tolist(), len(sheet.notes)) == ([2, 3], 2)


@pytest.mark.parametrize("first", ["Average,1,Yes", "Good,1,Yes"])
def test_a_last_answer_of_average_is_a_respondents(tmp_path, first):
    last = "Average,4," + "No" * first.startswith("Good")
    assert len(read_sheet(write(tmp_path, f"rating,trust,hurt\n{first}\nPoor,2,No\n{last}\n"))) == 3


def test_points_between_thousands_reach_the_parser_as_thousands(tmp_path):
    path = write(tmp_path, "cost;hours\n1.200;7,5\n950;8\n")
    values, _ = as_prediction_reads(path, codebook('[columns.cost]\ntype = "numeric"'))
    assert values["cost"].tolist() == [1200, 950]


def test_a_frame_whose_reader_ate_the_answer_none_is_refused(tmp_path):
    book = codebook('[columns.ppe]\ntype = "nominal"\nlevels = ["None", "Hat"]')
    path = write(tmp_path, "id,ppe\n1,Hat\n2,None\n3,\n")
    with pytest.raises(DataError, match="keep_default_na=False"):
        read_sheet(pd.read_csv(path, index_col="id"), book)
    kept = read_sheet(pd.read_csv(path, keep_default_na=False), book)
    assert kept.cells["ppe"].to_pylist() == ["Hat", "None", ""]
