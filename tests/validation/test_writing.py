import openpyxl
import pandas as pd
import pytest

from toeboard_core.errors import DataError
from toeboard_validation.writing import protect_inputs, write_csv, write_xlsx

RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "{=A1}", "http://example.org"]
FRAME = pd.DataFrame({"=head": RISKY, "number": [-1.5, 2, None, 4, 5, 6]})


def test_text_stays_text_in_a_csv_written_in_chunks(tmp_path):
    write_csv(tmp_path / "a.csv", [FRAME[:2], FRAME[2:].astype({"=head": "category"})])
    written = pd.read_csv(tmp_path / "a.csv")
    assert written["'=head"].tolist() == [f"'{text}" for text in RISKY[:4]] + RISKY[4:]
    assert written["number"].equals(FRAME["number"])


def test_text_stays_text_in_a_workbook(tmp_path):
    write_xlsx(tmp_path / "a.xlsx", {"Rows": FRAME})
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["Rows"]
    assert [(c.value, c.data_type) for c in sheet["A"]] == [(t, "s") for t in ["=head", *RISKY]]
    assert [cell.value for cell in sheet["B"][1:4]] == [-1.5, 2, None]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def chunks():
        yield FRAME
        raise DataError("halfway")

    path = tmp_path / "a.csv"
    path.write_bytes(b"old")
    with pytest.raises(DataError):
        write_csv(path, chunks())
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")
    with pytest.raises(DataError, match="also an input"):
        protect_inputs(path, [tmp_path / "." / "a.csv"])
