"""Association rules, from a file or a DataFrame to a report and an MLflow run."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Unpack

import pandas as pd

from toeboard.demos import observations
from toeboard.notebook import PageResult
from toeboard.workflows import intake
from toeboard.workflows.exports import each_record_once
from toeboard.workflows.pages import checked_outputs, each_input
from toeboard.workflows.tracking import logged_run
from toeboard_analysis.logs.rules import lookup
from toeboard_analysis.logs.rules.analysis import RuleAnalysis, analyse
from toeboard_analysis.logs.rules.baskets import read_baskets
from toeboard_analysis.logs.rules.cases import cases_of
from toeboard_analysis.logs.rules.mining import Thresholds
from toeboard_analysis.logs.rules.report import build
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.dataset import Dataset


@dataclass(frozen=True, repr=False)
class Rules(PageResult):
    analysis: RuleAnalysis
    report: Path
    run_id: str

    def to_json(self) -> dict[str, object]:
        return {"report": str(self.report), "run_id": self.run_id} | self.analysis.to_json()


def rules(
    data: intake.Data | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    support: float | None = None,
    confidence: float | None = None,
    lift: float = Thresholds.lift,
    max_length: int | None = Thresholds.max_length,
    max_then: int | None = None,
    outcome: str | Sequence[str] = (),
    counts: str | Sequence[str] = (),
    z_limit: float | None = None,
    join: intake.PathLike | pd.DataFrame | None = None,
    baskets: bool = False,
    present_only: bool = False,
    seed: int = 0,
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    on_checked: Callable[[Dataset], None] | None = None,
    **reading: Unpack[intake.Options],
) -> Rules:
    """Mines the rules of a log. With no data, the simulated demo, at its paper's thresholds.

    Support and confidence are 0.05 and 0.5. If neither is given, they are lowered for a log in
    which those find little.
    """
    may_lower = support is None and confidence is None and data is not None
    thresholds = Thresholds(
        Thresholds.support if support is None else support,
        Thresholds.confidence if confidence is None else confidence,
        lift,
        max_length or None,
        max_then,
    )
    if data is None:
        counts = counts or observations.COUNT_COLUMNS
        join = observations.lookup() if join is None else join
    data, codebook = intake.or_demo(data, codebook, observations.demo)
    inputs = data, codebook, join

    dataset = None
    paths = [Path(one) for one in each_input([data]) if isinstance(one, str | os.PathLike)]
    if baskets or any(".basket" in path.suffixes for path in paths):
        if len(paths) > 1:
            raise DataError("Baskets come from one file; join the files first.")
        if not paths or codebook or counts or reading.get("ignore") or z_limit or join is not None:
            raise DataError("Baskets come from a text file, and have no columns to describe.")
        cases = read_baskets(paths[0], reading.get("encoding"))
    else:
        with intake.page_on_refusal():
            accepted = intake.gate(
                data, _without_ignored_targets(codebook, reading), kind="log", **reading
            )
        dataset = intake.with_page(each_record_once(accepted).for_analysis())
        if on_checked:
            on_checked(dataset)
        cases = cases_of(
            dataset,
            counts=intake.listed(counts),
            z_limit=z_limit,
            present_only=present_only,
            spellings=dataset.spellings,
        )
    if join is not None:
        table = read_sheet(join if isinstance(join, pd.DataFrame) else Path(join))
        cases = lookup.join(cases, table.cells.to_pandas())

    outputs = checked_outputs(f"{cases.name}-rules", inputs, output, workbook, figures)
    params = {"seed": seed, "z_limit": z_limit, "data_digest": cases.digest}
    with logged_run(cases.name, "rules", params, dataset) as run:
        analysis = analyse(cases, thresholds, intake.listed(outcome), seed, may_lower=may_lower)
        run.log_params(asdict(analysis.thresholds))
        document = build(analysis, dataset.notes if dataset else ())
        outputs.write(document)
        run.log_metrics(analysis.metrics)
        run.log_file(outputs.page)
    return Rules(analysis, outputs.page, run.id, document=document)


def _without_ignored_targets(
    codebook: intake.PathLike | Codebook | None, reading: intake.Options
) -> Codebook | None:
    """The gate keeps a target whatever is ignored, but rules need none."""
    if (book := intake.opened(codebook)) is None:
        return None
    wordings = {name: each.wording for name, each in (book.columns | book.scales).items()}
    ignored = intake.selection(reading).ignored(wordings, "The codebook")
    targets = [name for name, column in book.columns.items() if column.role == "target"]
    return book.with_columns({name: {"role": "feature"} for name in targets if name in ignored})
