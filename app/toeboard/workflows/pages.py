"""Where an analysis's page goes."""

from collections.abc import Sequence
from pathlib import Path

from toeboard import settings
from toeboard.workflows import intake
from toeboard_analysis.page import Outputs
from toeboard_validation.writing import file_name


def checked_outputs(name: str, inputs: Sequence[object], *paths: intake.PathLike | None) -> Outputs:
    """`paths` are the page, workbook, figures and perhaps the Word file. None may be an input."""
    page, *others = (None if path is None else Path(path) for path in paths)
    outputs = Outputs(page or settings.home() / "reports" / file_name(f"{name}.html"), *others)
    outputs.check(each_input(inputs))
    return outputs


def each_input(inputs: Sequence[object]) -> list[object]:
    """An input may be a list of files."""
    return [one for each in inputs for one in (each if isinstance(each, list | tuple) else [each])]
