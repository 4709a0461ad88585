"""The twins of `toeboard init` and `toeboard validate`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from html import escape
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from toeboard.workflows import intake
from toeboard_core.codebook import Codebook
from toeboard_core.errors import CodebookError, ToeboardError
from toeboard_core.problem import Problem
from toeboard_validation.gate.report import GateReport, Refused
from toeboard_validation.kind import is_log
from toeboard_validation.quality import Quality, assess
from toeboard_validation.writing import protect_inputs, replacing


@dataclass(frozen=True)
class Validation:
    report: GateReport
    quality: Quality | None
    """None when the data was refused."""

    @property
    def passed(self) -> bool:
        return not self.report.refused

    @property
    def problems(self) -> pd.DataFrame:
        columns = [field.name for field in fields(Problem)]
        return pd.DataFrame(map(vars, self.report.problems), columns=columns)

    def __repr__(self) -> str:
        verdict = "passed" if self.passed else "refused"
        first = f"<Validation: {self.report.source} {verdict}; {self.report.counts}"
        return "\n".join([first, *self.report.problem_lines()]) + ">"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def to_json(self) -> dict[str, Any]:
        return self.report.to_json() | {"quality": self.quality and self.quality.to_json()}


def validate(
    data: intake.Data,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    target: str | Sequence[str] = (),
    **reading: Unpack[intake.Options],
) -> Validation:
    """Runs the gate and assesses the survey. A refusal is returned, not raised."""
    try:
        accepted = intake.gate(data, codebook, target=target, **reading)
        result = accepted.for_training()
    except Refused as refusal:
        return Validation(intake.saved(refusal.report), None)
    except ToeboardError as error:
        unread = GateReport("the data", problems=[Problem(str(error), "")], refused=True)
        return Validation(unread, None)
    quality = assess(result)
    return Validation(intake.saved(result.report, quality), quality)


def init(
    data: intake.Data,
    output: intake.PathLike,
    *,
    target: str | Sequence[str] = (),
    name: str | None = None,
    **reading: Unpack[intake.Options],
) -> GateReport:
    """Writes a drafted codebook, and returns what the gate makes of the data under it."""
    path = Path(output)
    protect_inputs(path, data if isinstance(data, list | tuple) else [data])
    try:
        accepted = intake.gate(data, target=target, name=name, **reading)
        if is_log(accepted.for_analysis()):
            accepted = intake.gate(data, target=target, name=name, kind="log", **reading)
        report = accepted.for_training().report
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
