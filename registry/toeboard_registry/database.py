"""The embedded store's SQLite file: reading it without MLflow, and keeping it fit to open."""

import sqlite3
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from toeboard_core.errors import ModelError

_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def database_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. Not by URI: SQLite refuses one that names a Windows network share."""
    with closing(sqlite3.connect(path, timeout=30)) as db, db:
        yield db


def prepare(path: Path, artifacts: Path) -> None:
    """Creates, upgrades or re-homes the store as needed. The caller holds the home's lock."""
    if path.exists():
        _upgrade(path)
    else:
        _create(path, artifacts)
    _relocate(path, artifacts)


def needs_tidying(path: Path, artifacts: Path) -> bool:
    """Whether the home has moved, or has a run that may be dead."""
    with connect(path) as db:
        running = db.execute("SELECT 1 FROM runs WHERE status = 'RUNNING'").fetchone()
        return bool(running) or _recorded_artifacts(db) != artifacts.as_uri()


def _create(path: Path, artifacts: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    # In memory, since on disk each of MLflow's hundreds of steps would wait for its write.
    address = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    with closing(sqlite3.connect(address, uri=True)) as memory, _draft(path) as draft:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            SqlAlchemyStore(f"sqlite:///{address}&uri=true", artifacts.as_uri()).engine.dispose()
        with connect(draft) as db:
            memory.backup(db)
        draft.replace(path)


def _upgrade(path: Path) -> None:
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils as schema

    with connect(path) as db:
        (found,) = db.execute("SELECT version_num FROM alembic_version").fetchone()
    scripts = ScriptDirectory.from_config(schema._get_alembic_config(""))
    if found == scripts.get_current_head():
        return
    if found not in {script.revision for script in scripts.walk_revisions()}:
        raise ModelError(f"{path} was written by a newer MLflow. Upgrade toeboard to change it.")
    backup = path.parent / "backups" / f"mlflow-{time.strftime('%Y%m%d-%H%M%S')}-{found}.db"
    backup.parent.mkdir(exist_ok=True)
    with _draft(path) as draft:
        _copy(path, draft)
        draft.replace(backup)
        _copy(backup, draft)
        engine = schema.create_sqlalchemy_engine(database_uri(draft))
        try:
            schema._upgrade_db(engine)
        finally:
            engine.dispose()  # Windows cannot remove an open file.
        _copy(draft, path)


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    """MLflow's migrations are not transactional, so they run on a file that can be thrown away."""

    def discard() -> None:
        for leftover in path.parent.glob(f"{path.name}.draft*"):
            leftover.unlink()

    discard()
    try:
        yield path.with_name(f"{path.name}.draft")
    finally:
        discard()


def _copy(source: Path, target: Path) -> None:
    """In one transaction, so that other processes see the old content or the new."""
    with connect(source) as old, connect(target) as new:
        old.backup(new)


def _recorded_artifacts(db: sqlite3.Connection) -> str:
    """Where the artifacts were when MLflow last opened the store, by its built-in experiment."""
    query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
    return str(db.execute(query).fetchone()[0]).removesuffix("/0")


def _relocate(path: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths, which go stale when the home is moved or copied."""
    with connect(path) as db:
        old, new = _recorded_artifacts(db), artifacts.as_uri()
        if old == new:
            return
        for table, column in _ARTIFACT_COLUMNS.items():
            db.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                {"old": old, "new": new},
            )
