"""A home that release 0.1.0 wrote from simulated data. The archive says how; never remake it."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import toeboard
from tests.registry.builders import wide_survey
from tests.serving.processes import TOEBOARD, client_for, running
from toeboard.workflows.models import open_store
from toeboard_core.inference.predictor import Predictor
from toeboard_registry import versions
from toeboard_registry.rescoring import rescore
from toeboard_validation.loading import load

ARCHIVE = Path(__file__).parent / "formats" / "simulated-home-0.1.0.tar.xz"
MLFLOW_USER = """
import subprocess, sys, mlflow, pandas
if sys.argv[1] == "before":
    import toeboard
mlflow.set_tracking_uri("sqlite:///home/mlflow.db")
model = mlflow.pyfunc.load_model("models:/site-survey@champion")
import toeboard
rows = pandas.read_csv("rows.csv")
toeboard.load("site-survey").predict(rows).to_csv("by-toeboard.csv", index=False)
model.predict(rows).to_csv("by-mlflow.csv", index=False)
# As a training's worker processes do, which are given this one's path.
worker = f"import sys; sys.path = {sys.path}; import toeboard_core.inference"
subprocess.run([sys.executable, "-c", worker], check=True)
"""


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


def assert_as_released(predicted, version):
    expected = pd.read_csv(f"predictions-{version}.csv").filter(regex="^(hurt|strain)")
    assert expected.shape == (8, 6)
    pd.testing.assert_frame_equal(predicted[list(expected)], expected, check_dtype=False, atol=1e-5)


def test_its_versions_are_listed_and_shown():
    listed = [each.to_json() for each in toeboard.list_models()]
    assert [(each["version"], each["champion"]) for each in listed] == [(1, False), (2, True)]
    shown = toeboard.show_model("site-survey").to_json()
    assert shown["simulated"]
    assert shown["decision"]["against"] == "site-survey/1"
    assert shown["targets"]["hurt"]["estimate"] == pytest.approx(0.774479)


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_predicts_as_it_did(version):
    model = f"site-survey/{version}"
    assert_as_released(toeboard.load(model).predict(pd.read_csv("rows.csv")), version)
    toeboard.predict("rows.csv", model=model, output="predicted.csv")
    assert_as_released(pd.read_csv("predicted.csv"), version)


def test_it_rolls_back():
    assert toeboard.rollback("site-survey").number == 1
    assert_as_released(toeboard.load().predict(pd.read_csv("rows.csv")), 1)
    with open_store().client() as client:
        runs = [client.get_run(version.run_id) for version in versions.listed(open_store())]
    assert [(run.info.run_name, run.data.tags["champion"]) for run in runs] == [
        ("site-survey v1 (simulated)", "yes"),
        ("site-survey v2 (simulated)", "no"),
    ]


@pytest.mark.parametrize("toeboard_is_imported", ["before", "after"])
def test_its_mlflow_model_and_todays_toeboard_work_in_one_process(toeboard_is_imported):
    toeboard.list_models()  # Mends the paths of a moved home.
    subprocess.run([sys.executable, "-c", MLFLOW_USER, toeboard_is_imported], check=True)
    assert_as_released(pd.read_csv("by-mlflow.csv"), 2)
    assert_as_released(pd.read_csv("by-toeboard.csv"), 2)


def test_its_champion_is_served():
    with running(*TOEBOARD, "serve", "--port", 0) as server, client_for(server.url) as client:
        listing = client.get("/models").json()
        body = {"rows": pd.read_csv("rows.csv", dtype=str).fillna("").to_dict("records")}
        answer = client.post("/predict", json=body).json()
    assert [(each["model"], each["version"]) for each in listing["models"]] == [("site-survey", 2)]
    assert_as_released(pd.DataFrame(answer["predictions"]), 2)


def test_its_champion_is_packaged(tmp_path, monkeypatch):
    monkeypatch.setenv("BENTOML_HOME", str(tmp_path / "bentoml"))
    subprocess.run([*TOEBOARD, "package"], check=True)
    (packaged,) = tmp_path.glob("bentoml/bentos/*/*/src/model-1")
    assert_as_released(Predictor.open(packaged).predict(pd.read_csv("rows.csv")), 2)


def test_its_fingerprint_still_finds_single_training_rows():
    shuffled = pd.read_csv("wave-2.csv").sample(100, random_state=0)
    dataset = load(shuffled, toeboard.load().model.codebook).for_training()
    assert rescore(open_store(), versions.find(open_store(), None), dataset).seen.all()


def test_a_new_version_meets_its_champion_on_the_new_rows_by_the_shared_fingerprint():
    for private in Path("home/footprints").iterdir():
        private.unlink()
    pooled = pd.concat([pd.read_csv("wave-2.csv"), wide_survey(150, seed=3)])
    toeboard.train(pooled, "codebook.toml", families="linear", trials=2)
    decision = toeboard.show_model("site-survey/3").decision
    assert (decision["against"], decision["gain"]["rows"]) == ("site-survey/2", 150)
