"""Predictions for an uploaded file. Unlike `POST /predict`, a bad row spoils only itself."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from toeboard_core.errors import DataError
from toeboard_core.inference.readable import readable_table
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
    champion: Champion,
    name: str,
    encoding: str | None,
    body: bytes,
    *,
    served: Iterable[Champion] = (),
    readable: bool = False,
) -> dict[str, Any]:
    """The reply, shaped as `FilePredictions`. A file that lacks columns is tried on `served`."""
    # A service that is sent only JSON never loads pandas and Arrow.
    import pandas as pd

    from toeboard_core.reading.chunks import MissingColumns, read_chunks
    from toeboard_core.reading.file import File
    from toeboard_core.reading.formats import ENDINGS
    from toeboard_serving.wrong_file import refuse_wrong_file

    if PurePosixPath(name).suffix.lower() not in ENDINGS:
        raise Refusal(
            422,
            "That kind of file cannot be read. In the survey tool or spreadsheet, export the "
            "answers as CSV or Excel, with a row per person. "
            f"The file's name must end in one of {', '.join(ENDINGS)}.",
        )
    predictor = champion.predictor
    try:
        file = File(name, body, replace(_LIMITS, rows=champion.most_rows()), encoding)
        chunks = list(read_chunks(file, predictor.model.codebook, predictor.parser.columns))
        predicted = pd.concat(predictor.predict(chunk.answers, chunk.headers) for chunk in chunks)
    except MissingColumns as error:
        raise refuse_wrong_file(error.sheet, champion, served) from None
    except DataError as error:
        raise Refusal(413 if isinstance(error, TooLarge) else 422, str(error)) from None
    ids = None if chunks[0].ids is None else pd.concat(chunk.ids for chunk in chunks)
    reply = {
        **champion.summary,
        "rows": predicted.index.tolist(),
        "ids": None if ids is None else ids.tolist(),
        "notes": list(dict.fromkeys(note for chunk in chunks for note in chunk.notes)),
        "predictions": predicted.astype(object).where(predicted.notna(), None).to_dict("records"),
    }
    if readable:
        reference = f"{champion.listed.name}/{champion.listed.version}"
        table = readable_table(predictor, predicted, reference, ids).astype(str)
        reply["readable"] = {"headings": list(table), "rows": table.to_numpy().tolist()}
    return reply
