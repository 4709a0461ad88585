"""Runs independent fits side by side: on this machine's cores, or on a Dask cluster.

Local workers are processes. Threads would start sooner, but CatBoost keeps global state, and two
fits in one process now and then crash it.
"""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from multiprocessing import Pipe, current_process
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend import get_context
from threadpoolctl import ThreadpoolController, threadpool_limits

from toeboard_core.errors import ToeboardError
from toeboard_training import dask_session

T = TypeVar("T")

# Each holds about 250 MB of libraries, and a search has too few fits at a time for more.
MAX_PROCESSES = 16
_IDLE_SECONDS = 60
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    share_memory: bool
    """Whether tasks run in this process."""
    result: Callable[[Future[Any]], Any] = Future.result
    """Waits for one task."""

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Results in the order of the tasks, which start at once."""
        call = _as_is if self.share_memory else _in_another_process
        futures = [self.executor.submit(call, function, *task) for task in tasks]
        return (self.result(future) for future in futures)


def _as_is(function: Callable[..., T], *arguments: Any) -> T:
    return function(*arguments)


_thread_pools = cache(ThreadpoolController)


def _in_another_process(function: Callable[..., T], *arguments: Any) -> T:
    """There, neither the caller's thread limit nor its warning filters apply."""
    with _thread_pools().limit(limits=1), warnings.catch_warnings(action="ignore"):
        return function(*arguments)


@contextmanager
def open_workers(scheduler: str | None = None) -> Iterator[Workers]:
    """A worker per core, each held to one thread, so that results never depend on the count."""
    with threadpool_limits(1):
        if scheduler:
            with dask_session.connect(scheduler) as session:
                yield Workers(session, session.threads, share_memory=False, result=session.result)
        elif _process_count() == 1:
            with in_this_process() as workers:
                yield workers
        else:
            with _stopped_on_failure() as workers:
                yield workers


@contextmanager
def in_this_process() -> Iterator[Workers]:
    # OpenMP's limit holds only in the thread that set it.
    executor = ThreadPoolExecutor(1, initializer=threadpool_limits, initargs=(1, "openmp"))
    try:
        yield Workers(executor, 1, share_memory=True)
    finally:
        # A process that has been told to stop need not see its last fit through.
        executor.shutdown(wait=not isinstance(sys.exception(), SystemExit), cancel_futures=True)


def warm_up() -> None:
    """Has the local workers load their libraries while the caller does something else."""
    if _process_count() == 1:
        return
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # They inherit this, so that Ctrl-C prints no traceback while they are still starting.
            before = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, before or signal.SIG_DFL)
        _processes(is_caller_busy=True).executor.submit(int)


def _process_count() -> int:
    # A daemon, such as a worker of another pool, may not have children.
    return 1 if current_process().daemon else min(int(cpu_count()), MAX_PROCESSES)


@contextmanager
def _stopped_on_failure() -> Iterator[Workers]:
    """The processes outlive a job, to serve the next, but not with a failed job's fits."""
    workers = _processes(is_caller_busy=False)
    try:
        yield workers
    except BaseException as error:
        _pools.clear()
        pool: Any = workers.executor
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise ToeboardError(
                "A worker process died, most likely for lack of memory. Run the same command to "
                "resume; with LOKY_MAX_CPU_COUNT=1 it needs least."
            ) from error
        raise


_pools: dict[int, tuple[Workers, object]] = {}
"""By process id, as a fork cannot use its parent's. The end of the pipe must stay alive too."""


def _processes(is_caller_busy: bool) -> Workers:
    """A busy caller keeps a core to itself, so the last worker waits its turn to load."""
    if os.getpid() in _pools:
        return _pools[os.getpid()][0]
    count = _process_count()
    free_cores = get_context().Semaphore(count - is_caller_busy)
    watched, held = Pipe(duplex=False)
    pool = ProcessPoolExecutor(
        count,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(watched, free_cores),
        env=_ONE_THREAD,
    )
    # Or a caller that is itself a child process would wait at its exit for the idle timeout.
    Finalize(None, pool.shutdown, kwargs={"kill_workers": True}, exitpriority=20)
    _pools[os.getpid()] = Workers(pool, count, share_memory=False), held
    return _pools[os.getpid()][0]


def _start_worker(parent: Any, free_cores: Any) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent.recv()
        os._exit(1)

    # Ctrl-C reaches every process in the terminal, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    # The libraries make many lasting objects, which the collector need never look through.
    gc.disable()
    with free_cores:
        import_module("toeboard_training.evaluation.cross_validation")
    gc.freeze()
    gc.enable()
