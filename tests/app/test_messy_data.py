"""What the gate and the model found must reach the user through every interface."""

import json

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import toeboard
from benchmarks.accuracy.messy import clustered
from tests.serving.hosting import hosting
from toeboard.commands.train import train

ROWS = pd.DataFrame({"overtime": [40, 250], "days lost": 0, **{f"q{n}": 3 for n in range(12)}})


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(folder / "home"))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield folder / "home"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = clustered("Address", "{} Quillfeather Road".format, 20, rng)
    age = rng.integers(18, 66, len(frame))
    hurt = (frame["hurt"] == "yes") + (age - 40) / 25 + rng.normal(0, 0.2, len(frame)) > 0.5
    return frame.assign(
        overtime=age, hurt=hurt, **{"days lost": hurt * rng.poisson(0.8, len(frame)) * 7}
    )


@pytest.fixture(scope="module")
def printed(home, frame):
    frame.to_parquet(home.parent / "messy.parquet")
    arguments = [str(home.parent / "messy.parquet"), "--target", "hurt", "--trials", "2"]
    return CliRunner().invoke(train, arguments, catch_exceptions=False).output


def test_the_terminal_says_what_was_found(printed):
    assert '"Address" is the group' in printed
    assert "A consequence, so never a predictor" in printed
    assert 'Most of the skill for "hurt" comes from "overtime". Without it, AUC is 0.' in printed


def test_a_private_groups_values_are_nowhere_in_the_home(printed, home, frame):
    toeboard.incidents(frame, target="hurt", classes=1, classes_only=True)
    toeboard.compare(frame[:150], frame[150:], target="hurt")
    files = [path for path in home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"Quillfeather" in path.read_bytes()]
    assert "(name hidden)" in (home / "reports/messy-1/report.html").read_text(encoding="utf-8")


def test_a_consequence_is_described_but_drives_nothing(home, frame):
    result = toeboard.report(frame, target="hurt")
    assert "days lost" in result.page.read_text(encoding="utf-8")
    assert "days lost" not in {driver["column"] for driver in result.to_json()["drivers"]}
    rules = toeboard.rules(frame, result.findings.codebook).analysis.rules
    assert any(item.column == "days lost" for rule in rules for item in rule.then)
    assert not any(item.column == "days lost" for rule in rules for item in rule.given)


def test_every_interface_flags_a_far_answer_and_returns_booleans(printed, home):
    version = toeboard.show_model("messy").version
    done = toeboard.predict(ROWS, home.parent / "out.csv", "messy")
    assert "far outside" in done.warnings[-1]
    frames = [
        pd.read_csv(done.output),
        toeboard.load("messy").predict(ROWS),
        mlflow.pyfunc.load_model(str(version.run_folder / "model")).predict(ROWS),
    ]
    with hosting(home.parent / "host", toeboard.load("messy").model) as host:
        client = host.client
        rows = {"rows": json.loads(ROWS.to_json(orient="records"))}
        replies = (
            client.post("/predict", json=rows),
            client.post("/models/messy/predict-file", content=ROWS.to_csv(index=False)),
        )
        frames += [pd.DataFrame(reply.json()["predictions"]) for reply in replies]
        assert 'comes from "overtime"' in client.get("/models/messy").json()["limits"][0]
    for predicted in frames:
        assert predicted["hurt"].dtype == bool
        assert predicted["problem"].fillna("").str.contains("far outside").tolist() == [False, True]
