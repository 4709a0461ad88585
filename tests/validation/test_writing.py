import openpyxl
import pandas as pd
import pytest

from tests.registry.commands import needs_fork
from toeboard_core import atomic
from toeboard_core.errors import DataError
from toeboard_validation import writing
from toeboard_validation.writing import file_name, protect_inputs, replacing, write_csv, write_xlsx

RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "{=A1}", "http://example.org"]
FRAME = pd.DataFrame({"=head": RISKY, "number": [-1.5, 2, None, 4, 5, 6]})


def test_text_stays_text_in_a_csv_written_in_chunks(tmp_path):
    write_csv(tmp_path / "a.csv", [FRAME[:2], FRAME[2:].astype({"=head": "category"})])
    written = pd.read_csv(tmp_path / "a.csv")
    assert written["'=head"].tolist() == [f"'{text}" for text in RISKY[:4]] + RISKY[4:]
    assert written["number"].equals(FRAME["number"])


def test_text_stays_text_in_a_workbook(tmp_path, scratch_kind):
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


@pytest.fixture(params=["unnamed", "named"])
def scratch_kind(request, monkeypatch):
    """Named files are what other systems than Linux get, and very large workbooks everywhere."""
    if request.param == "named":
        monkeypatch.setattr(atomic, "_open_unnamed", lambda parent: None)
        monkeypatch.setattr(writing, "_CELLS_IN_MEMORY", 0)
    return request.param


def test_a_write_does_not_disturb_a_live_one_to_the_same_file(tmp_path, scratch_kind):
    path = tmp_path / "a.csv"
    with replacing(path) as partial:
        partial.write_bytes(b"slow")
        write_csv(path, FRAME)
        assert path.read_bytes().startswith(b'"\'=head"')
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"slow")
    (plain := tmp_path / "plain").touch()
    assert path.stat().st_mode == plain.stat().st_mode


@needs_fork
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_full_disk_is_named_and_leaves_only_the_old_file(tmp_path, scratch_kind, name):
    import resource

    path, frame = tmp_path / name, pd.concat([FRAME] * 500)
    path.write_bytes(b"old")
    write, content = (write_xlsx, {"Rows": frame}) if "xlsx" in name else (write_csv, frame)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(DataError, match=f"{name} cannot be written. The disk is full"):
            write(path, content)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_only_a_name_that_is_too_long_is_shortened_and_it_stays_distinct(tmp_path):
    longest = "安" * 84 + "-12"
    assert file_name(longest) == longest
    names = {file_name(f"{'安' * 50}{middle}{'安' * 49}-survey.csv") for middle in "全危"}
    for name in (longest, *names):
        write_csv(tmp_path / name, FRAME)
    assert len(list(tmp_path.glob("安*安-survey.csv"))) == 2
