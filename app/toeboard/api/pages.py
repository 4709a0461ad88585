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

if TYPE_CHECKING:
    from toeboard_registry.runs import Run


def checked_outputs(name: str, inputs: Sequence[object], *paths: intake.PathLike | None) -> Outputs:
    """`paths` are the page, the workbook and the figures. None of them may be an input."""
    outputs = outputs_for(name, *paths)
    outputs.check([one for given in inputs for one in _each(given)])
    return outputs


def _each(given: object) -> Sequence[object]:
    return given if isinstance(given, list | tuple) else [given]


def outputs_for(name: str, *paths: intake.PathLike | None) -> Outputs:
    page, workbook, figures = (None if path is None else Path(path) for path in paths)
    return Outputs(page or settings.home() / "reports" / f"{name}.html", workbook, figures)


@contextmanager
def logged_run(
    experiment: str, name: str, params: Mapping[str, object], checked: Checked | None
) -> Iterator["Run"]:
    tags = {"data": "simulated" if checked and checked.table.codebook.simulated else "real"}
    with open_store().run(experiment, name, params=params, tags=tags) as run:
        if checked:
            run.log_texts({"codebook.toml": checked.table.codebook.to_toml(), **checked.artifacts})
        yield run
