"""Limits on how long a request may take, and how many may be under way.

BentoML's own middleware for these starts a second task for each request and never cancels its
timer, which together cost more than a prediction. The statuses here are the same as BentoML's.
"""

import asyncio
import math
from collections.abc import Collection
from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toeboard_serving import limits
from toeboard_serving.messages import Refusal


@dataclass(frozen=True)
class TrafficLimits:
    timeout: float | None
    """Seconds from a request's headers to its reply."""
    max_concurrency: int | None
    """Requests under way in this process."""


class TimeoutMiddleware:
    """504 once the timeout has passed, or 408 if the time allowed for the body ends first."""

    def __init__(self, app: ASGIApp, seconds: float | None) -> None:
        self._app = app
        self._seconds = seconds or math.inf

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, body_limit = asyncio.get_running_loop().time(), limits.BODY_SECONDS
        awaits_body = body_limit <= self._seconds
        timeout = asyncio.timeout_at(started + min(body_limit, self._seconds))

        async def receive_body() -> Message:
            nonlocal awaits_body
            message = await receive()
            if awaits_body and not message.get("more_body"):
                awaits_body = False
                if self._seconds > body_limit:
                    limited = math.isfinite(self._seconds)
                    timeout.reschedule(started + self._seconds if limited else None)
            return message

        try:
            async with timeout:
                return await self._app(scope, receive_body, send)
        except TimeoutError:
            if not timeout.expired():
                raise
        # Closing frees the connection from the rest of a body that may never come.
        headers = {"connection": "close"}
        if awaits_body:
            raise Refusal(408, f"The body took over {body_limit} seconds.", headers=headers)
        raise Refusal(504, f"The request took over {self._seconds:g} seconds.", headers=headers)


class ConcurrencyMiddleware:
    def __init__(self, app: ASGIApp, limit: int, exempt: Collection[str]) -> None:
        self._app = app
        self._places = asyncio.Semaphore(limit)
        self._exempt = exempt

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in self._exempt:
            return await self._app(scope, receive, send)
        if self._places.locked():
            message = "Too many requests are under way. Try again shortly."
            raise Refusal(429, message, headers={"retry-after": "1"})
        async with self._places:
            return await self._app(scope, receive, send)
