"""Each test causes a fault in a real training process, then looks at what is left."""

import json
import shutil

import pandas as pd
import pytest

from tests.registry.builders import enter
from tests.registry.commands import (
    Command,
    ctrl_c,
    full_disk,
    kill_9,
    needs_fork,
    toeboard,
    training,
)
from tests.samples import CODEBOOK, survey
from tests.serving.processes import TOEBOARD, client_for, running
from toeboard_core.inference.predictor import Predictor
from toeboard_registry import versions
from toeboard_registry.store import Store

pytestmark = needs_fork

REGISTRY = "mlflow.store.model_registry.sqlalchemy_store:SqlAlchemyStore"
STAGES = {
    "searching": ("toeboard_training.search.checkpoint:Checkpoint.save", 2),
    "logging a trial": ("mlflow:MlflowClient.set_terminated", 1),
    "writing the model": ("mlflow:MlflowClient.log_artifacts", 1),
    "registering": (f"{REGISTRY}._populate_model_version_aliases", 1),
    "promoting": ("mlflow:MlflowClient.set_registered_model_alias", 1),
}


@pytest.fixture(scope="module")
def first_home(tmp_path_factory):
    """Its champion is weak, so any training that gets through replaces it."""
    store = Store(tmp_path_factory.mktemp("first"))
    enter(store, survey(100, seed=1), strength=0.1, codebook=CODEBOOK)
    return store.home


@pytest.fixture
def home(first_home, tmp_path):
    return shutil.copytree(first_home, tmp_path / "home")


@pytest.fixture
def train(tmp_path):
    return training(tmp_path, 250, seed=2)


def predictions(home, reference="site-survey"):
    return Predictor.open(versions.resolve(Store(home), reference).folder).predict(survey(5))


def statuses(home):
    with Store(home).client() as client:
        experiment = client.get_experiment_by_name("site-survey").experiment_id
        return [run.info.status for run in client.search_runs([experiment])]


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("fault", [ctrl_c, kill_9, full_disk])
def test_a_fault_leaves_the_champion_whole_versions_and_no_running_run(home, train, fault, stage):
    before, (at, call) = predictions(home), STAGES[stage]
    struck = toeboard(home, *train, fault=fault, at=at, call=call)
    assert struck.status == (-9 if fault is kill_9 else 1), struck.stderr
    assert "Traceback" not in struck.stderr
    assert ("Error: " in struck.stderr) == (fault is full_disk)

    pd.testing.assert_frame_equal(predictions(home), before)
    listed = toeboard(home, "models", "list", "--json").json["versions"]
    assert [version["champion"] for version in listed] == [True] + [False] * (stage == "promoting")
    assert all(version["decision"] and not version["problem"] for version in listed)
    assert "RUNNING" not in statuses(home)
    assert {"KILLED", "FAILED"} & set(statuses(home))


def test_the_same_command_resumes_and_ends_as_if_never_stopped(home, first_home, train, tmp_path):
    at, call = STAGES["searching"]
    assert toeboard(home, *train, fault=kill_9, at=at, call=call).status == -9
    resumed = toeboard(home, *train).json
    assert (resumed["resumed_trials"], resumed["version"], resumed["champion"]) == (1, 2, True)
    assert "RUNNING" not in statuses(home)

    undisturbed = shutil.copytree(first_home, tmp_path / "undisturbed")
    assert toeboard(undisturbed, *train).json["resumed_trials"] == 0
    pd.testing.assert_frame_equal(predictions(home), predictions(undisturbed), check_exact=True)


def test_two_trainings_finish_at_once_on_a_home_whose_creation_was_killed(tmp_path, train):
    home = tmp_path / "new"
    assert toeboard(home, *train, fault=kill_9, at="alembic.op.add_column", call=5).status == -9
    assert not (home / "mlflow.db").exists()

    results = [command.wait().json for command in [Command(home, *train) for _ in range(2)]]
    assert sorted((result["version"], result["champion"]) for result in results) == [
        (1, True),
        (2, False),
    ]
    assert set(statuses(home)) == {"FINISHED"}


def test_a_moved_home_predicts_and_opens_in_the_ui(home, tmp_path):
    before = predictions(home)
    statuses(home)  # From here on the store's paths name the folder that is about to go.
    moved = home.rename(tmp_path / "moved here")
    survey(5).to_csv(tmp_path / "rows.csv", index=False)
    output = tmp_path / "out.csv"
    done = toeboard(moved, "predict", tmp_path / "rows.csv", "--model", "site-survey", "-o", output)
    assert done.status == 0, done.stderr
    assert pd.read_csv(output)["hurt:yes"].tolist() == pytest.approx(before["hurt:yes"].tolist())

    env = {"TOEBOARD_HOME": str(moved), "MLFLOW_TRACKING_URI": ""}
    with running(*TOEBOARD, "ui", "--port", 0, env=env) as ui, client_for(ui.url) as browser:
        page = browser.get("/")
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert "#/experiments" in page.text
        query = {"name": "site-survey", "version": 1, "path": "MLmodel"}
        assert "python_function" in browser.get("/model-versions/get-artifact", params=query).text
        alias = {"name": "site-survey", "alias": "champion"}
        browser.request("DELETE", "/ajax-api/2.0/mlflow/registered-models/alias", json=alias)
        with Store(moved).client() as client:
            run = client.get_run(versions.find(Store(moved), "site-survey/1").run_id)
        assert run.data.tags["champion"] == "no"
        telemetry = browser.get("/ajax-api/3.0/mlflow/ui-telemetry").json()
        assert telemetry["disable_ui_telemetry"]
        assert browser.get("/", headers={"Host": "elsewhere.example"}).status_code == 403
        taken = toeboard(moved, "ui", "--port", ui.url.rpartition(":")[2])
        assert (taken.status, "--port" in taken.stderr) == (1, True)
    assert not home.exists()


def test_newer_formats_are_refused_in_plain_words(home, train):
    manifest = versions.resolve(Store(home), "site-survey").folder / "manifest.json"
    manifest.write_text(json.dumps({"format": 99}), encoding="utf-8")
    data, codebook = train[1], train[3]
    codebook.write_text("format = 99\n" + codebook.read_text("utf-8"), encoding="utf-8")
    for arguments in (train, ("predict", data, "--model", "site-survey", "-o", home / "out.csv")):
        refused = toeboard(home, *arguments)
        assert (refused.status, "Upgrade toeboard" in refused.stderr) == (1, True)
