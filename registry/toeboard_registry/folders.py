"""Whether a folder can be written to, found out without writing."""

import os
from pathlib import Path

from toeboard_core.errors import ToeboardError

# One of these may belong to another user in a home that does not, as after a command run by sudo.
_WRITTEN = (
    ".",
    "mlflow.db",
    "artifacts",
    "footprints",
    "locks",
    "reports",
    "reports/gate",
    "searches",
)


def can_write(folder: Path) -> bool:
    """Whether it can be written to or, if it is not there yet, created."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def read_only_part(home: Path) -> Path | None:
    """The first place in the home that commands write to and this user cannot."""
    for path in (home / name for name in _WRITTEN):
        is_database = path.suffix == ".db" and path.is_file()
        if not (os.access(path, os.W_OK) if is_database else can_write(path)):
            return path
    return None


def require_writable(home: Path) -> None:
    if place := read_only_part(home):
        raise ToeboardError(
            f"{place} cannot be written to, and this command stores its work there. "
            "Make it writable, or set TOEBOARD_HOME to a folder that is."
        )
