"""Replacing a file so that a crash or a full disk leaves the old content or the new, whole."""

import glob
import os
import secrets
import shutil
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    path = path.resolve()  # A symbolic link stays one.
    path.parent.mkdir(parents=True, exist_ok=True)
    # A writer that was killed could not remove its own.
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.{'?' * 8}.partial"):
        abandoned.unlink(missing_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, partial)
            file.write(content)
            file.flush()
            # Some file systems report a full disk only here.
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
