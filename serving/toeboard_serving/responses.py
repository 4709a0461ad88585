"""Replies: their encoding, their security headers, and the one shape of every error."""

import logging
import traceback
from collections.abc import Mapping

import orjson
from starlette import responses
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, ExceptionHandler, Receive, Scope, Send

from toeboard_serving.messages import Refusal

logger = logging.getLogger(__name__)

_SECURITY_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Response(responses.Response):
    """May not be cached, nor read by a page from another origin."""

    def init_headers(self, headers: Mapping[str, str] | None = None) -> None:
        super().init_headers(headers)
        self.raw_headers += _SECURITY_HEADERS


class JSONResponse(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return orjson.dumps(content)


def route_label(scope: Scope) -> str:
    """The matched route's template, which unlike the path holds nothing that a caller typed."""
    return scope["route"].path if "route" in scope else "other"


class ErrorMiddleware:
    """Starlette's handlers miss what middleware raises, and leave the server to log the rest."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            return await self._app(scope, receive, send)
        except ClientDisconnect:
            return None
        except Refusal as refusal:
            response = _error_response(refusal)
        except Exception as error:
            # The exception's own message may quote an answer.
            name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s while answering %s:\n%s", name, route_label(scope), frames)
            response = _error_response(Refusal(500, "The service failed; see its log."))
        return await response(scope, receive, send)


def _error_response(refusal: Refusal) -> Response:
    return JSONResponse(refusal.error.model_dump(), refusal.status, refusal.headers)


async def _not_found(_: Request, error: Exception) -> Response:
    return _error_response(Refusal(404, "There is no such path. /openapi.json lists them."))


async def _method_not_allowed(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    assert error.headers is not None
    message = f"This path takes {error.headers['Allow']}."
    return _error_response(Refusal(405, message, headers=error.headers))


ROUTING_ERROR_HANDLERS: Mapping[int, ExceptionHandler] = {404: _not_found, 405: _method_not_allowed}
