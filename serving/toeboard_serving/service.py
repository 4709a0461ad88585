"""The BentoML service."""

# BentoML loads its decorators lazily, so mypy cannot see their types.
# mypy: allow-untyped-decorators, allow-subclassing-any

import asyncio
import gc
from typing import Any

import bentoml
from bentoml._internal.utils.analytics.usage_stats import do_not_track
from starlette.types import ASGIApp

from toeboard_serving.champions import Champions
from toeboard_serving.front import Front
from toeboard_serving.guard import Guard
from toeboard_serving.messages import Predictions, Row
from toeboard_serving.scoring import predict_rows

# `bentoml serve` reads and caches its telemetry switch before it imports us and we turn it off.
do_not_track.cache_clear()


def create_service(champions: Champions, token: str | None) -> bentoml.Service[Any]:
    guard = Guard(token)

    class GuardedService(bentoml.Service[Any]):
        def to_asgi(self, is_main: bool = True) -> ASGIApp:
            # Added middleware would sit inside BentoML's own, and the guard must come first.
            return Front(super().to_asgi(is_main), champions, guard)

    @bentoml.service(
        name="toeboard",
        service_class=GuardedService,
        http={"host": "127.0.0.1"},
        metrics={"enabled": False},
        logging={"access": {"enabled": False}},
    )
    class Toeboard:
        """Predictions by toeboard's champions."""

        @bentoml.on_startup
        async def follow_listing(self) -> None:
            champions.refresh()
            self._following = asyncio.create_task(champions.follow())
            # Spares each later collection a walk through everything the libraries imported.
            gc.freeze()

        @bentoml.on_shutdown
        def stop_following(self) -> None:
            self._following.cancel()
            gc.unfreeze()

        def __is_ready__(self) -> bool:
            return bool(champions.served)

        # BentoML's client learns the call from this method. Over HTTP, `Front` answers it.
        @bentoml.api
        async def predict(
            self, rows: list[Row], model: str | None = None, explain: bool = False
        ) -> Predictions:
            return Predictions(**await predict_rows(champions.choose(model), rows, explain))

    return Toeboard
