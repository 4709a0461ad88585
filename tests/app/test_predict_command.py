import json
import subprocess

import pandas as pd
import pytest

from tests.registry.builders import enter, wide_survey
from tests.registry.conftest import empty_database  # noqa: F401  (a fixture)
from tests.serving.processes import TOEBOARD
from toeboard.workflows.models import load
from toeboard.workflows.prediction import predict
from toeboard_core.errors import DataError
from toeboard_registry.store import Store


@pytest.fixture(scope="module")
def home(tmp_path_factory, empty_database):  # noqa: F811
    folder = tmp_path_factory.mktemp("home")
    (folder / empty_database.name).write_bytes(empty_database.read_bytes())
    enter(Store(folder), wide_survey())
    enter(Store(folder), wide_survey(), strength=0, beats_baseline=False)
    return folder


@pytest.fixture(autouse=True)
def in_a_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(home))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path)


def command(*arguments):
    return subprocess.run([*TOEBOARD, "predict", *arguments], capture_output=True, encoding="utf-8")


def read_text(name="out.csv"):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def test_a_file_gets_a_row_per_row_with_its_id_and_nothing_else_of_its_own():
    frame = wide_survey(4).astype({"trust": object})
    frame = frame.assign(id=["007", "008", "=1+1", "010"], remarks="private")
    frame.loc[1, "trust"] = "perhaps"
    frame.to_csv("in.csv", index=False)
    done = command("in.csv", "--model", "site-survey", "-o", "out.csv", "--json")
    assert json.loads(done.stdout)["rows"] == {"read": 4, "scored": 3, "unscored": 1}
    assert 'Row 3. Column "trust"' in done.stderr
    assert "simulated" in done.stderr
    expected = load().predict(frame)
    assert list(read_text()) == ["id", *expected]
    assert read_text()["id"].tolist() == ["007", "008", "'=1+1", "010"]
    pd.testing.assert_series_equal(pd.read_csv("out.csv")["hurt:yes"], expected["hurt:yes"])


@pytest.mark.parametrize("gap", [False, True])
def test_without_an_id_rows_are_numbered_when_an_empty_one_breaks_the_alignment(tmp_path, gap):
    header, first, second = wide_survey(2).to_csv(index=False).splitlines()
    empty = "," * header.count(",")
    text = "\n".join(["A title", header, first, *[empty] * gap, second, empty, ""])
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    assert predict("in.csv", "out.csv").rows == 2
    written = pd.read_csv("out.csv")
    pd.testing.assert_series_equal(written["strain"], load().predict(wide_survey(2))["strain"])
    assert list(written.get("row", [])) == ([3, 5] if gap else [])


def test_a_file_in_which_no_row_can_be_scored_is_a_failure():
    wide_survey(2).assign(trust=9).to_csv("in.csv", index=False)
    assert command("in.csv", "-o", "out.csv").returncode == 1
    assert read_text()["problem"].str.contains("trust").all()


def test_a_version_can_be_named_and_its_weakness_is_said():
    done = predict(wide_survey(3), "out.csv", "site-survey/2")
    assert read_text()["hurt:yes"].tolist() == ["0.5"] * 3
    assert sum("Do not act" in warning for warning in done.warnings) == 2


def test_a_long_file_is_written_whole_and_in_order():
    frame = wide_survey(150_000).assign(id=range(150_000))
    frame.to_csv("in.csv", index=False)
    assert predict("in.csv", "out.csv").rows == len(frame)
    written = pd.read_csv("out.csv")
    assert written["id"].equals(frame["id"])
    pd.testing.assert_series_equal(written["strain"], load().predict(frame)["strain"])


def test_a_frames_own_index_is_not_taken_for_gaps():
    assert predict(wide_survey(3).set_axis([9, "a", 9]), "out.csv").rows == 3
    assert "row" not in read_text()


def test_a_workbook_can_be_written():
    predict(wide_survey(3), "out.xlsx")
    expected = load().predict(wide_survey(3))["hurt:yes"]
    written = pd.read_excel("out.xlsx", engine="openpyxl")
    pd.testing.assert_series_equal(written["hurt:yes"], expected)


def test_the_input_is_never_overwritten(tmp_path):
    wide_survey(3).to_csv("in.csv", index=False)
    before = (tmp_path / "in.csv").read_bytes()
    with pytest.raises(DataError, match="also an input"):
        predict("in.csv", tmp_path / ".." / tmp_path.name / "in.csv")
    assert (tmp_path / "in.csv").read_bytes() == before


@pytest.mark.parametrize("frame", [wide_survey(3).drop(columns="trust"), wide_survey(0)])
def test_a_refused_file_leaves_the_earlier_output_as_it_was(tmp_path, frame):
    frame.to_csv("in.csv", index=False)
    (tmp_path / "out.csv").write_text("earlier", encoding="utf-8")
    with pytest.raises(DataError, match=r"trust|no rows"):
        predict("in.csv", "out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "out.csv"}


def test_a_file_of_another_kind_is_never_replaced_by_predictions(tmp_path):
    (tmp_path / "survey.toml").write_text("edited", encoding="utf-8")
    with pytest.raises(DataError, match="must end in"):
        predict(wide_survey(4), "survey.toml")
    assert (tmp_path / "survey.toml").read_text(encoding="utf-8") == "edited"


def test_totals_and_rows_without_answers_are_pointed_out():
    frame = wide_survey(3).astype(object)
    frame.iloc[1] = ""
    frame.insert(0, "id", ["a", "b", "Total"])
    frame.to_csv("in.csv", index=False)
    done = predict("in.csv", "out.csv")
    assert (done.rows, done.unscored) == (2, 0)
    assert "row 4 holds totals" in done.warnings[0]
    assert "far outside the training data: 1" in done.warnings[-1]


def test_an_empty_first_row_breaks_the_alignment_too(tmp_path):
    header, first = wide_survey(1).to_csv(index=False).splitlines()
    (tmp_path / "in.csv").write_text(f"{header}\n\n{first}\n", encoding="utf-8")
    predict("in.csv", "out.csv")
    assert read_text()["row"].tolist() == ["3"]


def test_readable_predictions_are_rounded_and_warned_of_with_text_kept_as_text():
    wide_survey(3).assign(id=["=1+1", "b", "c"]).to_csv("in.csv", index=False)
    predict("in.csv", "out.csv", "site-survey/2", readable=True)
    written = read_text()
    assert written.iloc[0, :3].tolist() == ["2", "'=1+1", "50%"]
    assert written["Model"].str.contains("Do not act").all()
    with pytest.raises(DataError, match="which Excel opens"):
        predict("in.csv", "out.xlsx", readable=True)


def test_it_says_when_the_rows_are_those_that_the_model_learnt_from():
    old = wide_survey()
    mistyped = old[:1].assign(trust="perhaps")
    pd.concat([old[:40], mistyped, old[40:]]).to_csv("old.csv", index=False)
    said = f"The model learnt from {len(old)} of these {len(old) + 1} rows."
    assert any(one.startswith(said) for one in predict("old.csv", "out.csv").warnings)
    assert "these" not in "".join(predict(wide_survey(seed=9), "out.csv").warnings)
