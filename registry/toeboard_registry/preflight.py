"""Checks on a team's store before MLflow's client opens it, which would retry for minutes."""

import os
from contextlib import suppress

from toeboard_core.errors import ModelError
from toeboard_registry.failures import without_passwords
from toeboard_registry.mlflow_internals import schema_revisions

_FIRST_ANSWER_SECONDS = 5


def check_server(uri: str) -> None:
    """Any answer will do: MLflow's client has the settings for logins and certificates."""
    import requests

    certificate = os.environ.get("MLFLOW_TRACKING_CLIENT_CERT_PATH")
    with suppress(requests.exceptions.SSLError):
        requests.get(
            f"{uri.rstrip('/')}/health",
            cert=certificate,
            timeout=_FIRST_ANSWER_SECONDS,
            allow_redirects=False,
        )


def check_database(uri: str) -> None:
    """Refuses another schema: migrated by one member, it would lock out all the others."""
    import sqlalchemy
    from alembic.migration import MigrationContext

    shown = without_passwords(uri)
    if "://" not in uri:
        raise ModelError(
            f'MLFLOW_TRACKING_URI is "{shown}"; it must start with http:// or https://, '
            "or be a database's URL."
        )
    wait = {"connect_timeout": _FIRST_ANSWER_SECONDS} if uri.startswith("postgresql") else {}
    try:
        engine = sqlalchemy.create_engine(uri, connect_args=wait, poolclass=sqlalchemy.NullPool)
    except ImportError as error:
        raise ModelError(
            f'{shown} needs {error.name}. For PostgreSQL, install toeboard\'s "postgres" extra.'
        ) from error
    with engine.connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
    newest, *older = schema_revisions()
    if found in older:
        raise ModelError(
            f"{shown} was written by an older MLflow. Once everyone who uses it has upgraded "
            'toeboard, back it up and run: mlflow db upgrade "$MLFLOW_TRACKING_URI"'
        )
    if found not in (None, newest):
        raise ModelError(f"{shown} was written by a newer MLflow. Upgrade toeboard to use it.")
