"""The OpenAPI document, made from the routes, with a request schema for each model being served."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from toeboard_serving.cards import row_schema
from toeboard_serving.champions import Champion
from toeboard_serving.messages import Error

Document = dict[str, Any]
Served = Mapping[str, Champion]
Content = type[BaseModel] | Document
"""JSON in the shape of a pydantic model, or an OpenAPI content object."""

TEXT = {"text/plain": {"schema": {"type": "string"}}}
CSV = {"text/csv": {"schema": {"type": "string"}}}
JSON_OBJECT = {"application/json": {"schema": {"type": "object"}}}

_REFERENCE = "#/components/schemas/{model}"
_MIDDLEWARE_ERRORS = (401, 403, 429, 504)


class APIRoute(Route):
    """A route that the document describes. It takes POST if it has a body, and otherwise GET."""

    def __init__(
        self,
        path: str,
        endpoint: Callable[[Request], Awaitable[Response]],
        *,
        summary: str,
        reply: Content,
        name: str | None = None,
        query: Sequence[Mapping[str, object]] = (),
        body: Callable[[Served], Document] | None = None,
        errors: Sequence[int] = (),
        error_reply: Content = Error,
        public: bool = False,
    ) -> None:
        self.method = "POST" if body else "GET"
        super().__init__(path, endpoint, methods=[self.method], name=name)
        self.summary, self.query, self.body, self.public = summary, query, body, public
        self.replies: dict[int, Content] = {
            200: reply,
            **dict.fromkeys(_MIDDLEWARE_ERRORS, Error),
            **dict.fromkeys(errors, error_reply),
        }


def openapi_document(routes: Iterable[BaseRoute], served: Served, needs_token: bool) -> Document:
    described = [route for route in routes if isinstance(route, APIRoute)]
    shapes = {c for route in described for c in route.replies.values() if isinstance(c, type)}
    _, schemas = models_json_schema([(s, "validation") for s in shapes], ref_template=_REFERENCE)
    paths: dict[str, Document] = {}
    for route in described:
        item = paths.setdefault(route.path_format, {})
        if "model" in route.param_convertors:
            names = {"type": "string", "enum": list(served)}
            item["parameters"] = [
                {"name": "model", "in": "path", "required": True, "schema": names}
            ]
        item[route.method.lower()] = _operation(route, served)
    return {
        "openapi": "3.1.0",
        "info": {"title": "toeboard", "version": "1", "description": "Predictions by champions."},
        "security": [{"token": []}] if needs_token else [],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def rows_body(served: Served) -> Document:
    requests = [_request_schema(champion, alone=len(served) == 1) for champion in served.values()]
    return {"application/json": {"schema": {"anyOf": requests} if requests else {}}}


def _request_schema(champion: Champion, alone: bool) -> Document:
    name = champion.listed.name
    explain = f"Name the answers that mattered most, for up to {champion.most_rows(True):,} rows."
    rows = {
        "type": "array",
        "maxItems": champion.most_rows(),
        "items": row_schema(champion.predictor),
    }
    return {
        "title": name,
        "type": "object",
        "required": ["rows"] if alone else ["model", "rows"],
        "additionalProperties": False,
        "properties": {
            "model": {"enum": [name, None] if alone else [name]},
            "rows": rows,
            "explain": {"type": "boolean", "default": False, "description": explain},
        },
    }


def _operation(route: APIRoute, served: Served) -> Document:
    responses = {
        str(status): {"description": HTTPStatus(status).phrase, "content": _content(content)}
        for status, content in sorted(route.replies.items())
    }
    operation: Document = {"operationId": route.name, "summary": route.summary}
    if route.public:
        operation["security"] = []
    if route.query:
        operation["parameters"] = route.query
    if route.body:
        operation["requestBody"] = {"required": True, "content": route.body(served)}
    return operation | {"responses": responses}


def _content(content: Content) -> Document:
    if isinstance(content, dict):
        return content
    return {"application/json": {"schema": {"$ref": _REFERENCE.format(model=content.__name__)}}}
