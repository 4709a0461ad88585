import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from tests.samples import CODEBOOK_TEXT, survey
from toeboard.commands.init import init
from toeboard.commands.train import train
from toeboard.commands.validate import validate
from toeboard_core.codebook import load_codebook
from toeboard_core.errors import ToeboardError


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path / "home"))
    Path("c.toml").write_text(CODEBOOK_TEXT, encoding="utf-8")
    survey(100).to_csv("survey.csv", index=False)


def run(command, line):
    return CliRunner().invoke(command, line, catch_exceptions=False)


def test_init_drafts_a_codebook_that_validates_and_never_overwrites_an_edit():
    assert "toeboard train" in run(init, "survey.csv --target hurt").stdout
    assert run(validate, "survey.csv --codebook survey.toml").stdout.startswith("Passed.")
    assert run(init, "survey.csv --target hurt").exit_code == 0
    for output in ("c.toml", "survey.csv"):
        before = Path(output).read_bytes()
        with pytest.raises(ToeboardError, match=output):
            run(init, f"survey.csv --target hurt -o {output}")
        assert Path(output).read_bytes() == before


def test_set_aside_rows_can_be_mended_and_pooled_back():
    frame = survey(100).assign(email="private@example.org")
    frame.loc[4, "trade"] = "=<b>canary"
    frame.to_csv("survey.csv", index=False)
    document = json.loads(run(validate, "survey.csv --codebook c.toml --json").stdout)
    (problem,) = document["problems"]
    assert (problem["row"], problem["column"]) == (6, "trade")
    page, aside = (Path(document["files"][kind]) for kind in ("page", "set_aside"))
    assert "canary" not in page.read_text(encoding="utf-8")
    rows = pd.read_csv(aside)
    assert (rows["trade"].tolist(), "email" in rows) == (["'=<b>canary"], False)
    rows.assign(trade="mason").to_csv(aside, index=False)
    run(validate, "survey.csv --codebook c.toml")
    pooled = run(validate, ["survey.csv", str(aside), "--codebook", "c.toml", "--json"])
    assert json.loads(pooled.stdout)["rows"] == {"read": 100, "accepted": 100, "quarantined": 0}


def test_a_header_stays_text_on_the_page():
    survey(100).assign(**{"<script>": 1}).to_csv("survey.csv", index=False)
    document = json.loads(run(validate, "survey.csv --codebook c.toml --json").stdout)
    assert "&lt;script&gt;" in Path(document["files"]["page"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("content", ["", "trust\n1\n"])
def test_a_refusal_exits_1_and_still_prints_its_document(content):
    Path("survey.csv").write_text(content, encoding="utf-8")
    result = run(validate, "survey.csv --codebook c.toml --json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["passed"]) == (1, False)
    assert document["problems"][0]["message"] in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "survey.csv --target hurt strain",
        "survey.csv --target hurt --target strain",
        "survey.csv --target=hurt strain --name survey",
        "--target hurt strain survey.csv",
    ],
)
def test_targets_follow_one_flag_or_several(line):
    assert run(init, line).exit_code == 0
    assert [one.name for one in load_codebook(Path("survey.toml")).targets] == ["hurt", "strain"]


def test_a_question_too_long_for_a_file_name_is_a_target():
    question = "Were you hurt? " * 20
    survey(100).rename(columns={"hurt": question}).to_csv("survey.csv", index=False)
    assert run(init, ["survey.csv", "--target", "strain", question]).exit_code == 0


def test_any_failure_under_json_prints_one_document(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    survey(100).drop(columns="trust").to_csv("survey.csv", index=False)
    refused = CliRunner().invoke(train, "survey.csv --codebook c.toml --json")
    document = json.loads(refused.stdout)
    assert (refused.exit_code, document["problems"][0]["column"]) == (1, "trust")
    assert "refused" in document["error"]
    assert json.loads(run(validate, "survey.csv --codebook absent.toml --json").stdout)["problems"]


def test_a_refused_files_page_does_not_advise_giving_it_again():
    survey(100).assign(trade=["mason", "no such trade"] * 50).to_csv("survey.csv", index=False)
    document = json.loads(run(validate, "survey.csv --codebook c.toml --json").stdout)
    page = Path(document["files"]["page"]).read_text(encoding="utf-8")
    assert "Refused." in page
    assert "both files" not in page
