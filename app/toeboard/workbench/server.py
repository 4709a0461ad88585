"""Runs the workbench in this process."""

import logging
import os
import socket
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress

import uvicorn
from filelock import FileLock, Timeout

from toeboard import settings
from toeboard.workbench import processes
from toeboard_core.errors import ToeboardError
from toeboard_serving.connections import LimitedHTTPProtocol

_HOST = "127.0.0.1"


def run_workbench(port: int, on_listening: Callable[[str], None]) -> None:
    """Calls `on_listening` with the address and its token, then serves until it is interrupted."""
    home = settings.home()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            listener = stack.enter_context(socket.create_server((_HOST, port)))
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
            raise ToeboardError(f"Port {port}: {cause}. Choose another with --port.") from error
        try:
            stack.enter_context(FileLock(home / "locks" / "workbench.lock", timeout=0))
        except Timeout:
            raise ToeboardError(
                f"A workbench is already running for {home}. Use its address, stop it, or set "
                "TOEBOARD_HOME to another folder."
            ) from None
        stack.callback(processes.stop_all)
        loaded = _load_libraries()

        from toeboard.workbench.access import Access
        from toeboard.workbench.app import create_app
        from toeboard.workbench.workspace import Workspace

        port = listener.getsockname()[1]
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        workspace, access = Workspace(home / "workbench"), Access(port)
        stack.callback(workspace.jobs.close)
        config = uvicorn.Config(
            create_app(workspace, access, loaded),
            http=LimitedHTTPProtocol,
            ws="none",
            lifespan="off",
            proxy_headers=False,
            log_config=None,
            log_level=logging.CRITICAL,
            access_log=False,  # An address may hold the token.
            timeout_graceful_shutdown=1,
        )
        on_listening(f"http://{_HOST}:{port}/?token={access.token}")
        uvicorn.Server(config).run([listener])


def _load_libraries() -> Future[None]:
    """In the fork server, while this process loads its own and the user finds their file."""

    def first_call() -> None:
        processes.call(os.getpid)

    threads = ThreadPoolExecutor(1)
    loaded = threads.submit(first_call)
    threads.shutdown(wait=False)
    return loaded
