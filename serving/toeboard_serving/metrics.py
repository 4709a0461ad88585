"""Prometheus metrics. Labels come from fixed sets, never from what a caller typed."""

import os
import time
from collections.abc import Collection, Iterator
from functools import cache, partial
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toeboard_serving.champions import Champions
from toeboard_serving.responses import route_label

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    """Under `bentoml serve` each worker counts in files, and any of them reports the sum."""

    def __init__(self, champions: Champions) -> None:
        requests = Histogram(
            "toeboard_request_duration_seconds",
            "Time taken to answer a request.",
            ["route", "status"],
            registry=None,
            buckets=_BUCKETS,
        )
        rows = Counter("toeboard_rows", "Rows answered.", ["model"], registry=None)
        # `labels` checks and converts its arguments on every call.
        self._requests, self._rows = cache(requests.labels), cache(rows.labels)
        collectors: list[Collector]
        if folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            counts = MultiProcessCollector(None, folder)  # type: ignore[no-untyped-call]
            collectors = [_WorkersCollector(Path(folder)), counts]
        else:
            collectors = [ProcessCollector(registry=None), requests, rows]
        self._registry = CollectorRegistry()
        for collector in (*collectors, _ModelsCollector(champions)):
            self._registry.register(collector)

    def observe_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).observe(seconds)

    def count_rows(self, model: str, rows: int) -> None:
        self._rows(model).inc(rows)

    def render(self) -> bytes:
        return generate_latest(self._registry)


class MetricsMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics, exempt: Collection[str]) -> None:
        self._app = app
        self._metrics = metrics
        self._exempt = exempt

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in self._exempt:
            return await self._app(scope, receive, send)
        started = time.perf_counter()

        async def send_observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                seconds = time.perf_counter() - started
                self._metrics.observe_request(route_label(scope), message["status"], seconds)
            await send(message)

        return await self._app(scope, receive, send_observed)


class _WorkersCollector(Collector):
    """The `process_*` metrics of all living workers, which multiprocess mode leaves out."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        (folder / f"{os.getpid()}.pid").touch()

    def collect(self) -> Iterator[Metric]:
        by_name: dict[str, list[Metric]] = {}
        for worker in self._folder.glob("*.pid"):
            pid = partial(str, worker.stem)
            for metric in ProcessCollector(pid=pid, registry=None).collect():
                by_name.setdefault(metric.name, []).append(metric)
        for name, metrics in by_name.items():
            values = [metric.samples[0].value for metric in metrics]
            value = min(values) if name == "process_start_time_seconds" else sum(values)
            total = metrics[0]
            total.samples = [total.samples[0]._replace(value=value)]
            yield total


class _ModelsCollector(Collector):
    def __init__(self, champions: Champions) -> None:
        self._champions = champions

    def collect(self) -> Iterator[GaugeMetricFamily]:
        versions = GaugeMetricFamily(
            "toeboard_model_version", "The version being served.", labels=["model"]
        )
        for name, champion in self._champions.served.items():
            versions.add_metric([name], champion.listed.version)
        yield versions
        refused = len(self._champions.refused)
        yield GaugeMetricFamily("toeboard_refused_models", "Champions refused as damaged.", refused)
