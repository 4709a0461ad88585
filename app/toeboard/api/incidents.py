"""Incident analysis, from a file or a DataFrame to a report, a run and a severity model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from toeboard.api import intake
from toeboard.api.pages import checked_outputs, logged_run
from toeboard.api.training import Training, train
from toeboard_analysis.demos.incidents import demo
from toeboard_analysis.incidents.analysis import MOST_CLASSES, IncidentAnalysis, analyse
from toeboard_analysis.incidents.fields import variables_without
from toeboard_analysis.incidents.log import log_of
from toeboard_analysis.incidents.report import RegisteredModel, build
from toeboard_analysis.incidents.spellings import Respelling, suggest_respellings
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_training.options import Progress, silent
from toeboard_training.workers import warm_up
from toeboard_validation.intake import Checked

_BEFORE_TRAINING = 0.6


@dataclass(frozen=True)
class Incidents:
    analysis: IncidentAnalysis
    training: Training | None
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
    ignore: str | Sequence[str] = (),
    classes: int | None = None,
    max_classes: int = MOST_CLASSES,
    classes_only: bool = False,
    model: bool = True,
    trials: int | None = None,
    sheet: str | None = None,
    seed: int = 0,
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    progress: Progress = silent,
    on_checked: Callable[[Checked], None] | None = None,
) -> Incidents:
    """Analyses a log, and registers a model of its target. With no data, the simulated demo."""
    data, codebook = intake.or_demo(data, codebook, demo)
    progress("Checking the data", 0)
    warm_up()
    checked = intake.checked(
        data, codebook, targets=target or (), sheet=sheet, for_training=False, is_log=True
    )
    if on_checked:
        on_checked(checked)
    log = log_of(checked.table, intake.listed(ignore))
    name, notes = log.codebook.name, list(log.notes)
    outputs = checked_outputs(f"{name}-incidents", [data, codebook], output, workbook, figures)

    respellings = suggest_respellings(log, checked.spellings)

    params = {"seed": seed, "rows": len(checked.table), "data_digest": checked.table.digest}
    with logged_run(name, "incidents", params, checked) as run:
        analysis = analyse(
            log,
            classes=classes,
            max_classes=max_classes,
            classes_only=classes_only,
            seed=seed,
            progress=progress,
        )
        training = registered = None
        if model and log.codebook.targets and not classes_only:
            try:
                training = train(
                    data,
                    _for_training(data, codebook, target, sheet, intake.listed(ignore)),
                    target=target or (),
                    seed=seed,
                    trials=trials,
                    sheet=sheet,
                    progress=lambda stage, done: progress(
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
        outputs.write(build(analysis, registered, respellings, [*checked.notes, *notes]))
        run.log_metrics(analysis.metrics)
        run.log_file(outputs.page)
    return Incidents(analysis, training, outputs.page, run.id, respellings, notes)


def _for_training(
    data: intake.Data,
    codebook: intake.PathLike | Codebook | None,
    target: str | None,
    sheet: str | None,
    ignore: Sequence[str],
) -> intake.PathLike | Codebook | None:
    """Training drafts its own codebook, which knows about sites and give-aways."""
    if not ignore:
        return codebook
    gated = intake.checked(
        data, codebook, targets=target or (), sheet=sheet, for_training=codebook is None
    )
    _, names = variables_without(gated.table.codebook, ignore)
    return gated.table.codebook.with_columns(
        {name: {"role": "ignore", "trusted": True} for name in names}
    )
