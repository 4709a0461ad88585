"""The main job with real processes: train, registry, serve, predict."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import toeboard
from tests.serving.processes import TOEBOARD, client_for, running

PYFUNC = """
import sys, mlflow, pandas
model = mlflow.pyfunc.load_model("models:/personality-risk@champion")
model.predict(pandas.read_csv(sys.argv[1])).to_csv(sys.argv[2], index=False)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


def run(*arguments, status=0):
    done = subprocess.run([*TOEBOARD, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_300_real_rows_give_one_set_of_good_probabilities_by_every_route(real_data, home):
    task = real_data / "tasks" / "personality-risk"
    everyone = pd.read_csv(task.with_suffix(".csv"))
    order = np.random.default_rng(0).permutation(len(everyone))
    everyone.iloc[order[:300]].to_csv("train.csv", index=False)
    others = everyone.iloc[order[300:]]
    others.iloc[:, :7].to_csv("others.csv", index=False)

    trained = json.loads(
        run("train", "train.csv", "--codebook", task.with_suffix(".toml"), "--json").stdout
    )
    assert (trained["model"], trained["version"], trained["champion"]) == (task.name, 1, True)
    cannabis = trained["targets"]["cannabis"]
    assert cannabis["metric"] == "auc"
    assert cannabis["beats_baseline"]

    run("predict", "others.csv", "--model", task.name, "-o", "out.csv")
    from_file = pd.read_csv("out.csv")["cannabis:yes"].to_numpy()
    true_auc = roc_auc_score(others["cannabis"] == "yes", from_file)
    assert true_auc > 0.78
    assert cannabis["low"] < true_auc < cannabis["high"]

    from_python = toeboard.load(task.name).predict(others)
    assert from_python["cannabis:yes"].to_numpy() == pytest.approx(from_file, abs=1e-6)

    tracking = {"MLFLOW_TRACKING_URI": f"sqlite:///{(home / 'mlflow.db').as_posix()}"}
    command = [sys.executable, "-c", PYFUNC, "others.csv", "pyfunc.csv"]
    subprocess.run(command, check=True, env=os.environ | tracking)
    assert pd.read_csv("pyfunc.csv")["cannabis:yes"].to_numpy() == pytest.approx(
        from_file, abs=1e-6
    )

    with running(*TOEBOARD, "serve", "--port", 0) as server, client_for(server.url) as client:
        reply = client.post("/predict", json={"rows": others.to_dict("records")}).json()
    assert (reply["model"], reply["version"]) == (task.name, 1)
    assert [row["cannabis:yes"] for row in reply["predictions"]] == pytest.approx(
        from_file, abs=1e-6
    )


def test_the_demo_says_it_is_simulated_and_logs_a_run_per_trial(home):
    from mlflow import MlflowClient

    done = run("train", "--trials", 4)
    assert "SIMULATED" in done.stdout
    assert done.stdout.count("beats the baseline") >= 3
    assert "toeboard serve" in done.stdout
    assert not list((home / "searches").iterdir())

    client = MlflowClient(f"sqlite:///{(home / 'mlflow.db').as_posix()}")
    runs = client.search_runs(client.get_experiment_by_name("simulated-behaviours").experiment_id)
    (parent,) = [each for each in runs if "mlflow.parentRunId" not in each.data.tags]
    children = [each for each in runs if each is not parent]
    assert parent.data.tags["data"] == "simulated"
    assert "report.html" in [file.path for file in client.list_artifacts(parent.info.run_id)]
    assert parent.info.run_name == "simulated-behaviours v1 (simulated)"
    assert parent.data.tags["families"] == "catboost, forest, linear, svm"
    assert f"AUC {parent.data.metrics['auc.mean']:.2f}" in parent.data.tags["score"]
    assert [each.info.run_name[:8] for each in children] == [f"Trial {n}:" for n in (1, 2, 3, 4)]
    assert len({(*sorted(each.data.params), *sorted(each.data.metrics)) for each in children}) == 1
    assert {"auc.SB1", "brier.SB1", "auc.mean"} <= set(children[0].data.metrics)


@pytest.mark.parametrize(
    "task",
    ["work-injury", "work-strain", "personality-items", "accident-fatal", "accident-type"],
)
def test_each_real_task_trains_from_its_codebook_as_it_is(real_data, home, task):
    path = real_data / "tasks" / task
    result = toeboard.train(path.with_suffix(".csv"), path.with_suffix(".toml"), trials=1)
    assert result.champion
    assert result.rows["quarantined"] == 0
    assert all(card.beats_baseline for card in result.targets.values())


def test_a_mistake_gets_a_message_and_its_exit_status(home):
    assert "--target" in run("train", "survey.csv", status=2).stderr
    assert "survey.csv" in run("train", "survey.csv", "--target", "hurt", status=1).stderr


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "toeboard", "--help"]
    imports = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "mlflow", "optuna", "bentoml", "rich"}
