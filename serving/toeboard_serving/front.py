"""The HTTP routes. They stand in front of BentoML's own, whose middleware costs several times
what a prediction does and logs the input when it fails."""

import asyncio
import logging
import time
import traceback
from collections.abc import Mapping
from functools import partial
from importlib import resources
from pathlib import PurePosixPath
from typing import Any

import orjson
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from toeboard_serving.bodies import BodyReader
from toeboard_serving.cards import model_card, row_schema
from toeboard_serving.champions import Champion, Champions
from toeboard_serving.guard import HEALTH_PATHS, PAGE_PATHS, Guard
from toeboard_serving.messages import Refusal
from toeboard_serving.metrics import Metrics
from toeboard_serving.openapi import openapi_document
from toeboard_serving.scoring import decode_request, predict_rows
from toeboard_serving.upload import predict_file

logger = logging.getLogger(__name__)

_LEFT_TO_BENTOML = (*HEALTH_PATHS, "/schema.json")
_PRIVATE_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Not `mimetypes`: on Windows it reads the registry, which often calls scripts plain text.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class Front:
    def __init__(self, framework: ASGIApp, champions: Champions, guard: Guard) -> None:
        self._framework = framework
        self._champions = champions
        self._guard = guard
        self._bodies = BodyReader()
        self._metrics = Metrics(champions)
        self._routes = [
            Route("/predict", self._predict, methods=["POST"]),
            Route("/models", self._models),
            Route("/models/{model}", self._card),
            Route("/models/{model}/schema", self._schema),
            Route("/models/{model}/predict-file", self._predict_file, methods=["POST"]),
            Route("/metrics", self._render_metrics),
            # BentoML's tools look for the document under the second name.
            *(Route(path, self._openapi) for path in ("/openapi.json", "/docs.json")),
            *(Route(path, _page_file) for path in PAGE_PATHS),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._framework(scope, receive, send)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        started, label = time.perf_counter(), "other"
        try:
            self._guard.admit(scope)
            if scope["path"] in _LEFT_TO_BENTOML:
                return await self._framework(scope, receive, send)
            route = self._route(scope)
            label = route.path
            response: Response = await route.endpoint(Request(scope, receive))
        except Refusal as refusal:
            response = _refusal_response(refusal)
        except ClientDisconnect:
            return None
        except Exception as error:
            # The exception's own message may quote an answer.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s while answering %s:\n%s", type(error).__name__, label, frames)
            response = _refusal_response(Refusal(500, "The service failed; see its log."))
        response.raw_headers += _PRIVATE_HEADERS
        self._metrics.requests.labels(label, response.status_code).observe(
            time.perf_counter() - started
        )
        return await response(scope, receive, send)

    def _route(self, scope: Scope) -> Route:
        for route in self._routes:
            match, parameters = route.matches(scope)
            if match is Match.FULL:
                scope.update(parameters)
                return route
            if match is Match.PARTIAL:
                allowed = ", ".join(sorted(route.methods or ()))
                raise Refusal(405, f"This path takes {allowed}.", headers={"allow": allowed})
        raise Refusal(404, "There is no such path. /openapi.json lists them.")

    def _named(self, request: Request) -> Champion:
        return self._champions.choose(request.path_params["model"])

    async def _predict(self, request: Request) -> Response:
        # The content type is not looked at: `curl -d` calls everything a form.
        return await self._bodies.answer(request, self._answer_json)

    async def _answer_json(self, body: bytes) -> Response:
        asked = decode_request(body)
        champion = self._champions.choose(asked.model)
        return self._counted(await predict_rows(champion, asked.rows, asked.explain))

    async def _predict_file(self, request: Request) -> Response:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise Refusal(422, "Send the file itself, not a form: curl --data-binary @FILE.")
        name = request.query_params.get("name", "upload.csv")
        predict = partial(predict_file, self._named(request), name)

        async def answer(body: bytes) -> Response:
            return self._counted(await asyncio.to_thread(predict, body))

        return await self._bodies.answer(request, answer)

    def _counted(self, reply: Mapping[str, Any]) -> Response:
        self._metrics.rows.labels(reply["model"]).inc(len(reply["predictions"]))
        return _json(reply)

    async def _models(self, _: Request) -> Response:
        models = [champion.summary for champion in self._champions.served.values()]
        refused = [{"model": m.name, "version": m.version} for m in self._champions.refused]
        return _json({"models": models, "refused": refused})

    async def _card(self, request: Request) -> Response:
        champion = self._named(request)
        return _json(model_card(champion.listed, champion.predictor).model_dump())

    async def _schema(self, request: Request) -> Response:
        return _json(row_schema(self._named(request).predictor))

    async def _openapi(self, _: Request) -> Response:
        return _json(openapi_document(self._champions.served, self._guard.needs_token))

    async def _render_metrics(self, _: Request) -> Response:
        return Response(self._metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _page_file(request: Request) -> Response:
    name = request.scope["path"].lstrip("/") or "index.html"
    content = (resources.files("toeboard_serving") / "page" / name).read_bytes()
    headers = {"content-security-policy": _PAGE_POLICY, "referrer-policy": "same-origin"}
    return Response(content, headers=headers, media_type=_PAGE_TYPES[PurePosixPath(name).suffix])


def _json(
    document: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(orjson.dumps(document), status, headers, "application/json")


def _refusal_response(refusal: Refusal) -> Response:
    return _json(refusal.error.model_dump(), refusal.status, refusal.headers)
