"""An analysis that was asked for: the one description behind both its run and its command."""

import datetime
import json
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

import toeboard
from toeboard import settings
from toeboard.workbench.predictions import predict_file
from toeboard.workbench.processes import Tell
from toeboard_core.errors import DataError
from toeboard_validation.dataset import Dataset
from toeboard_validation.gate.report import GateReport, Refused
from toeboard_validation.writing import replacing

PAGE, WORKBOOK, WORD, JSON = "report.html", "tables.xlsx", "publication.docx", "result.json"
MISCODED = "miscoded.csv"
_NO_TARGET = (
    "No target was chosen, so this report only describes the survey. For priorities, choose one "
    "under Columns and run it again."
)


class _Asked(BaseModel):
    """Besides these, each field is a keyword of the workflow and an option of the command."""

    model_config = ConfigDict(extra="forbid")

    files: list[str] = Field(min_length=1)


class _Report(_Asked):
    analysis: Literal["report"]
    by: str | None = None


class _Compare(_Asked):
    analysis: Literal["compare"]
    files: list[str] = Field(min_length=2, max_length=2)


class _Monitor(_Asked):
    analysis: Literal["monitor"]
    hours: str | None = None
    kind: str | None = None
    by: str | None = None
    date: str | None = None
    severity: str | None = None
    serious: list[str] | None = None
    status: str | None = None
    closed_as: list[str] | None = None
    closed_date: str | None = None
    due_date: str | None = None
    owner: str | None = None
    period: Literal["week", "month", "quarter", "year"] | None = None
    as_of: datetime.date | None = None


class _Incidents(_Asked):
    analysis: Literal["incidents"]
    kind: str | None = None
    severity: str | None = None
    serious: list[str] | None = None
    model: Literal[False] = False


class _Rules(_Asked):
    analysis: Literal["rules"]


class _Train(_Asked):
    analysis: Literal["train"]
    trials: int | None = Field(default=None, ge=1, le=1000)
    seed: int | None = Field(default=None, ge=0, lt=2**31)


class _Predict(_Asked):
    analysis: Literal["predict"]
    files: list[str] = Field(min_length=1, max_length=1)
    version: int = Field(ge=1)
    readable: bool = True


Asked = Annotated[
    _Report | _Compare | _Monitor | _Incidents | _Rules | _Train | _Predict,
    Field(discriminator="analysis"),
]


@dataclass(frozen=True)
class Analysis:
    name: str
    """Of the workflow, and of the command."""
    files: Sequence[Path]
    options: dict[str, Any]

    @property
    def command(self) -> str:
        """For this system's shell, from any folder."""
        words = [_program(), self.name, *map(str, self.files)]
        for key, value in self.options.items():
            flag = key.replace("_", "-")
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, bool):
                    words.append(f"--{flag}" if each else f"--no-{flag}")
                elif str(each).startswith("-"):
                    words.append(f"--{flag}={each}")
                else:
                    words += [f"--{flag}", str(each)]
        home = str(settings.home_for_reading())
        if sys.platform == "win32":
            return f'set "TOEBOARD_HOME={home}" && {subprocess.list2cmdline(words)}'
        return f"TOEBOARD_HOME={shlex.quote(home)} {shlex.join(words)}"


def _program() -> str:
    """After `make workbench` it is not on the path."""
    own = shutil.which("toeboard", path=sysconfig.get_path("scripts"))
    return "toeboard" if own in (None, shutil.which("toeboard")) else str(own)


def run(tell: Tell, analysis: Analysis, folder: Path) -> dict[str, Any]:
    """Writes its files to `folder`, and returns what to show above them. `tell` hears progress."""
    if analysis.name == "predict":
        tell({"stage": "Predicting"})
        return predict_file(analysis.files[0], analysis.options, folder)
    tell({"stage": "Checking the data"})
    cautions: list[str] = []

    def on_checked(dataset: Dataset, *_: object) -> None:
        if dataset.report.quarantined or dataset.report.repeated:
            cautions.append(f"{dataset.report.source}: {dataset.report.counts}.")
        if analysis.name == "report" and not dataset.codebook.targets:
            cautions.append(_NO_TARGET)
        tell({"stage": "Analysing and writing the report", "gate": _gate_folder(dataset.report)})

    keywords: dict[str, Any] = analysis.options | {"on_checked": on_checked}
    if analysis.name in ("train", "incidents"):
        keywords["progress"] = lambda stage, share: tell({"stage": stage, "share": share})
    if analysis.name in ("train", "report"):
        keywords["word"] = folder / WORD
    if analysis.name != "train":
        keywords |= {"output": folder / PAGE, "workbook": folder / WORKBOOK}
    workflow: Callable[..., Any] = getattr(toeboard, analysis.name)
    is_pooled = analysis.name != "compare"
    try:
        result = workflow(*([analysis.files] if is_pooled else analysis.files), **keywords)
    except Refused as refusal:
        tell({"gate": _gate_folder(refusal.report)})
        lines = [f"{refusal.report.source} did not pass the checks. Mend this under Columns:"]
        raise DataError("\n".join([*lines, *refusal.report.problem_lines()])) from None
    with replacing(folder / JSON) as partial:
        partial.write_text(json.dumps(result.to_json(), indent=2), encoding="utf-8")
    if analysis.name != "train":
        return {"cautions": cautions}
    for made, name in ((result.report, PAGE), (result.miscoded, MISCODED)):
        if made:
            shutil.copyfile(made, folder / name)
    verdict = {"version": result.version, "champion": result.champion, "reason": result.reason}
    return {"cautions": cautions, "training": verdict}


def _gate_folder(report: GateReport) -> str | None:
    return report.files["page"].parent.name if report.files else None
