"""Keeps an MLflow model's own copy of `toeboard_core` from standing in for the installed one."""

import os
import sys
from pathlib import Path

_LOADER = "toeboard_pyfunc"


def prefer_installed_core() -> None:
    """`mlflow.pyfunc.load_model` puts the copy first on the path, though it may be an older one.

    A model that is already loaded keeps the code that it was loaded with.
    """
    # Unlike Path.is_file, this does not raise on a folder that cannot be read.
    copies = [entry for entry in sys.path if os.access(Path(entry, f"{_LOADER}.py"), os.R_OK)]
    for entry in copies:
        sys.path.remove(entry)
    core = getattr(sys.modules.get("toeboard_core"), "__file__", None)
    if core and Path(core).parents[1] in map(Path, copies):
        for name in list(sys.modules):
            if name.partition(".")[0] in ("toeboard_core", _LOADER):
                del sys.modules[name]
