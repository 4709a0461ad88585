"""The monthly review, from a log to a board page and a run."""

import datetime
import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack, get_args

import numpy as np

from toeboard import settings
from toeboard.demos import monitor as demos
from toeboard.notebook import PageResult
from toeboard.workflows import intake
from toeboard.workflows.exports import each_record_once
from toeboard.workflows.pages import checked_outputs
from toeboard.workflows.tracking import logged_run
from toeboard_analysis.logs.monitor.choices import PER_HOURS, Choices
from toeboard_analysis.logs.monitor.hours_file import read_hours
from toeboard_analysis.logs.monitor.log import log_of
from toeboard_analysis.logs.monitor.report import build
from toeboard_analysis.logs.monitor.review import Review, review_of
from toeboard_analysis.logs.monitor.summary import as_json, as_metrics
from toeboard_analysis.logs.periods import Unit
from toeboard_analysis.logs.spellings import Respelling, suggest_respellings, with_aliases
from toeboard_core.codebook import Codebook
from toeboard_core.errors import ToeboardError
from toeboard_core.reading.sheet import Sheet
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting.growth import left_to_grow
from toeboard_validation.writing import file_name, replacing


@dataclass(frozen=True, repr=False)
class Monitoring(PageResult):
    review: Review
    summary: dict[str, Any]
    respellings: Sequence[Respelling]
    merging_codebook: Path | None
    """A codebook with aliases for the spellings that may be one, if there are any."""
    report: Path
    run_id: str

    @property
    def findings(self) -> list[str]:
        return list(self.summary["findings"])

    def to_json(self) -> dict[str, object]:
        codebook = self.merging_codebook and str(self.merging_codebook)
        return self.summary | {
            "merging_codebook": codebook,
            "report": str(self.report),
            "run_id": self.run_id,
        }


def monitor(
    data: intake.Data | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    kind: str | None = None,
    by: str | None = None,
    hours: intake.Data | None = None,
    per: int = PER_HOURS,
    as_of: str | datetime.date | None = None,
    period: Unit | None = None,
    severity: str | None = None,
    serious: str | Sequence[str] = (),
    date: str | None = None,
    status: str | None = None,
    closed_as: str | Sequence[str] = (),
    closed_date: str | None = None,
    due_date: str | None = None,
    owner: str | None = None,
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    on_checked: Callable[[Dataset], None] | None = None,
    **reading: Unpack[intake.Options],
) -> Monitoring:
    """Reviews a log, or several exports of one. With no data, the simulated demo."""
    if per <= 0 or period not in (None, *get_args(Unit)):
        raise ToeboardError("per must be above 0, and period one of week, month, quarter or year.")
    choices = Choices(
        kind=kind,
        by=by,
        severity=severity,
        serious=intake.listed(serious),
        date=date,
        status=status,
        closed_as=intake.listed(closed_as),
        closed_date=closed_date,
        due_date=due_date,
        owner=owner,
        ignore=intake.selection(reading).ignore,
        as_of=None if as_of is None else _day(as_of),
        period=period,
        per=per,
    )
    if data is None and hours is None:
        hours = demos.hours()
    data, codebook = intake.or_demo(data, codebook, demos.demo)
    hours_file = None if hours is None else read_hours(_one(intake.read(hours, None, {})))
    with intake.page_on_refusal():
        accepted = intake.gate(data, codebook, kind="log", keeps_records=True, **reading)
    dataset = intake.with_page(each_record_once(accepted, choices).for_analysis())
    if on_checked:
        on_checked(dataset)
    name = dataset.codebook.name
    outputs = checked_outputs(f"{name}-monitor", [data, codebook, hours], output, workbook, figures)
    log = log_of(dataset, choices, hours_file)

    with logged_run(name, "monitor", {"hours": hours is not None}, dataset) as run:
        review = review_of(log, choices)
        respellings = suggest_respellings(dataset.codebook, log.columns.dataset.spellings)
        document, summary = build(review, respellings), as_json(review, respellings)
        outputs.write(document)
        run.log_params(
            {"as_of": summary["as_of"], "period": summary["period"], **summary["columns"]}
        )
        run.log_metrics(as_metrics(summary))
        run.log_texts({"monitor.json": json.dumps(summary, indent=2, allow_nan=False)})
        run.log_file(outputs.page)
    merging = None
    if any(each.is_listed for each in respellings):
        merged = with_aliases(dataset.codebook, respellings)
        text = (left_to_grow(merged) if dataset.report.draft else merged).to_toml()
        # Named by its content, so that a copy which the user has edited is never replaced.
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        merging = settings.home() / "reports" / file_name(f"{name}-merged-{digest}.toml")
        if not merging.exists():
            with replacing(merging) as partial:
                partial.write_text(text, encoding="utf-8")
    return Monitoring(
        review, summary, respellings, merging, outputs.page, run.id, document=document
    )


def _one(sheets: Sequence[Sheet]) -> Sheet:
    if len(sheets) > 1:
        raise ToeboardError("Give the hours as one file or DataFrame.")
    return sheets[0]


def _day(given: str | datetime.date) -> np.datetime64:
    try:
        return np.datetime64(datetime.datetime.fromisoformat(str(given)).date(), "D")
    except ValueError as error:
        raise ToeboardError(f'"{given}" is not a day; write it like 2024-03-31.') from error
