"""The routes, each declared once with what the OpenAPI document says of it."""

import asyncio
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.routing import Route

from toeboard_core.theme import THEME
from toeboard_serving import openapi
from toeboard_serving.bodies import BodyReader
from toeboard_serving.cards import model_card, row_schema
from toeboard_serving.champions import Champion, Champions
from toeboard_serving.messages import Card, FilePredictions, ModelList, Predictions, Refusal
from toeboard_serving.metrics import Metrics
from toeboard_serving.openapi import APIRoute
from toeboard_serving.responses import JSONResponse, Response
from toeboard_serving.scoring import decode_request, predict_rows
from toeboard_serving.upload import predict_file

# Not `mimetypes`: on Windows it reads the registry, which often calls scripts plain text.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE_FILES = {
    f"/{file.name.removesuffix('index.html')}": file
    for file in [THEME, *sorted(Path(__file__).with_name("page").iterdir())]
    if file.suffix in _PAGE_TYPES
}
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_MODEL_ERRORS = (404, 503)
_BODY_ERRORS = (400, 408, 413, 422, *_MODEL_ERRORS)
_DEFAULT_FILE_NAME = "upload.csv"
_FILE_NAME = {
    "name": "name",
    "in": "query",
    "description": "The file's name. Its ending must be that of a format which toeboard reads.",
    "schema": {"type": "string", "default": _DEFAULT_FILE_NAME},
}
_ENCODING = {
    "name": "encoding",
    "in": "query",
    "description": "Of a text file, such as gbk. Left out, it is detected.",
    "schema": {"type": "string"},
}
_READABLE = {
    "name": "readable",
    "in": "query",
    "description": "Adds the table that the page shows.",
    "schema": {"type": "boolean", "default": False},
}

HEALTH_PATHS = ("/livez", "/healthz", "/readyz")
PAGE_PATHS = tuple(_PAGE_FILES)


class Endpoints:
    def __init__(
        self,
        champions: Champions,
        metrics: Metrics,
        client_schema: Mapping[str, object],
        needs_token: bool,
    ) -> None:
        self._champions = champions
        self._metrics = metrics
        self._client_schema = client_schema
        self._needs_token = needs_token
        self._bodies = BodyReader()

    def routes(self) -> list[Route]:
        """Starlette tries them in order, so the busiest comes first."""
        health = partial(APIRoute, summary="Health check", reply=openapi.TEXT, public=True)
        return [
            APIRoute(
                "/predict",
                self.predict,
                summary="Predict rows",
                body=openapi.rows_body,
                reply=Predictions,
                errors=_BODY_ERRORS,
            ),
            APIRoute("/models", self.models, summary="List the models", reply=ModelList),
            APIRoute(
                "/models/{model}",
                self.card,
                summary="A model's card",
                reply=Card,
                errors=_MODEL_ERRORS,
            ),
            APIRoute(
                "/models/{model}/schema",
                self.schema,
                summary="JSON Schema of a model's rows",
                reply=openapi.JSON_OBJECT,
                errors=_MODEL_ERRORS,
            ),
            APIRoute(
                "/models/{model}/predict-file",
                self.predict_file,
                summary="Predict a file",
                query=[_FILE_NAME, _ENCODING, _READABLE],
                body=lambda _: openapi.CSV,
                reply=FilePredictions,
                errors=_BODY_ERRORS,
            ),
            APIRoute("/metrics", self.metrics, summary="Prometheus metrics", reply=openapi.TEXT),
            health("/livez", _alive, name="livez"),
            health("/healthz", _alive, name="healthz"),
            health("/readyz", self.readyz, errors=[503], error_reply=openapi.TEXT),
            Route("/openapi.json", self.openapi_document),
            # BentoML's tools and client look for these two.
            Route("/docs.json", self.openapi_document),
            Route("/schema.json", self.client_schema),
            *(Route(path, partial(_page_file, file)) for path, file in _PAGE_FILES.items()),
        ]

    async def predict(self, request: Request) -> Response:
        # The content type is not looked at: `curl -d` calls everything a form.
        return await self._bodies.answer(request, self._predict_json)

    async def _predict_json(self, body: bytes) -> Response:
        asked = decode_request(body)
        champion = self._champions.choose(asked.model)
        return self._counted(await predict_rows(champion, asked.rows, asked.explain))

    async def predict_file(self, request: Request) -> Response:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise Refusal(422, "Send the file itself, not a form: curl --data-binary @FILE.")
        query = request.query_params
        predict = partial(
            predict_file,
            self._named(request),
            query.get("name", _DEFAULT_FILE_NAME),
            query.get("encoding"),
            served=self._champions.served.values(),
            readable=query.get("readable") == "true",
        )

        async def answer(body: bytes) -> Response:
            return self._counted(await asyncio.to_thread(predict, body))

        return await self._bodies.answer(request, answer)

    async def models(self, _: Request) -> Response:
        models = [champion.summary for champion in self._champions.served.values()]
        refused = [{"model": m.name, "version": m.version} for m in self._champions.refused]
        return JSONResponse({"models": models, "refused": refused})

    async def card(self, request: Request) -> Response:
        champion = self._named(request)
        return JSONResponse(model_card(champion.listed, champion.predictor).model_dump())

    async def schema(self, request: Request) -> Response:
        return JSONResponse(row_schema(self._named(request).predictor))

    async def metrics(self, _: Request) -> Response:
        return Response(self._metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def readyz(self, request: Request) -> Response:
        if self._champions.served:
            return await _alive(request)
        return Response("No model is being served.\n", 503, media_type="text/plain")

    async def openapi_document(self, request: Request) -> Response:
        routes, served = request.app.routes, self._champions.served
        return JSONResponse(openapi.openapi_document(routes, served, self._needs_token))

    async def client_schema(self, _: Request) -> Response:
        return JSONResponse(self._client_schema)

    def _named(self, request: Request) -> Champion:
        return self._champions.choose(request.path_params["model"])

    def _counted(self, reply: Mapping[str, Any]) -> Response:
        self._metrics.count_rows(reply["model"], len(reply["predictions"]))
        return JSONResponse(reply)


async def _alive(_: Request) -> Response:
    return Response("\n", media_type="text/plain")


async def _page_file(file: Path, _: Request) -> Response:
    headers = {"content-security-policy": _PAGE_POLICY, "referrer-policy": "same-origin"}
    return Response(file.read_bytes(), headers=headers, media_type=_PAGE_TYPES[file.suffix])
