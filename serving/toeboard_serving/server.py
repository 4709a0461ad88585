"""Runs the service in this process, so that nothing is left behind when it ends."""

import errno
import logging
import math
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn

from toeboard_core.errors import ModelError, ToeboardError
from toeboard_serving.champions import Champions
from toeboard_serving.connections import LimitedHTTPProtocol
from toeboard_serving.guard import TOKEN_VARIABLE, is_loopback
from toeboard_serving.service import create_service

_SHUTDOWN_SECONDS = 5


def run_server(
    listing: Path, host: str, port: int, token: str | None, on_listening: Callable[[str], None]
) -> None:
    """Serves until Ctrl-C or SIGTERM, finishing the requests under way."""
    if token is None and not is_loopback(host):
        raise ToeboardError(
            f"Serving on {host} would open the models to the network. Set {TOKEN_VARIABLE} to a "
            "secret that callers must send, or leave out --host."
        )
    champions = Champions(listing)
    app = create_service(champions, token, timeout=math.inf).to_asgi()
    with _listen(host, port) as listener:
        champions.refresh()
        if not champions.served:
            raise ModelError("No champion could be opened. Roll back, or train again.")
        config = uvicorn.Config(
            app,
            http=LimitedHTTPProtocol,
            log_config=None,
            log_level=logging.ERROR,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        address = f"[{host}]" if listener.family == socket.AF_INET6 else host
        with _ending_quietly():
            on_listening(f"http://{address}:{listener.getsockname()[1]}")
            uvicorn.Server(config).run([listener])


@contextmanager
def _ending_quietly() -> Iterator[None]:
    """Uvicorn raises the signal again once it has stopped, and the caller must still clean up."""
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ToeboardError(
                f"Port {port} is already in use. Stop what is using it, or choose another with "
                "--port."
            ) from error
        raise ToeboardError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Connections inherit it. Without it, a reply's body waits 40 ms for its header to be confirmed.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
