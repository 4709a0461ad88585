"""Incident analysis, from a file or a DataFrame to a report, a run and a severity model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from toeboard.demos.incidents import demo
from toeboard.notebook import PageResult
from toeboard.startup import start_workers
from toeboard.workflows import intake
from toeboard.workflows.deferred_run import deferred_run
from toeboard.workflows.exports import each_record_once
from toeboard.workflows.pages import checked_outputs
from toeboard_analysis.logs.incidents.analysis import MOST_CLASSES, IncidentAnalysis, analyse
from toeboard_analysis.logs.incidents.log import Log, log_of
from toeboard_analysis.logs.spellings import Respelling, suggest_respellings
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.progress import Progress, silent
from toeboard_validation.dataset import Dataset
from toeboard_validation.leakage import Leak
from toeboard_validation.loading import Accepted

if TYPE_CHECKING:
    from toeboard.workflows.training import Training

_BEFORE_TRAINING = 0.6
_REPORT, _TRAINING = "toeboard_analysis.logs.incidents.report", "toeboard.workflows.training"
# Training takes time in proportion to the classes, and a severity has few.
MOST_MODEL_CLASSES = 20


@dataclass(frozen=True, repr=False)
class Incidents(PageResult):
    analysis: IncidentAnalysis
    training: "Training | None"
    report: Path
    run_id: str
    respellings: Sequence[Respelling]
    notes: Sequence[str]

    def to_json(self) -> dict[str, object]:
        return self.analysis.to_json() | {
            "training": self.training and self.training.to_json(),
            "report": str(self.report),
            "run_id": self.run_id,
            "respellings": [asdict(each) for each in self.respellings],
            "notes": list(self.notes),
        }


def incidents(
    data: intake.Data | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    target: str | None = None,
    kind: str | None = None,
    severity: str | None = None,
    serious: str | Sequence[str] = (),
    classes: int | None = None,
    max_classes: int = MOST_CLASSES,
    classes_only: bool = False,
    model: bool = True,
    trials: int | None = None,
    seed: int = 0,
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    progress: Progress = silent,
    on_checked: Callable[[Dataset], None] | None = None,
    **reading: Unpack[intake.Options],
) -> Incidents:
    """Analyses a log, and registers a model of its target. With no data, the simulated demo."""
    data, codebook = intake.or_demo(data, codebook, demo)
    progress("Checking the data", 0)
    start_workers()
    with intake.page_on_refusal():
        accepted = intake.gate(data, codebook, target=target or (), kind="log", **reading)
    accepted = each_record_once(accepted)
    dataset = intake.with_page(accepted.for_analysis())
    if on_checked:
        on_checked(dataset)
    log = log_of(
        dataset,
        kind=kind,
        severity=severity,
        serious=intake.listed(serious),
        ignore=intake.selection(reading).ignore,
    )
    name, notes = log.codebook.name, list(log.notes)
    outputs = checked_outputs(f"{name}-incidents", [data, codebook], output, workbook, figures)

    respellings = suggest_respellings(log.codebook, dataset.spellings)

    trains = model and bool(log.codebook.targets) and not classes_only
    needed_later = [_REPORT, _TRAINING] if trains else [_REPORT]
    with deferred_run("incidents", {"seed": seed}, dataset, needed_later) as deferred:
        analysis = analyse(
            log,
            classes=classes,
            max_classes=max_classes,
            classes_only=classes_only,
            seed=seed,
            progress=deferred.opening(progress),
        )
        run = deferred.opened()
        from toeboard_analysis.logs.incidents.report import RegisteredModel, build

        training = registered = None
        if trains:
            from toeboard.workflows.training import train_and_register, training_options

            try:
                training = train_and_register(
                    _training_data(accepted, log),
                    training_options(seed=seed, trials=trials),
                    lambda stage, done: progress(
                        stage, _BEFORE_TRAINING + (1 - _BEFORE_TRAINING) * done
                    ),
                )
            except DataError as error:
                notes.append(f"No model was registered. {error}")
            else:
                reference = f"{training.model}/{training.version}"
                verdict = f"{training.validation} {training.reason}"
                registered = RegisteredModel(reference, verdict, training.targets)
                run.log_params({"model": reference})
        document = build(analysis, registered, respellings, [*dataset.notes, *notes])
        outputs.write(document)
        run.log_metrics(analysis.metrics)
        run.log_file(outputs.page)
    return Incidents(
        analysis, training, outputs.page, run.id, respellings, notes, document=document
    )


def _training_data(accepted: Accepted, log: Log) -> Dataset:
    """The model may not rest on the columns that the findings may not."""
    for target in log.codebook.targets:
        if target.width > MOST_MODEL_CLASSES:
            raise DataError(
                f'"{target.name}" has {target.width} classes, and the limit here is '
                f"{MOST_MODEL_CLASSES}; `toeboard train` takes more."
            )
    barred = (each for each in log.codebook.features if each.name in log.barred)
    return accepted.for_training([Leak(each, log.barred[each.name]) for each in barred])
