"""A log with descriptions, from the command line to HTTP."""

import numpy as np
import pandas as pd
import pytest
from jsonschema import validate

from tests.registry.commands import needs_fork, toeboard
from tests.serving.hosting import hosting
from tests.text.reports import CUES, RARE, RECURRING, reports, with_secrets
from toeboard_core.inference.predictor import Predictor

pytestmark = needs_fork

TEXT = "what happened"
MISCODED = [10, 20, 30]
CODEBOOK = f"""
name = "log"
columns."{TEXT}".type = "text"
columns.crew = {{ type = "ordinal", levels = [1, 2, 3, 4] }}
columns.cause = {{ role = "target", type = "nominal", levels = {list(CUES)} }}
"""


def log(rows, seed):
    frame = with_secrets(reports(rows, seed, noise=0))
    return frame.assign(crew=np.arange(rows) % 4 + 1)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("text"), log(300, 0)
    frame.loc[MISCODED, "cause"] = np.where(frame.cause[MISCODED] == "fall", "shock", "fall")
    frame.loc[0, "crew"] = 44
    frame.to_csv(folder / "log.csv", index=False)
    (folder / "log.toml").write_text(CODEBOOK, encoding="utf-8")
    training = ("train", folder / "log.csv", "--codebook", folder / "log.toml", "--trials", 1)
    finished = toeboard(folder / "home", *training)
    assert finished.status == 0, finished.stderr
    return folder, frame, finished


def test_no_description_reaches_the_home_or_the_terminal(done):
    folder, frame, finished = done
    files = [path for path in (folder / "home").rglob("*") if path.is_file()]
    assert {"set-aside.csv", "text.npz", "report.html"} <= {path.name for path in files}
    kept = b"".join(path.read_bytes() for path in files).lower()
    kept += (finished.stdout + finished.stderr).lower().encode()
    for secret in (*RECURRING.split(), RARE, *frame[TEXT].str[:30]):
        assert secret.lower().encode() not in kept


def test_the_terminal_and_the_card_give_the_triage_and_say_it_forecasts_nothing(done):
    folder, _, finished = done
    page = next(folder.rglob("report.html")).read_text(encoding="utf-8")
    for said in ("Top-three accuracy", "coded automatically", "forecasts nothing"):
        assert said in finished.stdout
        assert said in page


def test_the_miscoded_records_are_listed_by_their_rows(done):
    listed = pd.read_csv(next(done[0].rglob("miscoded.csv")))
    assert sorted(listed.row - 2) == MISCODED


def test_a_grown_log_is_compared_with_the_champion_on_its_new_rows(done):
    folder, frame, _ = done
    pd.concat([frame, log(100, 1)]).to_csv(folder / "grown.csv", index=False)
    options = "--codebook", folder / "log.toml", "--trials", 1, "--json"
    result = toeboard(folder / "home", "train", folder / "grown.csv", *options).json
    assert "100 rows that neither was fitted on" in result["reason"]


def test_http_agrees_with_a_file_and_marks_the_callers_own_words(done, tmp_path):
    predictor = Predictor.open(next(done[0].rglob("text.npz")).parent)
    row = {TEXT: "  Ann moved the LADDER near the gate, and the ladder too", "crew": 2}
    with hosting(tmp_path, predictor.model) as host:
        reply = host.client.post("/predict", json={"rows": [row], "explain": True}).json()
        validate(row, host.client.get("/models/log/schema").json())
        card = host.client.get("/models/log").json()
        too_long = host.client.post("/predict", json={"rows": [row | {TEXT: "word " * 5000}]})
    expected = predictor.predict(pd.DataFrame([row])).drop(columns="problem").iloc[0].to_dict()
    assert reply["predictions"] == [expected]
    words = reply["explanations"][0]["cause"][0]["words"]
    assert [row[TEXT][start:end] for start, end in words[0]["spans"]] == ["LADDER", "ladder"]
    assert any("forecasts nothing" in limit for limit in card["limits"])
    assert too_long.status_code == 422
    assert "word word" not in too_long.text


def test_the_page_is_a_logs_and_leads_with_the_model(done):
    page = (done[0] / "home/reports/log-1/report.html").read_text(encoding="utf-8")
    assert "Log report: log.csv" in page
    assert "Cochran)" not in page
    assert page.index("Right of those") < page.index("Answers to the outcomes")


def test_predict_says_when_a_description_has_no_known_word(done):
    folder = done[0]
    pd.DataFrame({TEXT: ["zzz qqq"], "crew": [2]}).to_csv(folder / "new.csv", index=False)
    finished = toeboard(folder / "home", "predict", folder / "new.csv", "-o", folder / "out.csv")
    assert "with no word that the model knows" in finished.stderr
