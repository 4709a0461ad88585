"""Prometheus metrics. Labels come from fixed sets, never from what a caller typed."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import generate_latest
from prometheus_client.registry import Collector

from toeboard_serving.champions import Champions

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self, champions: Champions) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "toeboard_request_duration_seconds",
            "Time taken to answer a request.",
            ["route", "status"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self.rows = Counter("toeboard_rows", "Rows answered.", ["model"], registry=registry)
        registry.register(_Served(champions))

    def render(self) -> bytes:
        return generate_latest(self._registry)


class _Served(Collector):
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
