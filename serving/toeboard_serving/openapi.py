"""The OpenAPI document, with a request schema for each model being served."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from toeboard_serving import limits
from toeboard_serving.cards import row_schema
from toeboard_serving.champions import Champion
from toeboard_serving.guard import HEALTH_PATHS
from toeboard_serving.messages import Card, Error, FilePredictions, ModelList, Predictions

Document = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_BODY_REFUSALS = (400, 404, 408, 413, 422, 429, 503)
_FILE_NAME = {
    "name": "name",
    "in": "query",
    "description": "The file's name. Its ending says whether the body is text or a workbook.",
    "schema": {"type": "string", "default": "upload.csv"},
}


def openapi_document(served: Mapping[str, Champion], needs_token: bool) -> Document:
    shapes: list[type[BaseModel]] = [Card, Error, FilePredictions, ModelList, Predictions]
    _, schemas = models_json_schema([(s, "validation") for s in shapes], ref_template=_REFERENCE)
    return {
        "openapi": "3.1.0",
        "info": {"title": "toeboard", "version": "1", "description": "Predictions by champions."},
        "security": [{"token": []}] if needs_token else [],
        "paths": _paths(served),
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _paths(served: Mapping[str, Champion]) -> Document:
    name = {"type": "string", "enum": list(served)}
    named = {"parameters": [{"name": "model", "in": "path", "required": True, "schema": name}]}
    requests = [_request_schema(champion, alone=len(served) == 1) for champion in served.values()]
    json_body = _body("application/json", {"anyOf": requests} if requests else {})
    text = {"text/plain": {"schema": {"type": "string"}}}
    row = {"application/json": {"schema": {"type": "object"}}}
    return {
        "/predict": {
            "post": _operation("predict", "Predict rows", _json(Predictions), *_BODY_REFUSALS)
            | json_body
        },
        "/models": {"get": _operation("models", "List the models", _json(ModelList))},
        "/models/{model}": named
        | {"get": _operation("card", "A model's card", _json(Card), 404, 503)},
        "/models/{model}/schema": named
        | {"get": _operation("schema", "JSON Schema of a model's rows", row, 404, 503)},
        "/models/{model}/predict-file": named
        | {
            "post": _operation(
                "predict_file", "Predict a file", _json(FilePredictions), *_BODY_REFUSALS
            )
            | _body("text/csv", {"type": "string"})
            | {"parameters": [_FILE_NAME]}
        },
        "/metrics": {"get": _operation("metrics", "Prometheus metrics", text)},
        **{
            path: {"get": _operation(path[1:], "Health check", text) | {"security": []}}
            for path in HEALTH_PATHS
        },
    }


def _request_schema(champion: Champion, alone: bool) -> Document:
    name = champion.listed.name
    explain = f"Name the answers that mattered most, for up to {limits.MAX_EXPLAINED_ROWS:,} rows."
    rows = {"type": "array", "maxItems": limits.MAX_ROWS, "items": row_schema(champion.predictor)}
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


def _operation(name: str, summary: str, content: Document, *refusals: int) -> Document:
    responses = {"200": {"description": "OK", "content": content}} | {
        str(status): {"description": HTTPStatus(status).phrase, "content": _json(Error)}
        for status in sorted((401, 403, *refusals))
    }
    return {"operationId": name, "summary": summary, "responses": responses}


def _body(media_type: str, schema: Document) -> Document:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def _json(shape: type[BaseModel]) -> Document:
    return {"application/json": {"schema": {"$ref": _REFERENCE.format(model=shape.__name__)}}}
