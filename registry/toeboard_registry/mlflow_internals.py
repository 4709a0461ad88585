"""Everything that relies on more of MLflow than its public API, each with what it gains.

`tests/registry/test_mlflow_internals.py` checks each against the installed MLflow, but for the UI,
which `tests/app/test_faults.py` opens.
"""

import json
import os
import sqlite3
import uuid
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

_VERSIONS = """
SELECT name, version, run_id, creation_time, description,
    (SELECT json_group_array(alias) FROM registered_model_aliases a
     WHERE (a.workspace, a.name, a.version) = (v.workspace, v.name, v.version)),
    (SELECT json_group_object(key, value) FROM model_version_tags t
     WHERE (t.workspace, t.name, t.version) = (v.workspace, v.name, v.version))
FROM {source}
WHERE current_stage != 'Deleted_Internal'
AND name IN (SELECT name FROM registered_model_tags WHERE key = :tag)
"""
_EVERY_VERSION = "model_versions v"
# CROSS JOIN fixes SQLite's order, so that it looks up each alias's version and scans no others.
_ALIASED_VERSIONS = """
(SELECT workspace, name, version FROM registered_model_aliases WHERE alias = :alias)
CROSS JOIN model_versions v USING (workspace, name, version)
"""
_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


class VersionRow(NamedTuple):
    name: str
    number: int
    run_id: str | None
    created_milliseconds: int
    description: str | None
    aliases: list[str]
    tags: dict[str, str]


def version_rows(db: sqlite3.Connection, tag: str, alias: str | None = None) -> list[VersionRow]:
    """Of the models that have the tag. Importing MLflow takes 1.3 s, more than most predictions."""
    query = _VERSIONS.format(source=_ALIASED_VERSIONS if alias else _EVERY_VERSION)
    rows = db.execute(query, {"tag": tag, "alias": alias})
    return [VersionRow._make([*row[:5], *map(json.loads, row[5:])]) for row in rows]


def has_running_run(db: sqlite3.Connection) -> bool:
    """Spares `models list` the same import."""
    return bool(db.execute("SELECT 1 FROM runs WHERE status = 'RUNNING'").fetchone())


def recorded_artifact_root(db: sqlite3.Connection) -> str:
    """Where the artifacts were when MLflow last opened the store, by its built-in experiment."""
    query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
    return str(db.execute(query).fetchone()[0]).removesuffix("/0")


def move_artifact_root(db: sqlite3.Connection, new: str) -> None:
    """MLflow stores absolute paths, which go stale in a moved home, and has no API to edit them."""
    old = recorded_artifact_root(db)
    if old == new:
        return
    for table, column in _ARTIFACT_COLUMNS.items():
        db.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
            {"old": old, "new": new},
        )


def create_schema(db: sqlite3.Connection, artifact_root: str) -> None:
    """In memory first: on disk, each of hundreds of steps waits for its write, 1.5-3.4 s in all."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    address = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    with closing(sqlite3.connect(address, uri=True)) as memory:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            SqlAlchemyStore(f"sqlite:///{address}&uri=true", artifact_root).engine.dispose()
        memory.backup(db)


@cache
def schema_revisions() -> list[str]:
    """Newest first. MLflow has no way to ask: opening an old store may migrate it unasked."""
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(resources.files("mlflow") / "store" / "db_migrations"))
    return [script.revision for script in scripts.walk_revisions()]


@contextmanager
def without_requirements_check() -> Iterator[None]:
    """For requirements that are the installed versions. The check reads every installed package's
    list of files, which takes longer than the rest of saving a model."""
    from mlflow.utils import environment

    names = vars(environment)
    check = names["warn_dependency_requirement_mismatches"]
    names["warn_dependency_requirement_mismatches"] = lambda _: None
    try:
        yield
    finally:
        names["warn_dependency_requirement_mismatches"] = check


def ui_application(store_uri: str, artifact_root: str) -> Any:
    """The Flask app alone: `mlflow server` adds processes and an assistant that runs commands."""
    os.environ.update(
        MLFLOW_TRACKING_URI=store_uri,
        _MLFLOW_SERVER_FILE_STORE=store_uri,
        _MLFLOW_SERVER_ARTIFACT_ROOT=artifact_root,
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
    )
    from mlflow.server import app

    return app
