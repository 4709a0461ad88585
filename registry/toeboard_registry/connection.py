"""MLflow's client for one store, and the folders and locks that go with it on this machine."""

import logging
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from toeboard_core.errors import ModelError
from toeboard_registry import database, failures, folders, preflight

if TYPE_CHECKING:
    from mlflow import MlflowClient

# MLflow's own defaults retry an unreachable server for four minutes, and print as they go.
_CLIENT_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


class Connection:
    """Making one costs nothing: MLflow is imported by the first call that needs it."""

    def __init__(
        self, home: Path, tracking_uri: str | None = None, artifact_root: str | None = None
    ) -> None:
        """`artifact_root` is where files go when `tracking_uri` is a database's URL."""
        self.artifact_root = artifact_root
        self.home = home.resolve()
        self.database = self.home / "mlflow.db"
        self.artifacts = self.home / "artifacts"
        self.is_embedded = tracking_uri is None or sqlite_file(tracking_uri) == self.database
        embedded_uri = database.database_uri(self.database)
        self.uri = embedded_uri if self.is_embedded else with_driver(str(tracking_uri))
        self.is_server = self.uri.startswith(("http://", "https://"))

    def __str__(self) -> str:
        return str(self.database) if self.is_embedded else failures.without_passwords(self.uri)

    def run_folder(self, run_id: str) -> Path:
        """Where this machine keeps a run's files, wherever the home has been moved."""
        if self.is_embedded:
            return self.artifacts / run_id / "artifacts"
        downloads = self.home / "downloads"
        return (downloads if folders.can_write(downloads) else Path(_temporary().name)) / run_id

    def add_file(self, run_id: str, path: Path) -> None:
        """Adds a file to a run, finished or not."""
        if self.is_embedded:
            # `log_artifact` remembers a run's folder by its id alone, even in a copy of the home.
            self.run_folder(run_id).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self.run_folder(run_id) / path.name)
        else:
            with self.client() as client:
                client.log_artifact(run_id, str(path))

    @contextmanager
    def client(self) -> Iterator["MlflowClient"]:
        """MLflow's client. Within the block, a failure of the store becomes a `ModelError`."""
        from mlflow.exceptions import MlflowException
        from requests import RequestException
        from sqlalchemy.exc import SQLAlchemyError

        try:
            yield self._client
        except (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error) as error:
            raise self._failure(error) from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Like `client`, around reads of the embedded database that do without MLflow."""
        try:
            yield
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def _failure(self, error: BaseException) -> ModelError:
        return ModelError(failures.explain(error, str(self), self.is_embedded))

    def lock(self, purpose: str) -> AbstractContextManager[object]:
        """Held by one process of this home at a time, and freed if that process dies."""
        from filelock import FileLock

        folders.require_writable(self.home)
        return FileLock(self.home / "locks" / f"{purpose}.lock")

    @cached_property
    def _client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        for name, value in _CLIENT_SETTINGS.items():
            os.environ.setdefault(name, value)
        logging.getLogger("mlflow").setLevel(logging.CRITICAL)
        if self.is_embedded:
            with self.lock("database"):
                database.prepare(self.database, self.artifacts)
        elif self.is_server:
            preflight.check_server(self.uri)
        else:
            preflight.check_database(self.uri)
        return MlflowClient(self.uri, self.uri)


@cache
def _temporary() -> tempfile.TemporaryDirectory[str]:
    """For downloads to a read-only home. It is removed when this process ends."""
    return tempfile.TemporaryDirectory(prefix="toeboard-downloads-")


def with_driver(url: str) -> str:
    """SQLAlchemy's default for PostgreSQL is not the driver that the `postgres` extra installs."""
    return re.sub(r"^postgres(ql)?://", "postgresql+psycopg2://", url)


def sqlite_file(uri: str) -> Path | None:
    path = uri.removeprefix("sqlite:///")
    return None if path == uri else Path(unquote(path)).resolve()
