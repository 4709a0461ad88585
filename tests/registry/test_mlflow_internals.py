"""Each use of MLflow's insides, against what its public API says. These fail if MLflow changes."""

import re
import shutil
from pathlib import Path

import pytest
from alembic.migration import MigrationContext
from mlflow import MlflowClient
from mlflow.utils import environment, requirements_utils
from sqlalchemy import create_engine

from tests.registry.builders import enter, wide_survey
from toeboard_registry import database, mlflow_internals, versions
from toeboard_registry.store import Store


@pytest.fixture
def filled(store):
    for _ in range(2):
        enter(store, wide_survey(60))
    return store


def test_no_other_module_reaches_inside_mlflow():
    inside = r"mlflow\.(store|utils|server|tracking)\b|_MLFLOW_|\b(SELECT|UPDATE) (?!version_num)"
    sources = Path(mlflow_internals.__file__).parent.glob("*.py")
    found = [path.name for path in sources if re.search(inside, path.read_text("utf-8"))]
    assert found == ["mlflow_internals.py"]


def test_version_rows_are_what_the_client_gives(filled):
    with filled.client() as client, database.connect(filled.database) as db:
        client.set_registered_model_alias("site-survey", "trial", "2")
        theirs = [client.get_model_version("site-survey", number) for number in "12"]
        rows = mlflow_internals.version_rows(db, versions.MARK_TAG)
        assert mlflow_internals.version_rows(db, versions.MARK_TAG, "trial") == rows[1:]
    assert rows == [
        (v.name, v.version, v.run_id, v.creation_timestamp, v.description, v.aliases, v.tags)
        for v in theirs
    ]


def test_finding_the_champions_takes_no_more_steps_with_more_versions(filled):
    def steps():
        counted = []
        with database.connect(filled.database) as db:
            db.set_progress_handler(lambda: counted.append(None), 1)
            assert len(mlflow_internals.version_rows(db, versions.MARK_TAG, "champion")) == 1
        return len(counted)

    before = steps()
    with filled.client() as client:
        for _ in range(10):
            client.create_model_version("site-survey", "elsewhere", tags={"a": "b"})
    assert steps() == before


def test_saving_a_model_skips_the_requirements_check(store, monkeypatch):
    checked = []
    monkeypatch.setattr(requirements_utils, "_check_requirement_satisfied", checked.append)
    enter(store, wide_survey(60))
    assert checked == []
    environment._process_pip_requirements(None, ["numpy"])
    assert "numpy" in checked


def test_a_running_run_is_seen(store):
    with database.connect(store.database) as db:
        with store.run("survey", "training"):
            assert mlflow_internals.has_running_run(db)
        assert not mlflow_internals.has_running_run(db)


def test_moving_the_artifact_root_misses_no_column(filled, tmp_path):
    with filled.client() as client:
        client.create_logged_model(client.get_experiment_by_name("site-survey").experiment_id)
    moved = Store(shutil.copytree(filled.home, tmp_path / "moved"))
    with moved.client() as client, database.connect(moved.database) as db:
        assert client.get_experiment("0").artifact_location == f"{moved.artifacts.as_uri()}/0"
        assert [line for line in db.iterdump() if filled.home.as_uri() in line] == []


def test_our_schema_and_newest_revision_are_those_of_a_store_that_mlflow_made(store, tmp_path):
    MlflowClient(database.database_uri(tmp_path / "theirs.db")).search_experiments()
    names = []
    for path in (store.database, tmp_path / "theirs.db"):
        with database.connect(path) as db:
            names.append(set(db.execute("SELECT type, name FROM sqlite_master")))
        with create_engine(database.database_uri(path)).connect() as connection:
            revision = MigrationContext.configure(connection).get_current_revision()
        assert revision == mlflow_internals.schema_revisions()[0]
    assert names[0] == names[1]
