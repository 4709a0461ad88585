"""The embedded store's SQLite file: creating it, upgrading it and following a moved home."""

import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from toeboard_core.errors import ModelError
from toeboard_registry import mlflow_internals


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
    with connect(path) as db:
        mlflow_internals.move_artifact_root(db, artifacts.as_uri())


def needs_tidying(path: Path, artifacts: Path) -> bool:
    """Whether the home has moved, or has a run that may be dead."""
    with connect(path) as db:
        has_moved = mlflow_internals.recorded_artifact_root(db) != artifacts.as_uri()
        return has_moved or mlflow_internals.has_running_run(db)


def _create(path: Path, artifacts: Path) -> None:
    with _draft(path) as draft:
        with connect(draft) as db:
            mlflow_internals.create_schema(db, artifacts.as_uri())
        draft.replace(path)


def _upgrade(path: Path) -> None:
    with connect(path) as db:
        (found,) = db.execute("SELECT version_num FROM alembic_version").fetchone()
    newest, *older = mlflow_internals.schema_revisions()
    if found == newest:
        return
    if found not in older:
        raise ModelError(f"{path} was written by a newer MLflow. Upgrade toeboard to change it.")
    backup = path.parent / "backups" / f"mlflow-{time.strftime('%Y%m%d-%H%M%S')}-{found}.db"
    backup.parent.mkdir(exist_ok=True)
    with _draft(path) as draft:
        _copy(path, draft)
        draft.replace(backup)
        _copy(backup, draft)
        command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", database_uri(draft)]
        migration = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if migration.returncode:
            causes = re.findall(r"^[\w.]+(?:Error|Exception): .*", migration.stderr, re.MULTILINE)
            raise ModelError(
                f"MLflow could not upgrade {path}, which is unchanged. Check that the disk has "
                f"room, then run the same command again. {''.join(causes[:1])}"
            )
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
