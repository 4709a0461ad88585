"""Places for unfinished output, which may hold respondents' data and must not outlast a kill."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".toeboard-partial-"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which replaces `path` in one step if the block succeeds."""
    path = path.resolve()  # A symbolic link stays one.
    _clear_abandoned(path.parent)
    with ExitStack() as stack:
        descriptor = _open_unnamed(path.parent)
        if descriptor is None:
            complete = stack.enter_context(scratch_folder(path.parent)) / "output"
            yield complete
        else:
            stack.callback(os.close, descriptor)
            unnamed = Path(f"/proc/self/fd/{descriptor}")
            yield unnamed
            # A link cannot replace a file, so it needs a name of its own first.
            complete = stack.enter_context(scratch_folder(path.parent)) / "output"
            # Only when given a descriptor does Python call linkat, which follows the /proc entry.
            os.link(unnamed, complete, src_dir_fd=descriptor)
        # Some file systems report a full disk only now.
        with complete.open("r+b") as file:
            os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, complete)
        complete.replace(path)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Hidden, and locked while in use. If this process is killed, the next write clears it."""
    folder = parent / f"{_PREFIX}{uuid.uuid4().hex}"
    with _removed_afterwards(folder):
        folder.mkdir()
        yield folder


def _open_unnamed(parent: Path) -> int | None:
    """A file that vanishes with this process, if the system and the file system offer one."""
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.open(parent, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


def _clear_abandoned(parent: Path) -> None:
    for lock_file in parent.glob(f"{_PREFIX}*.lock"):
        # A live writer's lock times out, and another user's is not ours to open.
        with suppress(OSError), _removed_afterwards(lock_file.with_suffix(""), timeout=0):
            pass


@contextmanager
def _removed_afterwards(folder: Path, timeout: float = -1) -> Iterator[None]:
    lock_file = folder.with_suffix(".lock")
    lock = FileLock(lock_file)
    lock.acquire(timeout)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        # If the folder could not go, its lock file leads a later write to it.
        if not folder.exists():
            with suppress(OSError):
                lock_file.unlink()
