"""The papers' studies, from a file or a DataFrame to a page and MLflow runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from toeboard.demos.behaviours import demo as behaviours_demo
from toeboard.demos.personality import demo as personality_demo
from toeboard.notebook import PageResult
from toeboard.startup import start_workers
from toeboard.workflows import intake
from toeboard.workflows.pages import checked_outputs
from toeboard.workflows.tracking import log_study, logged_run
from toeboard.workflows.training import announce
from toeboard_analysis.pack import publication_pack
from toeboard_analysis.page import Block, Report
from toeboard_analysis.studies import (
    behaviours,
    behaviours_page,
    methods,
    personality,
    personality_page,
    records,
)
from toeboard_analysis.studies.inputs import FOLDS
from toeboard_core.codebook import Codebook
from toeboard_core.progress import Progress, silent
from toeboard_core.software import FITTING_LIBRARIES
from toeboard_training.options import Options
from toeboard_training.workers import Workers, open_workers
from toeboard_validation.dataset import Dataset


@dataclass(frozen=True, repr=False)
class Study(PageResult):
    """What a study came to."""

    results: Mapping[str, Any]
    findings: Sequence[str]
    simulated: bool
    report: Path
    run_id: str

    def to_json(self) -> dict[str, Any]:
        return {
            "report": str(self.report),
            "run_id": self.run_id,
            "simulated": self.simulated,
            "findings": list(self.findings),
            **self.results,
        }


def study_behaviours(
    data: intake.Data | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    seed: int = 0,
    folds: int = FOLDS,
    leave_one_out: bool = False,
    as_published: bool = False,
    splits: int = behaviours.Plan.splits,
    trials: int = behaviours.Plan.trials,
    progress: Progress = silent,
    **common: Any,
) -> Study:
    """Compares 64 strategies and five tuners, and votes on the features. With no data, the demo.

    `as_published` leaves SMOTE's rows unweighted and repeats the vote. `splits` and `trials` are
    the tuners'. Both studies also take `target`, `sheet`, `max_bad_share` and `scheduler` as
    `train` does, and `output`, `workbook`, `figures` and `word` as `report` does.
    """
    plan = behaviours.Plan(seed, None if leave_one_out else folds, splits, trials, as_published)

    def conduct(dataset: Dataset, notes: Sequence[str], workers: Workers) -> _Outcome:
        done = behaviours.study(dataset, plan, workers, progress)
        page = behaviours_page.build(done, dataset.codebook, notes)
        return (
            records.of_behaviours(done),
            page,
            behaviours_page.in_brief(done),
            methods.of_behaviours(done),
        )

    demo, params = behaviours_demo, asdict(plan)
    return _run("behaviours", demo, conduct, params, data, codebook, progress, **common)


def study_personality(
    data: intake.Data | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    seed: int = 0,
    folds: int = FOLDS,
    progress: Progress = silent,
    **common: Any,
) -> Study:
    """Compares a network with four other families, on scale scores. With no data, the demo.

    It takes the further options that `study_behaviours` lists.
    """

    def conduct(dataset: Dataset, notes: Sequence[str], workers: Workers) -> _Outcome:
        done = personality.study(dataset, workers, seed, folds, progress)
        page = personality_page.build(done, dataset, notes)
        return (
            records.of_personality(done),
            page,
            personality_page.in_brief(done),
            methods.of_personality(done, seed),
        )

    demo, params = personality_demo, {"seed": seed, "folds": folds}
    return _run("personality", demo, conduct, params, data, codebook, progress, **common)


_Outcome = tuple[records.Record, Report, Sequence[str], Sequence[Block]]
"""The record, the page, its findings in brief, and the methods."""


def _run(
    name: str,
    demo: Callable[[], tuple[pd.DataFrame, Codebook]],
    conduct: Callable[[Dataset, Sequence[str], Workers], _Outcome],
    params: Mapping[str, Any],
    data: intake.Data | None,
    codebook: intake.PathLike | Codebook | None,
    progress: Progress,
    *,
    target: str | Sequence[str] = (),
    scheduler: str | None = None,
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    word: intake.PathLike | None = None,
    on_checked: Callable[[Dataset, Sequence[str]], None] | None = None,
    **reading: Unpack[intake.Options],
) -> Study:
    options = Options(seed=params["seed"], scheduler=scheduler)
    progress("Checking the data", 0)
    start_workers(scheduler)
    data, codebook = intake.or_demo(data, codebook, demo)
    with intake.page_on_refusal():
        accepted = intake.gate(data, codebook, target=target, **reading)
        dataset = intake.with_page(intake.without_weights(accepted.for_training(reads_text=False)))
    warnings = announce(dataset, on_checked)
    stem = f"{dataset.codebook.name}-{name}"
    outputs = checked_outputs(stem, [data, codebook], output, workbook, figures, word)

    with logged_run(dataset.codebook.name, f"{name} study", params, dataset) as run:
        with open_workers(options.scheduler) as workers:
            notes = [*dataset.notes, *warnings]
            record, page, findings, described = conduct(dataset, notes, workers)
        progress("Writing the page", 0.95)
        outputs.write(page)
        outputs.write_word(lambda: publication_pack(page, dataset, described, FITTING_LIBRARIES))
        log_study(run, record.children, record.metrics)
        run.log_file(outputs.page)
    return Study(
        record.document, findings, dataset.codebook.simulated, outputs.page, run.id, document=page
    )
