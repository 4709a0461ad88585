"""BentoML's settings for the timeout, concurrency and workers."""

import json
import sys
import threading
from contextlib import ExitStack, contextmanager

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.serving.hosting import ROW, hosting
from tests.serving.processes import begin_request, client_for, wait_until
from toeboard_core.inference.predictor import Predictor
from toeboard_serving import limits

BODY = {"rows": [ROW]}

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="pauses workers, and reads /proc")


def options(*settings):
    return " ".join(f"services.toeboard.{setting}" for setting in settings)


def samples(url):
    with client_for(url) as client:
        families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


@contextmanager
def paused(worker):
    """So that the other worker takes every new connection."""
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


@pytest.mark.parametrize("body_seconds", [60, 0.2])
def test_work_past_the_timeout_gets_504_and_the_service_goes_on(
    tmp_path, monkeypatch, body_seconds
):
    monkeypatch.setenv("BENTOML_CONFIG_OVERRIDES", '{"services": {"traffic": {"timeout": 0.5}}}')
    monkeypatch.setattr(limits, "BODY_SECONDS", body_seconds)
    released = threading.Event()
    with hosting(tmp_path) as host:
        with monkeypatch.context() as slowed:
            slowed.setattr(Predictor, "predict_values", lambda *_: released.wait(30))
            response = host.client.post("/predict", json={"rows": [ROW] * 100})
            released.set()
        assert response.status_code == 504
        assert response.json() == {"error": "The request took over 0.5 seconds.", "problems": []}
        assert host.client.post("/predict", json=BODY).is_success
        assert samples(host.url)["toeboard_request_duration_seconds_count", "/predict", "504"] == 1


def test_requests_past_max_concurrency_get_429_but_monitoring_does_not(tmp_path, monkeypatch):
    overrides = '{"services": {"toeboard": {"traffic": {"max_concurrency": 1}}}}'
    monkeypatch.setenv("BENTOML_CONFIG_OVERRIDES", overrides)
    with hosting(tmp_path) as host:
        with begin_request(host.port, 100):
            wait_until(lambda: not host.client.get("/models").is_success)
            response = host.client.post("/predict", json=BODY)
            assert (response.status_code, response.headers["retry-after"]) == (429, "1")
            assert all(host.client.get(p).is_success for p in ("/livez", "/readyz", "/metrics"))
        wait_until(lambda: host.client.post("/predict", json=BODY).is_success)


@needs_linux
@pytest.mark.parametrize(
    ("flags", "env"),
    [
        ((), {"BENTOML_CONFIG_OPTIONS": options("workers=2", "traffic.timeout=2")}),
        (("--timeout=2",), {"BENTOML_API_WORKERS": "2", "BENTOML_TIMEOUT": "3600"}),
    ],
    ids=["configuration", "flags"],
)
def test_workers_share_the_limit_and_their_metrics_are_summed(serve_bento, flags, env):
    overrides = {"services": {"toeboard": {"traffic": {"max_concurrency": 2, "timeout": 900}}}}
    with serve_bento(*flags, **env, BENTOML_CONFIG_OVERRIDES=json.dumps(overrides)) as server:
        first, second = wait_until(lambda: len(found := server.process.children()) > 1 and found)
        for rows, other in ((1, first), (2, second)):
            with paused(other), client_for(server.url) as client:
                assert client.post("/predict", json={"rows": [ROW] * rows}).is_success
        memory = first.memory_info().rss + second.memory_info().rss
        for other in (first, second):
            with paused(other):
                seen = samples(server.url)
            assert seen["toeboard_rows_total", "site-survey"] == 3
            assert seen["toeboard_request_duration_seconds_count", "/predict", "200"] == 2
            assert seen["toeboard_model_version", "site-survey"] == 1
            assert seen["process_resident_memory_bytes",] == pytest.approx(memory, rel=0.2)

        with paused(first), ExitStack() as stack:
            stalled = [stack.enter_context(begin_request(server.port, 100)) for _ in range(2)]
            statuses = {connection.recv(12) for connection in stalled}
        assert statuses == {b"HTTP/1.1 429", b"HTTP/1.1 504"}


def test_two_servers_with_one_home_keep_their_metrics_apart(serve_bento):
    def rows_after_predicting(server):
        with client_for(server.url) as client:
            client.post("/predict", json=BODY)
        return samples(server.url)["toeboard_rows_total", "site-survey"]

    with serve_bento() as first:
        assert rows_after_predicting(first) == 1
        with serve_bento() as second:
            assert [rows_after_predicting(server) for server in (second, first)] == [1, 2]
