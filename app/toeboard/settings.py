"""Settings read from the environment. Lower packages are handed them as arguments."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("TOEBOARD_HOME") or ".toeboard").expanduser().resolve()


def tracking_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def study_storage() -> str | None:
    """A database URL for Optuna's studies, which are otherwise kept in memory."""
    return os.environ.get("TOEBOARD_STUDY_STORAGE") or None
