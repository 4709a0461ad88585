"""Real commands, run as a user runs them."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

TOEBOARD = (sys.executable, "-m", "toeboard")


def wait_until(condition, seconds=90):
    """Returns the condition's first true value. The deadline only stops a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def client_for(url, **options):
    return httpx.Client(base_url=url, trust_env=False, timeout=60, **options)


def connect(port, sent=b""):
    connection = socket.create_connection(("127.0.0.1", port), timeout=30)
    connection.sendall(sent)
    return connection


def begin_request(port, length, sent=b""):
    """A prediction whose body has yet to arrive in full."""
    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    return connect(port, head.encode() + sent)


@dataclass
class Running:
    process: psutil.Popen
    log_file: Path
    url: str = ""

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def wait_for_log(self, pattern):
        def found():
            assert self.process.poll() is None, self.log
            return re.search(pattern, self.log)

        return wait_until(found)


@contextmanager
def running(*command, ready=r"http://127\.0\.0\.1:\d+", env=None, **options):
    """Starts a server and waits for `ready` in its output. The match becomes its `url`."""
    # On Windows the log cannot be deleted until the last grandchild has let go of it.
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with folder as scratch, Path(scratch, "log").open("wb") as log:
        process = psutil.Popen(
            list(map(str, command)),
            stdout=log,
            stderr=subprocess.STDOUT,
            env=os.environ | (env or {}),
            **options,
        )
        server = Running(process, Path(log.name))
        try:
            server.url = server.wait_for_log(ready)[0]
            yield server
        finally:
            _stop(process)


@contextmanager
def bentoml_serving(tag, *flags, program=(sys.executable, "-m", "bentoml"), **options):
    port = free_port()
    command = (*program, "serve", tag, "--port", port, *flags)
    with running(*command, ready="listening on", **options) as server:
        server.url = f"http://127.0.0.1:{port}"
        # The supervisor is listening, so this waits for a worker.
        with client_for(server.url) as client:
            assert client.get("/readyz").is_success
        yield server


def _stop(process):
    if process.poll() is not None:
        return
    family = [process, *process.children(recursive=True)]
    process.terminate()
    with suppress(psutil.TimeoutExpired):
        process.wait(20)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
