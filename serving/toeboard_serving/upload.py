"""Predictions for an uploaded file. Unlike `POST /predict`, a bad row spoils only itself."""

import asyncio
from typing import Any

from toeboard_core.predictor import problems_by_row
from toeboard_serving.champions import Champion
from toeboard_serving.csv_file import read_csv
from toeboard_serving.messages import Prediction, Refusal
from toeboard_serving.scoring import limit_rows, predictions_of, slices

_SHIFTED = "The row has more cells than the header; look for a stray separator"


async def predict_file(champion: Champion, body: bytes) -> dict[str, Any]:
    """The reply, shaped as `FilePredictions`."""
    predictor = champion.predictor
    rows = await asyncio.to_thread(
        read_csv, body, predictor.model.codebook, predictor.parser.columns
    )
    if not rows:
        raise Refusal(422, "The file has no rows below its header.")
    limit_rows(len(rows))
    predictions: list[Prediction] = []
    async for start, part in slices([row.answers for row in rows]):
        parsed = predictor.parser.parse_rows(part)
        problems = problems_by_row(parsed.bad_answers)
        for position, prediction in enumerate(await predictions_of(predictor, parsed.values)):
            problem = _SHIFTED if rows[start + position].is_shifted else problems.get(position, "")
            kept = dict.fromkeys(prediction) if problem else prediction
            predictions.append(kept | {"problem": problem})
    return {
        **champion.summary,
        "rows": [row.number for row in rows],
        "ids": None if rows[0].identifier is None else [row.identifier for row in rows],
        "predictions": predictions,
    }
