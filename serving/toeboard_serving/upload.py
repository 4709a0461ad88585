"""Predictions for an uploaded file. Unlike `POST /predict`, a bad row spoils only itself."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from toeboard_core.errors import DataError
from toeboard_core.reading.limits import Limits, TooLarge
from toeboard_serving import limits
from toeboard_serving.champions import Champion
from toeboard_serving.messages import Refusal

_LIMITS = Limits(
    file_bytes=limits.MAX_UNPACKED_BYTES // 2,
    unpacked_workbook_bytes=limits.MAX_UNPACKED_BYTES,
    workbook_cells=limits.MAX_FILE_CELLS,
    rows=limits.MAX_ROWS,
    cells=limits.MAX_FILE_CELLS,
    remedy="send it in parts, or use `toeboard predict`",
)


def predict_file(
    champion: Champion, name: str, encoding: str | None, body: bytes
) -> dict[str, Any]:
    """The reply, shaped as `FilePredictions`."""
    # A service that is sent only JSON never loads pandas and Arrow.
    import pandas as pd

    from toeboard_core.reading.chunks import read_chunks
    from toeboard_core.reading.file import File
    from toeboard_core.reading.formats import ENDINGS

    if PurePosixPath(name).suffix.lower() not in ENDINGS:
        raise Refusal(422, f"The file's name must end in one of {', '.join(ENDINGS)}.")
    predictor = champion.predictor
    try:
        file = File(name, body, replace(_LIMITS, rows=champion.most_rows()), encoding)
        chunks = list(read_chunks(file, predictor.model.codebook, predictor.parser.columns))
        predicted = pd.concat(predictor.predict(chunk.answers) for chunk in chunks)
    except DataError as error:
        raise Refusal(413 if isinstance(error, TooLarge) else 422, str(error)) from None
    ids = [one for chunk in chunks if chunk.ids is not None for one in chunk.ids]
    return {
        **champion.summary,
        "rows": predicted.index.tolist(),
        "ids": ids or None,
        "notes": list(dict.fromkeys(note for chunk in chunks for note in chunk.notes)),
        "predictions": predicted.astype(object).where(predicted.notna(), None).to_dict("records"),
    }
