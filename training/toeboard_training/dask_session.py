"""A connection to a Dask cluster that gives up when the cluster can no longer do the work.

Dask itself waits for ever for a frozen scheduler, or for a worker to replace the last one.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import metadata
from typing import TYPE_CHECKING, Any, TypeVar

from toeboard_core.errors import ToeboardError

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

_CONNECT_SECONDS, _CHECK_SECONDS, _CLOSE_SECONDS = 5, 1, 1
# Long enough for a busy scheduler to answer, and for a nanny to restart its worker.
_GRACE_SECONDS = 10
_RESUME = "then run the same command again: a training resumes from its finished trials."
_INSTALL = "Install the same version on the scheduler and every worker, and restart them."


class DaskSession(Executor):
    def __init__(self, client: "Client", address: str) -> None:
        self._client, self._address = client, address
        self._verified: set[str] = set()
        with self._explaining_failures():
            self._verify_scheduler()
            self.threads = self._check()

    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        # Dask's own executor leaves a future pending if the connection drops as it is fetched.
        async def fetched(task: Any) -> Any:
            return await task

        with self._explaining_failures():
            task = self._client.submit(function, *arguments, pure=False, **keywords)
            loop: Any = self._client.loop
            return asyncio.run_coroutine_threadsafe(fetched(task), loop.asyncio_loop)

    def result(self, future: Future[T]) -> T:
        with self._explaining_failures():
            while True:
                is_done = bool(wait([future], _CHECK_SECONDS).done)
                # Also once it is done, since a worker that has just joined may have run it.
                self._check()
                if is_done:
                    return future.result()

    def _check(self) -> int:
        """The number of threads, once there is a worker and all of them run our version."""
        deadline = time.monotonic() + _GRACE_SECONDS
        while not (threads := self._client.nthreads(callback_timeout=_GRACE_SECONDS)):
            if time.monotonic() > deadline:
                raise ToeboardError(
                    f"The Dask scheduler at {self._address} has no workers. Start one, {_RESUME}"
                )
            time.sleep(0.2)
        if newcomers := sorted(threads.keys() - self._verified):
            self._verify_workers(newcomers)
        return sum(threads.values())

    def _verify_scheduler(self) -> None:
        """It unpickles the tasks too."""
        try:
            found = self._client.run_on_scheduler(_version, callback_timeout=_GRACE_SECONDS)
        except (ImportError, AttributeError) as error:
            found = error
        _require_our_version("scheduler", found)

    def _verify_workers(self, workers: list[str]) -> None:
        # One that is busy or has just died is asked again at the next check, if it is still there.
        with suppress(TimeoutError):
            replies = self._client.run(
                _version, workers=workers, on_error="return", callback_timeout=_GRACE_SECONDS
            )
            for worker, found in replies.items():
                if not isinstance(found, OSError):
                    _require_our_version(f"worker {worker}", found)
                    self._verified.add(worker)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise ToeboardError(
                "One fit killed several Dask workers in turn, most likely for lack of memory. "
                f"Give them more, {_RESUME}"
            ) from error
        except ImportError as error:
            raise ToeboardError(f"A Dask worker lacks a library ({error}). {_INSTALL}") from error
        except Exception as error:
            # A closed client raises errors of any type. A timeout is an OSError.
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise ToeboardError(
                f"The Dask scheduler at {self._address} has stopped answering. "
                f"Restart the cluster, {_RESUME}"
            ) from error


@cache
def _version() -> str:
    """Sent by reference, so it runs only where this module can be imported."""
    return metadata.version("toeboard")


def _require_our_version(member: str, found: str | Exception) -> None:
    if found != _version():
        has = f"has toeboard {found}" if isinstance(found, str) else "lacks this toeboard"
        raise ToeboardError(f"The Dask {member} {has}; this machine has {_version()}. {_INSTALL}")


@contextmanager
def connect(address: str) -> Iterator[DaskSession]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ToeboardError(
            '--scheduler needs Dask: install toeboard with its "dask" extra.'
        ) from error
    with _silenced("distributed", "tornado"):
        opening = partial(Client, address, timeout=_CONNECT_SECONDS, set_as_default=False)
        try:
            # Dask's timeout leaves out the handshake, which a frozen scheduler never finishes.
            client = _in_background(opening).result(_GRACE_SECONDS)
        except (OSError, ValueError) as error:
            raise ToeboardError(
                f"No Dask scheduler answers at {address}. Check the address and the scheduler."
            ) from error
        try:
            yield DaskSession(client, address)
        finally:
            with suppress(OSError):
                client.close(timeout=_CLOSE_SECONDS)


def _in_background(function: Callable[[], T]) -> Future[T]:
    """In a daemon thread: a pool's threads would be waited for at exit."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@contextmanager
def _silenced(*libraries: str) -> Iterator[None]:
    """They log a traceback for each lost connection, which the error's message already covers."""
    names = [name for name in logging.root.manager.loggerDict if name.startswith(libraries)]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
