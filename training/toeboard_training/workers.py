"""Runs independent fits side by side: on this machine's cores, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from toeboard_core.errors import ToeboardError

T = TypeVar("T")

_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    share_memory: bool
    """If so, tasks may be small, as they all reach the same prepared training rows."""

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Results in the order of the tasks."""
        call = _as_is if self.share_memory else _in_another_process
        futures = [self.executor.submit(call, function, *task) for task in tasks]
        try:
            for future in futures:
                yield future.result()
        finally:
            for future in futures:
                future.cancel()


def _as_is(function: Callable[..., T], *arguments: Any) -> T:
    return function(*arguments)


def _in_another_process(function: Callable[..., T], *arguments: Any) -> T:
    # Another process has neither the caller's thread limit nor its warning filters.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return function(*arguments)


@contextmanager
def open_workers(scheduler: str | None = None, *, processes: bool = False) -> Iterator[Workers]:
    """A worker per core, each held to one thread, so that results never depend on the count.

    Threads start at once, and the libraries release the interpreter while they fit. Processes
    take seconds to start and repay that only in a long run of very small fits.
    """
    cores = joblib.cpu_count()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if scheduler:
            client = stack.enter_context(_connect(scheduler))
            threads = sum(client.nthreads().values())
            yield Workers(client.get_executor(pure=False), threads, share_memory=False)
        elif processes and cores > 1:
            pool = joblib.externals.loky.ProcessPoolExecutor(cores)
            stack.callback(pool.shutdown, kill_workers=True)
            yield Workers(pool, cores, share_memory=False)
        else:
            yield Workers(stack.enter_context(ThreadPoolExecutor(cores)), cores, share_memory=True)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise ToeboardError(
            '--scheduler needs Dask: install toeboard with its "dask" extra.'
        ) from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ToeboardError(
            f"No Dask scheduler answers at {scheduler}. Check the address."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise ToeboardError(
            f"The Dask scheduler at {scheduler} has no workers. Start one."
        ) from error
    return client
