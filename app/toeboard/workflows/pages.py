"""Where an analysis's page goes."""

from collections.abc import Sequence
from pathlib import Path

from toeboard import settings
from toeboard.workflows import intake
from toeboard_analysis.page import Outputs
from toeboard_validation.writing import file_name


def checked_outputs(name: str, inputs: Sequence[object], *paths: intake.PathLike | None) -> Outputs:
    """`paths` are the page, the workbook and the figures. None of them may be an input."""
    page, workbook, figures = (None if path is None else Path(path) for path in paths)
    outputs = Outputs(
        page or settings.home() / "reports" / file_name(f"{name}.html"), workbook, figures
    )
    for given in inputs:
        outputs.check(given if isinstance(given, list | tuple) else [given])
    return outputs
