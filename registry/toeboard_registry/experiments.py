"""The experiment that a model's runs go to, which decides where their files are stored."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard_core.errors import ModelError
from toeboard_registry.connection import Connection, sqlite_file
from toeboard_registry.failures import ignoring_races
from toeboard_registry.folders import can_write
from toeboard_registry.views import RUNS_VIEW, RUNS_VIEW_TAG, saved_view

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

# Without it, MLflow's UI opens an experiment on its view for language models.
_TAGS = {"mlflow.experimentKind": "custom_model_development"}


def experiment_id(store: Connection, name: str) -> str:
    """Creates it if need be. One that stores its files in the wrong place is passed over."""
    with store.client() as client:
        return _find_or_create(client, name, _artifact_root(store))


def _find_or_create(client: "MlflowClient", name: str, root: str | None) -> str:
    found = client.get_experiment_by_name(name)
    if found is None:
        with ignoring_races():
            client.create_experiment(name, root, _TAGS)
        return _find_or_create(client, name, root)
    location = found.artifact_location
    if location != root if root else _is_in_a_home(location):
        return _find_or_create(client, f"{name} (toeboard)", root)
    if found.lifecycle_stage == "deleted":
        client.restore_experiment(found.experiment_id)
    add_view(client, found)
    return str(found.experiment_id)


def add_view(client: "MlflowClient", experiment: "Experiment") -> None:
    """Unless it has one, which a user may have edited."""
    from mlflow.exceptions import MlflowException

    if RUNS_VIEW_TAG not in experiment.tags:
        # MLflow fails the later of two runs that add it at once.
        with suppress(MlflowException):
            view = saved_view("Trainings and other runs", RUNS_VIEW)
            client.set_experiment_tag(experiment.experiment_id, RUNS_VIEW_TAG, view)


def _is_in_a_home(location: str) -> bool:
    """As on a server that has taken over a home's database. Its own end in an experiment's id."""
    return location.startswith("file:") and location.endswith("/artifacts")


def _artifact_root(store: Connection) -> str | None:
    """None leaves it to the server. A database stores no files, so its users must share a place."""
    if store.is_server:
        return None
    if store.is_embedded:
        return store.artifacts.as_uri()
    if store.artifact_root and "://" in store.artifact_root:
        return store.artifact_root.rstrip("/")
    if store.artifact_root:
        folder = Path(store.artifact_root).expanduser().resolve()
    elif database := sqlite_file(store.uri):
        folder = database.parent / "artifacts"
    else:
        raise ModelError(
            f"{store} is a database, which cannot store a model's files. Set "
            "TOEBOARD_ARTIFACT_ROOT to a folder or bucket that all its users share, or set "
            "MLFLOW_TRACKING_URI to an MLflow server."
        )
    if not can_write(folder):
        raise ModelError(
            f"{folder} cannot be written to, and models' files are stored there. Make it "
            "writable, or set TOEBOARD_ARTIFACT_ROOT to a shared folder that is."
        )
    # MLflow puts everyone's logged models in this folder, so it must be as open as the root.
    with suppress(FileExistsError):
        (folder / "models").mkdir(parents=True)
        shutil.copymode(folder, folder / "models")
    return folder.as_uri()
