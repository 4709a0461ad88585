"""From a request's JSON to its predictions.

Other requests are answered while a large one is under way. Parsing holds the interpreter's lock,
so it goes in slices of under a millisecond; the graph releases the lock, so it runs in threads.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import orjson

from toeboard_core.arrays import Floats, Texts
from toeboard_core.codebook.parsing import BadAnswer
from toeboard_core.inference.predictor import describe_problem
from toeboard_serving import limits
from toeboard_serving.champions import Champion
from toeboard_serving.messages import Prediction, Problem, Refusal, Row

_ROWS_PER_SLICE = 100
_ROWS_WORTH_A_THREAD, _CHARACTERS_WORTH_A_THREAD = 20, 5000
_SHAPE = '{"model": "NAME", "rows": [{"column": "answer", ...}]}'


@dataclass(frozen=True)
class PredictRequest:
    rows: Sequence[Row]
    model: str | None
    explain: bool


def decode_request(body: bytes) -> PredictRequest:
    if len(body) > limits.MAX_CONTAINERS < body.count(b"{") + body.count(b"["):
        raise Refusal(413, f"The body has over {limits.MAX_CONTAINERS:,} objects and arrays.")
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise Refusal(
            400,
            f"The body is not JSON in UTF-8 (line {error.lineno}, character {error.colno}: "
            f"{error.msg}). Send {_SHAPE}.",
        ) from None
    if not isinstance(document, dict) or not isinstance(document.get("rows"), list):
        raise Refusal(422, f'"rows" must be a list. Send {_SHAPE}.')
    if document.keys() - {"rows", "model", "explain"}:
        raise Refusal(422, 'The body may hold only "rows", "model" and "explain".')
    request = PredictRequest(
        document["rows"], document.get("model"), document.get("explain", False)
    )
    if not isinstance(request.model, str | None) or not isinstance(request.explain, bool):
        raise Refusal(422, '"model" must be a name, and "explain" true or false.')
    return request


def _limit_rows(count: int, most: int) -> None:
    if count > most:
        raise Refusal(
            413,
            f"This request may hold at most {most:,} rows. Send them in parts, or use "
            "`toeboard predict`, which has no limit.",
        )


async def _slices(rows: Sequence[Row]) -> AsyncIterator[tuple[int, Sequence[Row]]]:
    for start in range(0, len(rows), _ROWS_PER_SLICE):
        if start:
            await asyncio.sleep(0)
        yield start, rows[start : start + _ROWS_PER_SLICE]


async def _predictions_of(
    champion: Champion, values: Floats, texts: Texts, answers: Floats
) -> list[Prediction]:
    predictor = champion.predictor

    def predict() -> tuple[dict[str, Any], dict[int, str]]:
        return predictor.predict_values(values, texts), predictor.cautions(values, texts, answers)

    characters = sum(map(len, texts.ravel().tolist()))
    is_long = champion.has_encoder or characters >= _CHARACTERS_WORTH_A_THREAD
    is_quick = len(values) < _ROWS_WORTH_A_THREAD and not is_long
    columns, cautions = predict() if is_quick else await asyncio.to_thread(predict)
    rows = zip(*[column.tolist() for column in columns.values()], strict=True)
    predictions = [dict(zip(columns, row, strict=True)) for row in rows]
    for position, problem in cautions.items():
        predictions[position]["problem"] = problem
    return predictions


async def predict_rows(champion: Champion, rows: Sequence[Row], explain: bool) -> dict[str, Any]:
    """The reply, shaped as `Predictions`. One bad answer refuses the whole request."""
    _limit_rows(len(rows), champion.most_rows(explain))
    predictor = champion.predictor
    values = np.empty((len(rows), len(predictor.model.manifest.encoding.features)))
    texts = np.empty((len(rows), len(predictor.model.manifest.text_columns)), dtype=object)
    answers = np.empty((len(rows), len(predictor.parser.columns) - texts.shape[1]))
    async for start, part in _slices(rows):
        _check_nesting(part, start)
        parsed = predictor.parser.parse_rows(part)
        if parsed.bad_answers:
            raise _refuse_answers(parsed.bad_answers, start)
        values[start : start + len(part)] = parsed.values
        texts[start : start + len(part)] = parsed.texts
        answers[start : start + len(part)] = parsed.answers
    predictions = await _predictions_of(champion, values, texts, answers) if rows else []
    reply = {**champion.summary, "predictions": predictions}
    if explain:
        explained = champion.explainer.explain
        reply["explanations"] = await asyncio.to_thread(lambda: list(map(explained, values, texts)))
    return reply


def _check_nesting(rows: Sequence[Any], start: int) -> None:
    if set(map(type, rows)) == {dict} and _is_flat(chain.from_iterable(map(dict.values, rows))):
        return
    for index, row in enumerate(rows, start):
        if not isinstance(row, Mapping):
            raise Refusal(422, f'{_place(index)} must be an object: {{"column": "answer", ...}}.')
        for column, answer in row.items():
            if not _is_flat(answer if isinstance(answer, list) else [answer]):
                cause = f'Column "{column}": the answer is nested; send a value or a flat list'
                raise _refuse([_problem(index, column, cause)])


def _is_flat(answers: Any) -> bool:
    return {dict, list}.isdisjoint(map(type, answers))


def _refuse_answers(bad_answers: Sequence[BadAnswer], start: int) -> Refusal:
    first = sorted(bad_answers, key=lambda bad: bad.position)[: limits.MAX_LISTED_PROBLEMS]
    return _refuse(
        [_problem(start + bad.position, bad.column, describe_problem(bad)) for bad in first]
    )


def _refuse(problems: Sequence[Problem]) -> Refusal:
    return Refusal(422, f"{_place(problems[0].index)}. {problems[0].message}", problems)


def _problem(index: int, column: str, cause: str) -> Problem:
    return Problem(row=index + 1, index=index, column=column, message=f"{cause}.")


def _place(index: int) -> str:
    return f"Row {index + 1} (rows[{index}])"
