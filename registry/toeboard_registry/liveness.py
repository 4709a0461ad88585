"""Telling a run whose process died from one that is still working.

A process holds a lock file for as long as its run lasts, so its own home knows at once when it
has died. Other users of a team's server can only go by its heartbeat.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from toeboard_core.errors import ModelError
from toeboard_registry import database, folders
from toeboard_registry.connection import Connection

if TYPE_CHECKING:
    from mlflow.entities import Run

OWNER_TAG, HEARTBEAT_TAG = "toeboard.process", "toeboard.heartbeat"
_HEARTBEAT_SECONDS, _SILENCE_SECONDS = 60, 15 * 60


def _lock_file(store: Connection, owner: str) -> Path:
    return store.home / "locks" / f"run-{owner}.lock"


@contextmanager
def ownership(store: Connection) -> Iterator[str]:
    """Yields the value for `OWNER_TAG`. The file stays if the block fails, as evidence."""
    owner = uuid.uuid4().hex
    with FileLock(_lock_file(store, owner)):
        yield owner
    _lock_file(store, owner).unlink(missing_ok=True)


@contextmanager
def heartbeat(store: Connection, run_id: str) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            with suppress(ModelError), store.client() as client:
                client.set_tag(run_id, HEARTBEAT_TAG, str(int(time.time())))

    if not store.is_embedded:
        threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def tidy(store: Connection) -> None:
    """Closes a writable home's dead runs and mends its paths, loading MLflow only if need be."""
    if store.is_embedded and store.database.exists() and not folders.read_only_part(store.home):
        with store.reading():
            is_needed = database.needs_tidying(store.database, store.artifacts)
        if is_needed:
            close_dead_runs(store)


def close_dead_runs(store: Connection, experiment_ids: list[str] | None = None) -> None:
    """Marks them KILLED, in the given experiments or in all."""
    with store.client() as client, store.lock("dead-runs"):
        ids = experiment_ids or [found.experiment_id for found in client.search_experiments()]
        running = client.search_runs(ids, f"status = 'RUNNING' AND tags.`{OWNER_TAG}` LIKE '%'")
        for run in [run for run in running if _is_dead(store, run)]:
            # It may have finished, and let go of its lock, since the search.
            if client.get_run(run.info.run_id).info.status == "RUNNING":
                client.set_terminated(run.info.run_id, "KILLED")


def _is_dead(store: Connection, run: "Run") -> bool:
    owner = run.data.tags[OWNER_TAG]
    if owner.isalnum() and _lock_file(store, owner).exists():
        with suppress(Timeout), FileLock(_lock_file(store, owner), timeout=0):
            return True
        return False
    last_heard = float(run.data.tags.get(HEARTBEAT_TAG, run.info.start_time / 1000))
    return store.is_embedded or time.time() - last_heard > _SILENCE_SECONDS
