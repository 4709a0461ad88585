"""Where an analysis's page goes, and the MLflow run that records it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard import settings
from toeboard.api import intake
from toeboard.api.models import open_store
from toeboard_analysis.page import Outputs
from toeboard_validation.intake import Checked
from toeboard_validation.writing import file_name

if TYPE_CHECKING:
    from toeboard_registry.runs import Run


def checked_outputs(name: str, inputs: Sequence[object], *paths: intake.PathLike | None) -> Outputs:
    """`paths` are the page, the workbook and the figures. None of them may be an input."""
    page, workbook, figures = (None if path is None else Path(path) for path in paths)
    outputs = Outputs(
        page or settings.home() / "reports" / file_name(f"{name}.html"), workbook, figures
    )
    for given in inputs:
        outputs.check(given if isinstance(given, list | tuple) else [given])
    return outputs


@contextmanager
def logged_run(
    experiment: str, name: str, params: Mapping[str, object], checked: Checked | None
) -> Iterator["Run"]:
    tags = {"data": "simulated" if checked and checked.table.codebook.simulated else "real"}
    with open_store().run(experiment, name, params=params, tags=tags) as run:
        if checked:
            run.log_texts({"codebook.toml": checked.table.codebook.to_toml(), **checked.artifacts})
        yield run
