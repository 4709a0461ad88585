"""Runs a function in a process of its own, which can be stopped and cannot crash the server."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, ParamSpec, TypeVar

from toeboard.workbench import limits
from toeboard_core.errors import DataError, ToeboardError
from toeboard_core.reading.workbook import SeveralSheets

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
Tell = Callable[[Any], None]
"""Sends news from the process to whoever waits for it."""

_SECONDS_TO_TIDY = 2

if sys.platform == "win32":
    _CONTEXT = multiprocessing.get_context("spawn")
else:
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(["toeboard.workbench.preload"])

_calls = threading.Semaphore(limits.MAX_CALLS)


class Task(Generic[T]):
    """Calls `function(tell, *arguments)`. It ends with the workbench, however that ends."""

    def __init__(self, function: Callable[..., T], *arguments: object) -> None:
        self._pipe, sending = _CONTEXT.Pipe(duplex=False)
        self._process = _CONTEXT.Process(target=_main, args=(sending, function, arguments))
        self._process.start()
        sending.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def news(self) -> Any:
        """The first thing told, by a task that goes on running."""
        return self._receive()[1]

    def result(self, on_news: Tell = lambda _: None) -> T:
        with self._pipe:
            while (message := self._receive())[0] == "news":
                on_news(message[1])
        value: T = message[1]
        return value

    def stop(self) -> None:
        """Lets it close its run and remove unfinished files, then ends its workers too."""
        if not self.is_alive:
            return
        self._process.terminate()
        self._process.join(_SECONDS_TO_TIDY)
        self._process.kill()
        if sys.platform != "win32" and self._process.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.join()

    def _receive(self) -> tuple[str, Any]:
        try:
            kind, value = self._pipe.recv()
        except (EOFError, OSError):
            raise ToeboardError(
                "The work stopped before it was done, most likely for lack of memory. Try again."
            ) from None
        if kind == "fault":
            logger.error("%s", value)
            raise ToeboardError(
                "toeboard failed unexpectedly. The terminal that runs the workbench has details."
            )
        if kind == "error":
            raise value
        return kind, value


def call(function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """For work that the page waits for. A user's mistake is raised here as a `ToeboardError`."""
    with _calls:
        value: T = Task(_silently, function, arguments, keywords).result()
    return value


def stop_all() -> None:
    """A training's workers end as soon as it does."""
    for child in multiprocessing.active_children():
        child.kill()


def _silently(
    _: Tell, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    return function(*arguments, **keywords)


def _main(pipe: Any, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
    if sys.platform != "win32":
        os.setsid()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    warnings.simplefilter("ignore")
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        pipe.send(("done", function(lambda news: pipe.send(("news", news)), *arguments)))
    except (ToeboardError, OSError) as error:
        pipe.send(("error", _portable(error)))
    except Exception as error:
        # The exception's own message may quote an answer.
        frames = "".join(traceback.format_tb(error.__traceback__))
        pipe.send(("fault", f"{type(error).__name__}:\n{frames}"))


def _portable(error: Exception) -> ToeboardError:
    """Some errors hold a whole file, and the page needs only their words."""
    if isinstance(error, SeveralSheets):
        return error
    return (DataError if isinstance(error, DataError) else ToeboardError)(str(error))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
