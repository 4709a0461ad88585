"""Where runs and versions live: MLflow on SQLite under the home folder, or a team's server."""

import logging
import os
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from toeboard_core.errors import ModelError
from toeboard_registry import database

if TYPE_CHECKING:
    from mlflow import MlflowClient

    from toeboard_registry.runs import Run

# MLflow's own defaults retry an unreachable server for four minutes, and print as they go.
_CLIENT_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_FIRST_ANSWER_SECONDS = 5


class Store:
    """Making one costs nothing: MLflow is imported by the first call that needs it."""

    def __init__(self, home: Path, tracking_uri: str | None = None) -> None:
        self.home = home.resolve()
        self.database = self.home / "mlflow.db"
        self.artifacts = self.home / "artifacts"
        self.is_embedded = tracking_uri is None or _sqlite_file(tracking_uri) == self.database
        embedded_uri = database.database_uri(self.database)
        self.uri = embedded_uri if self.is_embedded else with_driver(str(tracking_uri))
        self.is_server = self.uri.startswith(("http://", "https://"))

    def __str__(self) -> str:
        return str(self.database) if self.is_embedded else _without_passwords(self.uri)

    def run(
        self,
        experiment: str,
        name: str,
        params: Mapping[str, object] | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> AbstractContextManager["Run"]:
        """A run that ends as FINISHED, FAILED or KILLED with the block."""
        from toeboard_registry.runs import open_run

        return open_run(self, experiment, name, params or {}, tags or {})

    def run_folder(self, run_id: str) -> Path:
        """Where this machine keeps a run's files, wherever the home has been moved."""
        if self.is_embedded:
            return self.artifacts / run_id / "artifacts"
        return self.home / "downloads" / run_id

    def add_file(self, run_id: str, path: Path) -> None:
        """Adds a file to a run, finished or not."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        # `log_artifact` remembers a run's folder by its id alone, even in a copy of the home.
        with self.client() as client:
            location = client.get_run(run_id).info.artifact_uri
            get_artifact_repository(location, self.uri).log_artifact(str(path))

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
        while cause := error.__cause__ or error.__context__:
            error = cause
        detail = _without_passwords(str(error)).partition("\n")[0][:200]
        remedy = (
            "Check that the disk has room and that the folder can be written to"
            if self.is_embedded
            else "Check the server and MLFLOW_TRACKING_URI, or unset it to work on this machine"
        )
        return ModelError(
            f"The MLflow store at {self} cannot be used ({detail}). "
            f"{remedy}, then run the same command again."
        )

    def lock(self, purpose: str) -> AbstractContextManager[object]:
        """Held by one process of this home at a time, and freed if that process dies."""
        from filelock import FileLock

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
            self._greet_server()
        else:
            self._greet_database()
        return MlflowClient(self.uri, self.uri)

    def _greet_server(self) -> None:
        from mlflow.utils.credentials import get_default_host_creds
        from mlflow.utils.rest_utils import http_request_safe

        http_request_safe(
            get_default_host_creds(self.uri),
            "/api/2.0/mlflow/experiments/search",
            "POST",
            json={"max_results": 1},
            max_retries=0,
            timeout=_FIRST_ANSWER_SECONDS,
        )

    def _greet_database(self) -> None:
        """Once: MLflow itself keeps trying for minutes."""
        import sqlalchemy

        if "://" not in self.uri:
            raise ModelError(
                f'MLFLOW_TRACKING_URI is "{self}"; it must start with http:// or https://, '
                "or be a database's URL."
            )
        wait = (
            {"connect_timeout": _FIRST_ANSWER_SECONDS} if self.uri.startswith("postgresql") else {}
        )
        try:
            engine = sqlalchemy.create_engine(self.uri, connect_args=wait)
        except ImportError as error:
            raise ModelError(
                f'{self} needs {error.name}. For PostgreSQL, install toeboard\'s "postgres" extra.'
            ) from error
        engine.connect().close()
        engine.dispose()


@contextmanager
def unless_beaten_to_it() -> Iterator[None]:
    """Around a step that fails if another process has just created or removed the same name."""
    from mlflow.exceptions import MlflowException

    try:
        yield
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "RESOURCE_DOES_NOT_EXIST"):
            raise


def with_driver(url: str) -> str:
    """SQLAlchemy's default for PostgreSQL is not the driver that the `postgres` extra installs."""
    return re.sub(r"^postgres(ql)?://", "postgresql+psycopg2://", url)


def _sqlite_file(uri: str) -> Path | None:
    path = uri.removeprefix("sqlite:///")
    return None if path == uri else Path(unquote(path)).resolve()


def _without_passwords(text: str) -> str:
    return re.sub(r"://\S*@", "://", text)
