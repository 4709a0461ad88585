"""The Starlette application."""

import asyncio
import gc
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.middleware import Middleware

from toeboard_serving.champions import Champions
from toeboard_serving.guard import AccessControlMiddleware, check_token
from toeboard_serving.metrics import Metrics, MetricsMiddleware
from toeboard_serving.responses import ROUTING_ERROR_HANDLERS, ErrorMiddleware
from toeboard_serving.routes import HEALTH_PATHS, PAGE_PATHS, Endpoints
from toeboard_serving.traffic import ConcurrencyMiddleware, TimeoutMiddleware, TrafficLimits


def create_app(
    champions: Champions,
    token: str | None,
    traffic: TrafficLimits,
    client_schema: Mapping[str, object],
) -> Starlette:
    """`client_schema` is what BentoML's client reads to learn the calls."""
    check_token(token)
    metrics = Metrics(champions)
    endpoints = Endpoints(champions, metrics, client_schema, needs_token=token is not None)
    # Outermost first. A caller who is refused access must not take up a place under the limit.
    middleware = [
        Middleware(MetricsMiddleware, metrics, exempt=HEALTH_PATHS),
        Middleware(ErrorMiddleware),
        Middleware(AccessControlMiddleware, token, HEALTH_PATHS, PAGE_PATHS),
        Middleware(TimeoutMiddleware, traffic.timeout),
    ]
    if traffic.max_concurrency:
        monitoring = (*HEALTH_PATHS, "/metrics")
        middleware += [Middleware(ConcurrencyMiddleware, traffic.max_concurrency, monitoring)]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        champions.refresh()
        following = asyncio.create_task(champions.follow())
        # Spares each later collection a walk through everything the libraries imported.
        gc.freeze()
        try:
            yield
        finally:
            following.cancel()
            gc.unfreeze()

    app = Starlette(
        routes=endpoints.routes(),
        middleware=middleware,
        exception_handlers=ROUTING_ERROR_HANDLERS,
        lifespan=lifespan,
    )
    # A redirect would name the scheme and host as seen from behind any proxy.
    app.router.redirect_slashes = False
    return app
