"""Several people, each with their own home, on one MLflow server backed by PostgreSQL."""

import os
import socket
import subprocess
import sys
import uuid
from functools import partial

import optuna
import pandas as pd
import pytest
import sqlalchemy
from alembic import command as alembic
from mlflow.store.db import utils as schema

from tests.registry.commands import Command, kill_9, needs_fork, toeboard, training
from tests.serving.processes import free_port, running
from toeboard_registry.connection import with_driver
from toeboard_registry.mlflow_internals import schema_revisions
from toeboard_registry.store import Store

pytestmark = needs_fork


@pytest.fixture(scope="module")
def new_database():
    url = os.environ.get("TOEBOARD_TEST_POSTGRES")
    if not url:
        pytest.skip("set TOEBOARD_TEST_POSTGRES to a scratch server's URL; .ci/postgres starts one")
    url, names = sqlalchemy.make_url(with_driver(url)), []
    with sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT").connect() as admin:

        def create():
            names.append(f"toeboard_{uuid.uuid4().hex}")
            admin.exec_driver_sql(f"CREATE DATABASE {names[-1]}")
            return url.set(database=names[-1]).render_as_string(hide_password=False)

        yield create
        for name in names:
            admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def team(new_database, tmp_path_factory):
    """The environment that every member sets."""
    port, folder = free_port(), tmp_path_factory.mktemp("server")
    command = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", new_database(), "--artifacts-destination", folder]
    slim = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
    with running(*command, ready="Uvicorn running", env=slim, cwd=folder):
        yield {
            "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}",
            "TOEBOARD_STUDY_STORAGE": new_database().replace("+psycopg2", ""),
        }


def test_colleagues_train_promote_roll_back_and_predict_through_one_server(team, tmp_path):
    first, second, third = (partial(toeboard, tmp_path / name, env=team) for name in "abc")
    small, large = training(tmp_path, 100, seed=1), training(tmp_path, 300, seed=2)
    assert first(*small).json["champion"]
    assert "same rows" in second(*small).json["reason"]
    together = [Command(tmp_path / name, *large, env=team) for name in "ab"]
    assert sorted(command.wait().json["version"] for command in together) == [3, 4]

    champion = third("models", "show", "--json").json["version"]
    assert first("models", "promote", "site-survey/2", "--json").json["version"] == 2
    assert second("models", "rollback", "--json").json["version"] == champion
    for member, name in ((first, "a.csv"), (third, "c.csv")):
        assert (
            member("predict", small[1], "--model", "site-survey", "-o", tmp_path / name).status == 0
        )
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), pd.read_csv(tmp_path / "c.csv"))

    assert team["MLFLOW_TRACKING_URI"] in third("ui").stderr
    assert not list(tmp_path.glob("*/mlflow.db"))
    studies = optuna.get_all_study_summaries(with_driver(team["TOEBOARD_STUDY_STORAGE"]))
    assert [study.n_trials for study in studies] == [2] * 4


def test_a_killed_training_is_closed_on_the_server_by_the_next(team, tmp_path):
    train = (*training(tmp_path, 100, seed=3), "--name", "killed")
    env = {"MLFLOW_TRACKING_URI": team["MLFLOW_TRACKING_URI"]}
    at = "mlflow:MlflowClient.create_model_version"
    assert toeboard(tmp_path, *train, env=env, fault=kill_9, at=at).status == -9
    assert toeboard(tmp_path, *train, env=env).json["version"] == 1
    with Store(tmp_path, env["MLFLOW_TRACKING_URI"]).client() as client:
        experiment = client.get_experiment_by_name("killed").experiment_id
        runs = client.search_runs([experiment], "params.seed LIKE '%'")
    assert [run.info.status for run in runs] == ["FINISHED", "KILLED"]


def test_a_database_needs_a_shared_folder_and_is_upgraded_only_when_asked(new_database, tmp_path):
    url, train = new_database(), training(tmp_path, 100, seed=1)
    env = {"MLFLOW_TRACKING_URI": url}
    refused = toeboard(tmp_path / "ann", *train, env=env)
    assert (refused.status, "TOEBOARD_ARTIFACT_ROOT" in refused.stderr) == (1, True)
    assert "Searching" not in refused.stderr
    shared = env | {"TOEBOARD_ARTIFACT_ROOT": str(tmp_path / "shared")}
    assert toeboard(tmp_path / "ann", *train, env=shared).json["champion"]
    assert not (tmp_path / "ann" / "artifacts").exists()

    alembic.downgrade(schema._get_alembic_config(url), schema_revisions()[4])
    show = partial(toeboard, tmp_path / "bob", "models", "show", "--json", env=env)
    assert "mlflow db upgrade" in show().stderr
    subprocess.run([sys.executable, "-m", "mlflow", "db", "upgrade", url], check=True)
    assert show().json["problem"] is None


def lose_the_network():
    def refuse(*_, **__):
        raise ConnectionRefusedError("Connection refused")

    socket.socket.connect = socket.socket.sendall = refuse


def test_a_finished_search_outlives_the_loss_of_the_server(team, tmp_path):
    train = (*training(tmp_path, 100, seed=4), "--name", "cut-off")
    env = {"MLFLOW_TRACKING_URI": team["MLFLOW_TRACKING_URI"]}
    at = "toeboard_registry.runs:Run.log_children"
    failed = toeboard(tmp_path, *train, env=env, fault=lose_the_network, at=at)
    assert failed.status == 1
    assert "Check the server" in failed.stderr
    again = toeboard(tmp_path, *train, env=env).json
    assert (again["resumed_trials"], again["version"]) == (2, 1)


@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_an_unreachable_server_is_named_before_the_search_without_its_password(tmp_path, scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        env = {"MLFLOW_TRACKING_URI": f"{scheme}://me:secret@{address}"}
        for arguments in (training(tmp_path, 100, seed=1), ("models", "list")):
            failed = toeboard(tmp_path, *arguments, env=env)
            assert (failed.status, f"://{address}" in failed.stderr) == (1, True)
            assert not any(word in failed.stderr for word in ("secret", "Traceback", "Searching"))
