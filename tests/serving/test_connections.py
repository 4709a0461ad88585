"""Clients that never finish a request."""

import json
import select
import signal
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPResponse

import pytest

from tests.registry.builders import enter, wide_survey
from tests.serving.hosting import ROW, hosting
from tests.serving.processes import TOEBOARD, begin_request, client_for, connect, running
from toeboard_serving import limits

BODY = json.dumps({"rows": [ROW]}).encode()
HEALTH_CHECK = b"GET /livez HTTP/1.1\r\nHost: localhost\r\n\r\n"
UNFINISHED_HEADERS = b"GET /livez HTTP/1.1\r\nHost: localhost\r\nX-Padding: "
UNFINISHED_BODY = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\r\n{"
DEADLINE = 0.3

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")


@pytest.fixture
def short_deadline(monkeypatch):
    monkeypatch.setattr(limits, "HEADER_SECONDS", DEADLINE)


def status_of(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        response.read()
        return response.status


def is_closed_despite(drip, connection):
    """The number of rounds only stops a hang."""
    with suppress(ConnectionError):
        for _ in range(600):
            if select.select([connection], [], [], 0.05)[0]:
                return connection.recv(1) == b""
            connection.sendall(drip)
        return False
    return True


@pytest.mark.parametrize(
    ("sent", "drip"),
    [(b"", b""), (b"", b"\r\n"), (UNFINISHED_HEADERS, b""), (UNFINISHED_HEADERS, b"a")],
    ids=["silent", "blank-lines", "stalled", "dripped"],
)
def test_unfinished_headers_get_a_deadline(host, short_deadline, sent, drip):
    with connect(host.port, sent) as connection:
        assert is_closed_despite(drip, connection)


@pytest.mark.parametrize(
    ("first", "status", "then"),
    [
        (HEALTH_CHECK, 200, UNFINISHED_HEADERS),
        (HEALTH_CHECK + UNFINISHED_HEADERS, 200, b""),
        (UNFINISHED_BODY.replace(b"/predict", b"/nothing"), 404, b""),
    ],
    ids=["kept-alive", "pipelined", "refused-body"],
)
def test_a_reply_does_not_lift_the_deadline(host, short_deadline, first, status, then):
    with connect(host.port, first) as connection:
        assert status_of(connection) == status
        connection.sendall(then)
        assert is_closed_despite(b"a", connection)


def test_the_deadline_spares_a_slow_body_and_a_pause_between_requests(host, short_deadline):
    with begin_request(host.port, len(BODY), BODY[:1]) as connection:
        for rest in (BODY[1:], HEALTH_CHECK):
            time.sleep(2 * DEADLINE)
            connection.sendall(rest)
            assert status_of(connection) == 200


def test_a_stalled_body_loses_its_connection(host, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    monkeypatch.setattr(limits, "HEADER_SECONDS", 3600)
    with connect(host.port, UNFINISHED_BODY) as connection:
        assert status_of(connection) == 408
        assert is_closed_despite(b" ", connection)


def test_endless_headers_are_cut_off(host):
    with connect(host.port, UNFINISHED_HEADERS + b"a" * limits.MAX_HEADER_BYTES) as connection:
        assert status_of(connection) == 400


def test_room_is_made_by_dropping_the_connection_silent_for_longest(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 2)
    monkeypatch.setattr(limits, "HEADER_SECONDS", 3600)
    with hosting(tmp_path) as host, ExitStack() as stack:

        def check_health(connection):
            connection.sendall(HEALTH_CHECK)
            assert status_of(connection) == 200
            time.sleep(0.01)  # The event loop's clock counts milliseconds.

        older, newer = (stack.enter_context(connect(host.port)) for _ in range(2))
        check_health(newer)
        newer.sendall(UNFINISHED_HEADERS)
        check_health(older)
        check_health(older)
        check_health(stack.enter_context(connect(host.port)))
        assert is_closed_despite(b"", newer)
        check_health(older)


@contextmanager
def stalled_connections(server, worker, sent):
    """More than the worker may have files, all arriving at once."""
    import resource

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    worker.rlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    with ExitStack() as stack:
        worker.send_signal(signal.SIGSTOP)
        try:
            for _ in range(1100):
                stack.enter_context(connect(server.port, sent))
        finally:
            worker.send_signal(signal.SIGCONT)
        yield


def assert_answers_beside_stalled_connections(server, worker):
    for sent in (b"", UNFINISHED_HEADERS, HEALTH_CHECK + UNFINISHED_HEADERS, UNFINISHED_BODY):
        with stalled_connections(server, worker, sent), client_for(server.url) as client:
            assert client.get("/livez").is_success
            # The page is read from a file, so a descriptor must be spare.
            assert client.get("/").is_success
            assert worker.num_fds() > 800
    assert "Traceback" not in server.log


@needs_linux
def test_toeboard_serve_answers_beside_more_connections_than_it_may_have_files(store):
    enter(store, wide_survey())
    with running(*TOEBOARD, "serve", "--port", 0) as server:
        assert_answers_beside_stalled_connections(server, server.process)


@needs_linux
def test_bentoml_serve_answers_beside_more_connections_than_it_may_have_files(serve_bento):
    with serve_bento() as server:
        (worker,) = server.process.children()
        assert_answers_beside_stalled_connections(server, worker)
