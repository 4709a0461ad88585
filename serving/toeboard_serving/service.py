"""The BentoML service, which serves our application with BentoML's settings."""

# BentoML loads its decorators lazily, so mypy cannot see their types.
# mypy: allow-untyped-decorators, allow-subclassing-any

from typing import Any

import bentoml
from bentoml._internal.utils.analytics.usage_stats import do_not_track
from starlette.applications import Starlette

from toeboard_serving.champions import Champions
from toeboard_serving.guard import check_token
from toeboard_serving.messages import Predictions, Row
from toeboard_serving.scoring import predict_rows

# `bentoml serve` reads and caches its telemetry switch before it imports us and we turn it off.
do_not_track.cache_clear()


def create_service(
    champions: Champions, token: str | None, timeout: float | None = None
) -> bentoml.Service[Any]:
    """`timeout` replaces BentoML's default. The user's BentoML configuration overrides both."""
    # Here too, so that `bentoml serve` stops instead of restarting a failing worker for ever.
    check_token(token)

    class StarletteService(bentoml.Service[Any]):
        def to_asgi(self, is_main: bool = True) -> Starlette:
            """Not mounted in BentoML's application, whose middleware costs several times what a
            prediction does, comes before our access control, and logs the input on a failure."""
            # Building a Bento imports this module, but serves nothing.
            from _bentoml_impl.server.app import ServiceAppFactory  # type: ignore[import-untyped]

            from toeboard_serving.app import create_app
            from toeboard_serving.traffic import TrafficLimits

            self.inject_config()
            # It works out this worker's share of `max_concurrency`.
            settings = ServiceAppFactory(self)
            traffic = TrafficLimits(settings.timeout, settings.max_concurrency)
            return create_app(champions, token, traffic, self.schema())

    @bentoml.service(
        name="toeboard",
        service_class=StarletteService,
        http={"host": "127.0.0.1"},
        traffic={} if timeout is None else {"timeout": timeout},
        metrics={"enabled": False},
        logging={"access": {"enabled": False}},
    )
    class Toeboard:
        """Predictions by toeboard's champions."""

        # BentoML's client learns the call from this method. Over HTTP, `routes.py` answers it.
        @bentoml.api
        async def predict(
            self, rows: list[Row], model: str | None = None, explain: bool = False
        ) -> Predictions:
            return Predictions(**await predict_rows(champions.choose(model), rows, explain))

    return Toeboard
