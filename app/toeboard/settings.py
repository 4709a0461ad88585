"""Settings read from the environment. Lower packages are handed them as arguments."""

import os
from pathlib import Path

from toeboard_registry.folders import require_writable


def home() -> Path:
    """For writing to: raises `ToeboardError` if that cannot be done."""
    folder = home_for_reading()
    require_writable(folder)
    return folder


def home_for_reading() -> Path:
    return Path(os.environ.get("TOEBOARD_HOME") or ".toeboard").expanduser().resolve()


def bentoml_home() -> Path:
    """BentoML's own setting, and its default."""
    return Path(os.environ.get("BENTOML_HOME") or "~/bentoml").expanduser().resolve()


def tracking_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def artifact_root() -> str | None:
    """Where models' files go when the tracking URI is a database's URL."""
    return os.environ.get("TOEBOARD_ARTIFACT_ROOT") or None


def study_storage() -> str | None:
    """A database URL for Optuna's studies, which are otherwise kept in memory."""
    return os.environ.get("TOEBOARD_STUDY_STORAGE") or None
