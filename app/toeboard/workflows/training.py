"""Training, from a file or a DataFrame to a registered version."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from toeboard import settings
from toeboard.demos.behaviours import demo
from toeboard.notebook import PageResult
from toeboard.startup import start_workers
from toeboard.workflows import intake
from toeboard.workflows.deferred_run import deferred_run
from toeboard.workflows.exports import each_record_once
from toeboard.workflows.miscoded import write_miscoded
from toeboard.workflows.models import open_store
from toeboard.workflows.pages import each_input
from toeboard_analysis.page.output import check_output
from toeboard_core.codebook import Codebook
from toeboard_core.errors import ToeboardError
from toeboard_core.inference.stored_model import TargetCard, TextCard
from toeboard_core.listing import shortened
from toeboard_core.progress import Progress, silent
from toeboard_registry.connection import with_driver
from toeboard_training.data import TrainingData, check_learnable
from toeboard_training.fitting import fit_model
from toeboard_training.options import PRECISION, Options
from toeboard_training.portfolio import DEFAULT_FAMILIES
from toeboard_training.text.hub import EncoderFiles
from toeboard_validation.dataset import Dataset

# Kept back from a budget for registering and the report. Like the gate, they take longer on more
# data or a slower machine.
_REPORT_SECONDS, _REPORT_SECONDS_PER_GATE_SECOND = 1.0, 0.5
_NEEDED_LATER = ("toeboard_registry.promotion", "toeboard.workflows.report", "onnx")


@dataclass(frozen=True, repr=False)
class Training(PageResult):
    """What a training came to."""

    model: str
    version: int
    champion: bool
    reason: str
    """Why it is, or is not, the champion."""
    targets: dict[str, TargetCard]
    validation: str
    simulated: bool
    run_id: str
    trials: int
    resumed_trials: int
    report: Path
    rows: dict[str, int]
    """Read, accepted and quarantined."""
    notes: Sequence[str]
    """What was assumed, set aside or found too rare to trust."""
    text: TextCard | None = None
    miscoded: Path | None = None
    """With descriptions: the list of records whose code is probably wrong, if there are any."""
    search: str | None = None
    """Why the search ended."""

    def to_json(self) -> dict[str, Any]:
        targets = {name: card.model_dump(mode="json") for name, card in self.targets.items()}
        plain = {name: value for name, value in vars(self).items() if name != "document"}
        return plain | {
            "targets": targets,
            "report": str(self.report),
            "text": self.text and self.text.model_dump(mode="json"),
            "miscoded": self.miscoded and str(self.miscoded),
        }

    @property
    def scores(self) -> pd.DataFrame:
        """A row per target: its corrected score, with the 95% interval and the verdict."""
        keys = {"metric", "estimate", "low", "high", "skill", "beats_baseline", "rows"}
        rows = [card.model_dump(include=keys) for card in self.targets.values()]
        return self.document.labelled(pd.DataFrame(rows, pd.Index(self.targets, name="target")))

    def _summary(self) -> str:
        scores = [
            f"{name}: {card.metric.upper()} {card.estimate:.2f} ({card.low:.2f} to {card.high:.2f})"
            for name, card in self.targets.items()
        ]
        return f"{self.model}/{self.version}. {shortened(scores, 5, '; ')}. {self.reason}"


def train(
    data: intake.Data | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    target: str | Sequence[str] = (),
    seed: int = 0,
    trials: int | None = None,
    budget: float | None = None,
    name: str | None = None,
    families: str | Sequence[str] = DEFAULT_FAMILIES,
    nested: bool = False,
    scheduler: str | None = None,
    word: intake.PathLike | None = None,
    encoder: intake.PathLike | None = None,
    precision: float = PRECISION,
    progress: Progress = silent,
    on_checked: Callable[[Dataset, Sequence[str]], None] | None = None,
    **reading: Unpack[intake.Options],
) -> Training:
    """Gates the data, searches, and registers a version. With no data, the simulated demo.

    `budget` is in seconds, for the whole call. `on_checked` hears the gate's result and any
    warnings about rare classes before the search begins. `word` is as for `report`.

    For descriptions, `encoder` is a folder or a name on Hugging Face, and `precision` is the share
    that must be right among the predictions that need no review.
    """
    started = time.monotonic()
    if budget is not None and nested:
        raise ToeboardError("Nested cross-validation cannot keep to a budget. Set trials instead.")
    options = training_options(
        seed=seed,
        trials=trials,
        families=tuple(intake.listed(families)),
        nested=nested,
        scheduler=scheduler,
        encoder=None if encoder is None else EncoderFiles.fetch(encoder),
        precision=precision,
    )
    pack = None if word is None else Path(word)
    check_output(pack, (".docx",), each_input([data, codebook]))
    progress("Checking the data", 0)
    start_workers(scheduler)
    data, codebook = intake.or_demo(data, codebook, demo)
    with intake.page_on_refusal():
        accepted = intake.gate(data, codebook, target=target, name=name, **reading)
        dataset = intake.with_page(each_record_once(accepted).for_training())
    announce(dataset, on_checked)
    if budget is not None:
        checking = time.monotonic() - started
        aftermath = _REPORT_SECONDS + _REPORT_SECONDS_PER_GATE_SECOND * checking
        options = replace(options, deadline=started + budget - aftermath)
    return train_and_register(dataset, options, progress, pack)


def training_options(**choices: Any) -> Options:
    storage = settings.study_storage()
    return Options(
        checkpoints=settings.home() / "searches",
        study_storage=storage and with_driver(storage),
        **choices,
    )


def announce(
    dataset: Dataset, on_checked: Callable[[Dataset, Sequence[str]], None] | None
) -> list[str]:
    """The gate's notes are told even if nothing can be learnt, as they may say why."""
    warnings: list[str] = []
    try:
        warnings += check_learnable(TrainingData.from_dataset(dataset))
    finally:
        if on_checked:
            on_checked(dataset, warnings)
    return warnings


def train_and_register(
    dataset: Dataset, options: Options, progress: Progress, word: Path | None = None
) -> Training:
    warnings = check_learnable(TrainingData.from_dataset(dataset))
    store = open_store()
    with deferred_run("training", {"seed": options.seed}, dataset, _NEEDED_LATER) as deferred:
        if options.deadline is not None:
            deferred.opened()  # The search would take this time for that of its first trial.
        fitted = fit_model(dataset, options, deferred.opening(progress))
        run = deferred.opened()
        from toeboard.workflows.report import report_training
        from toeboard.workflows.tracking import log_training
        from toeboard_registry.promotion import publish

        progress("Registering", 0.95)
        log_training(run, fitted)
        published = publish(store, run, fitted.model, dataset, fitted.held_out)
    if fitted.checkpoint:
        fitted.checkpoint.discard()
    progress("Writing the report", 0.97)
    report = report_training(dataset, fitted, published.name, published.version, word)
    store.add_file(run.id, report.page)
    text = fitted.model.manifest.text
    return Training(
        model=published.name,
        version=published.version,
        champion=published.champion,
        reason=published.reason,
        targets=fitted.model.manifest.targets,
        validation=fitted.model.manifest.validation,
        simulated=dataset.codebook.simulated,
        run_id=run.id,
        trials=len(fitted.trials),
        resumed_trials=sum(trial.resumed for trial in fitted.trials),
        report=report.page,
        document=report.document,
        rows=dataset.report.to_json()["rows"],
        notes=[*dataset.notes, *warnings, *([text.caution] if text else ())],
        text=text,
        search=fitted.model.manifest.search,
        miscoded=write_miscoded(dataset, fitted, report.page.with_name("miscoded.csv")),
    )
