"""The gate, as every command that takes data calls it, and the twins of `init` and `validate`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack

import pandas as pd

from toeboard import settings
from toeboard.terminal import say
from toeboard_core.codebook import Codebook, load_codebook
from toeboard_core.errors import CodebookError, ToeboardError
from toeboard_core.problem import Problem
from toeboard_core.reading.sources import FRAME_NAME
from toeboard_validation.intake import MAX_BAD_SHARE, Checked, check
from toeboard_validation.page import save_report
from toeboard_validation.quality import Quality, assess
from toeboard_validation.report import GateReport, Refused
from toeboard_validation.writing import protect_inputs, replacing

PathLike = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame
Given = TypeVar("Given")


class _Choices(TypedDict, total=False):
    sheet: str | None
    name: str | None
    for_training: bool
    is_log: bool
    drop_absent: bool
    max_bad_share: float


@dataclass(frozen=True)
class Validation:
    report: GateReport
    quality: Quality | None
    """None when the data was refused."""

    @property
    def passed(self) -> bool:
        return not self.report.refused

    def to_json(self) -> dict[str, Any]:
        return self.report.to_json() | {"quality": self.quality and self.quality.to_json()}


def checked(
    data: Data,
    codebook: PathLike | Codebook | None = None,
    *,
    targets: str | Sequence[str] = (),
    **choices: Unpack[_Choices],
) -> Checked:
    """Runs the gate and saves its page, whether or not the data passes."""
    try:
        result = check(_source(data), _codebook(codebook), targets=listed(targets), **choices)
    except Refused as refusal:
        raise Refused(_saved(refusal.report)) from None
    return replace(result, report=_saved(result.report))


def or_demo(
    data: Given | None,
    codebook: PathLike | Codebook | None,
    demo: Callable[[], tuple[pd.DataFrame, Codebook]],
) -> tuple[Given | pd.DataFrame, PathLike | Codebook | None]:
    if data is not None:
        return data, codebook
    frame, demo_codebook = demo()
    frame.attrs[FRAME_NAME] = "the simulated demo"
    return frame, codebook or demo_codebook


def say_gate(result: Checked, warnings: Sequence[str] = ()) -> None:
    report = result.report
    for line in (f"{report.source}: {report.counts}.", *report.problem_lines(), *report.notes):
        say(line)
    if report.problems or report.draft:
        say("\n".join(report.file_lines()))
    for warning in warnings:
        say(warning)


def validate(
    data: Data,
    codebook: PathLike | Codebook | None = None,
    *,
    target: str | Sequence[str] = (),
    sheet: str | None = None,
    max_bad_share: float = MAX_BAD_SHARE,
) -> Validation:
    """Runs the gate and assesses the survey. A refusal is returned, not raised."""
    try:
        result = check(
            _source(data),
            _codebook(codebook),
            targets=listed(target),
            sheet=sheet,
            needs_target=False,
            max_bad_share=max_bad_share,
        )
    except Refused as refusal:
        return Validation(_saved(refusal.report), None)
    except ToeboardError as error:
        problem = Problem(*str(error).partition("; ")[::2])
        return Validation(GateReport("the data", problems=[problem], refused=True), None)
    quality = assess(result.table)
    return Validation(_saved(result.report, quality), quality)


def init(
    data: Data,
    output: PathLike,
    *,
    target: str | Sequence[str] = (),
    sheet: str | None = None,
    name: str | None = None,
) -> GateReport:
    """Writes a drafted codebook, and returns what the gate makes of the data under it."""
    source, path = _source(data), Path(output)
    protect_inputs(path, source if isinstance(source, list) else ())
    try:
        report = check(
            source, targets=listed(target), sheet=sheet, name=name, needs_target=False
        ).report
    except Refused as refusal:
        report = refusal.report
    if report.draft is None:
        raise Refused(report)
    if path.exists() and path.read_bytes().replace(b"\r\n", b"\n") not in (
        b"",
        report.draft.encode(),
    ):
        raise CodebookError(
            f"{path} already exists and may hold your edits, so it is left as it is. "
            "Delete it, or choose another name with -o."
        )
    with replacing(path) as partial:
        partial.write_text(report.draft, encoding="utf-8")
    return report


def _source(data: Data) -> list[Path] | pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    return [Path(data)] if isinstance(data, str | os.PathLike) else [Path(path) for path in data]


def _codebook(codebook: PathLike | Codebook | None) -> Codebook | None:
    return load_codebook(Path(codebook)) if isinstance(codebook, str | os.PathLike) else codebook


def listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _saved(report: GateReport, quality: Quality | None = None) -> GateReport:
    return save_report(report, settings.home() / "reports" / "gate", quality)
