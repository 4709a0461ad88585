import io

import pandas as pd
import pytest

from tests.serving.hosting import edited_model, hosting
from toeboard_core.reading.formats import ENDINGS
from toeboard_serving import limits

CLEAN = "id,trust,trade,hours\n007,Agree,maçon,40.5\n008,1,roofer,\n"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    worded = ("[columns.hours]", '[columns.hours]\nwording = "Hours, in a usual week?"')
    model = edited_model(('"mason"', '"maçon"'), worded)
    with hosting(tmp_path_factory.mktemp("upload"), model) as started:
        yield started


def upload(client, content, **query):
    return client.post("/models/site-survey/predict-file", content=content, params=query)


def test_a_file_gives_what_its_rows_give_as_json(client):
    rows = [
        {"trust": 3, "trade": "maçon", "hours": 40.5},
        {"trust": 1, "trade": "roofer", "hours": None},
    ]
    expected = client.post("/predict", json={"rows": rows}).json()["predictions"]
    reply = upload(client, CLEAN).json()
    assert reply["predictions"] == [prediction | {"problem": ""} for prediction in expected]
    assert (reply["rows"], reply["ids"]) == ([2, 3], ["007", "008"])


EXPORTS = {
    "bom-crlf": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), [2, 3]),
    "windows-1252": (CLEAN.encode("cp1252"), [2, 3]),
    "utf-16-tabs": (CLEAN.replace(",", "\t").encode("utf-16"), [2, 3]),
    "decimal-commas": (CLEAN.replace(",", ";").replace(".", ","), [2, 3]),
    "sep-line": ("sep=;\n" + CLEAN.replace(",", ";"), [2, 3]),
    "title-and-gaps": ("Site survey\n\n" + CLEAN.replace("\n008", "\n,,,\n008") + "\n", [4, 6]),
    "empty-columns": (CLEAN.replace("\n", ",,\n"), [2, 3]),
    "header-case": (CLEAN.replace("id,trust", "ID, Trust "), [2, 3]),
    "worded-header": (CLEAN.replace("hours", '"Hours, in a usual week?"'), [2, 3]),
    "qualtrics": (
        CLEAN.replace(
            "hours\n", "hours\nWho,Trust?,Trade?,Hours?\n" + '"{""ImportId"":""Q""}",' * 4 + "\n"
        ),
        [4, 5],
    ),
}


@pytest.mark.parametrize(("content", "rows"), EXPORTS.values(), ids=EXPORTS)
def test_ordinary_exports_give_the_same_predictions(client, content, rows):
    reply = upload(client, content).json()
    assert all("cp1252" in note for note in reply["notes"])
    assert reply | {"notes": []} == upload(client, CLEAN).json() | {"rows": rows}


def test_a_row_of_totals_is_no_worker(client):
    reply = upload(client, CLEAN + "Total,4,,40.5\n").json()
    assert reply["predictions"] == upload(client, CLEAN).json()["predictions"]
    assert reply["notes"] == ["upload.csv row 4 holds totals, and is left out."]


def test_an_encoding_can_be_named(client):
    content = CLEAN.encode("cp850")
    assert upload(client, content, encoding="cp850").json() == upload(client, CLEAN).json()
    for encoding, message in (("utf-8", "not in the encoding"), ("x", "is not an encoding")):
        reply = upload(client, content, encoding=encoding)
        assert (reply.status_code, message in reply.json()["error"]) == (422, True)


def test_the_page_and_the_route_take_the_readers_formats(client):
    assert f'accept="{",".join(ENDINGS)}"' in client.get("/").text
    assert f'data-most-bytes="{limits.MAX_BODY_BYTES}"' in client.get("/").text
    stata = io.BytesIO()
    pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}).to_stata(stata, version=118)
    assert upload(client, stata.getvalue(), name="a.dta").json() == upload(client, CLEAN).json()


def test_a_workbook_gives_what_its_csv_gives(client):
    workbook = io.BytesIO()
    pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}).to_excel(workbook, index=False)
    reply = upload(client, workbook.getvalue(), name="Wave 2.XLSX")
    assert reply.json() == upload(client, CLEAN).json()
    assert upload(client, CLEAN, name="a.xls").json() == upload(client, CLEAN).json()
    assert "cannot be read" in upload(client, workbook.getvalue()[:99], name="a.xlsx").text
    assert "must end in" in upload(client, CLEAN, name="a.pdf").json()["error"]


@pytest.mark.parametrize(
    ("separator", "written", "hours"),
    [
        (";", ["1.040", "40,5"], [1040, 40.5]),
        (";", ["40,500", "41"], [40.5, 41]),
        (";", ["1,040", "40.5"], [None, 40.5]),
        ("\t", ["1,040", "41"], [None, 41]),
    ],
)
def test_a_comma_marks_decimals_only_where_that_is_certain(client, separator, written, hours):
    lines = ["trust trade hours", *(f"1 roofer {text}" for text in written)]
    predictions = upload(client, "\n".join(lines).replace(" ", separator)).json()["predictions"]
    expected = [value and pytest.approx(0.1 * min(value, 70) - 1) for value in hours]
    assert [prediction["strain"] for prediction in predictions] == expected


@pytest.mark.parametrize(
    ("line", "cause"), [("9,7,roofer,40", '"trust"'), ("9,1,roofer,40,5", "more cells")]
)
def test_a_bad_row_keeps_its_place(client, line, cause):
    before, bad, after = upload(client, CLEAN.replace("008", f"{line}\n008")).json()["predictions"]
    assert cause in bad.pop("problem")
    assert set(bad.values()) == {None}
    assert [before, after] == upload(client, CLEAN).json()["predictions"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("trust,trade,hours\n", "no rows"),
        ("trust,trade\n1,roofer\n", "2 of the 3 questions"),
        ("trust,trade,huors\n1,roofer,4\n", 'headed "hours" (did you mean "huors"?)'),
        ("a,b\n1,2\n", "fits no model"),
        ("trust,trade,hours,trust\n1,roofer,40,4\n", "trust"),
        (CLEAN.replace("Agree", '"Agree'), "not closed"),
        (b"PK\x03\x04\x14\x00\x00\x00 a workbook", "may be damaged"),
        (CLEAN + "9,1,roofer,40\n" * limits.MAX_ROWS, "more than 10,000 rows"),
        (CLEAN + "\n" * 2 * limits.MAX_FILE_CELLS, "more than 5,000,000 cells"),
        (CLEAN + "x\n" * 1_000_000, "more than 10,000 rows"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unusable_file_gets_its_cause(client, content, message):
    response = upload(client, content)
    assert response.is_client_error
    assert message in response.json()["error"]


def test_problems_use_the_files_own_headers_and_answers(client):
    content = 'TRUST,trade,"Hours, in a usual week?"\nAgre,roofer,40\nAgree,roofer,many\n'
    first, second = (each["problem"] for each in upload(client, content).json()["predictions"])
    assert first.startswith('Column "TRUST"')
    assert '"Strongly disagree", "Disagree"' in first
    assert second.startswith('Column "Hours, in a usual week?"')


def test_a_form_is_refused_rather_than_read_as_rows(client):
    response = client.post("/models/site-survey/predict-file", files={"file": ("a.csv", CLEAN)})
    assert "--data-binary" in response.json()["error"]
