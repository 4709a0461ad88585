"""Prometheus metrics. Labels come from fixed sets, never from what a caller typed."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import generate_latest

from toeboard_serving.champions import Champions

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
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
        self._versions = Gauge(
            "toeboard_model_version", "The version being served.", ["model"], registry=registry
        )
        self._refused = Gauge(
            "toeboard_refused_models", "Champions refused as damaged.", registry=registry
        )

    def render(self, champions: Champions) -> bytes:
        self._versions.clear()
        for name, champion in champions.served.items():
            self._versions.labels(name).set(champion.listed.version)
        self._refused.set(len(champions.refused))
        return generate_latest(self._registry)
