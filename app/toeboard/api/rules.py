"""Association rules, from a file or a DataFrame to a report and an MLflow run."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from toeboard.api import intake
from toeboard.api.pages import checked_outputs, logged_run
from toeboard_analysis.demos import observations
from toeboard_analysis.rules import lookup
from toeboard_analysis.rules.analysis import RuleAnalysis, analyse
from toeboard_analysis.rules.baskets import read_baskets
from toeboard_analysis.rules.cases import cases_of
from toeboard_analysis.rules.mining import Thresholds
from toeboard_analysis.rules.report import build
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.intake import Checked


@dataclass(frozen=True)
class Rules:
    analysis: RuleAnalysis
    report: Path
    run_id: str

    def to_json(self) -> dict[str, object]:
        return {"report": str(self.report), "run_id": self.run_id} | self.analysis.to_json()


def rules(
    data: intake.PathLike | pd.DataFrame | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    support: float = Thresholds.support,
    confidence: float = Thresholds.confidence,
    lift: float = Thresholds.lift,
    max_length: int | None = Thresholds.max_length,
    max_then: int | None = None,
    outcome: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    counts: str | Sequence[str] = (),
    z_limit: float | None = None,
    join: intake.PathLike | pd.DataFrame | None = None,
    baskets: bool = False,
    present_only: bool = False,
    sheet: str | None = None,
    seed: int = 0,
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    on_checked: Callable[[Checked], None] | None = None,
) -> Rules:
    """Mines the rules of a log. With no data, the simulated demo."""
    thresholds = Thresholds(support, confidence, lift, max_length or None, max_then)
    if data is None:
        counts = counts or observations.COUNT_COLUMNS
        join = observations.lookup() if join is None else join
    data, codebook = intake.or_demo(data, codebook, observations.demo)
    inputs = data, codebook, join

    checked = None
    path = None if isinstance(data, pd.DataFrame) else Path(data)
    if baskets or (path and ".basket" in path.suffixes):
        if not path or codebook or counts or ignore or z_limit or join is not None:
            raise DataError("Baskets come from a text file, and have no columns to describe.")
        cases = read_baskets(path)
    else:
        checked = intake.checked(data, codebook, sheet=sheet, for_training=False, is_log=True)
        if on_checked:
            on_checked(checked)
        cases = cases_of(
            checked.table,
            ignore=intake.listed(ignore),
            counts=intake.listed(counts),
            z_limit=z_limit,
            present_only=present_only,
            spellings=checked.spellings,
        )
    if join is not None:
        table = read_sheet(join if isinstance(join, pd.DataFrame) else Path(join))
        cases = lookup.join(cases, table.cells.to_pandas())

    outputs = checked_outputs(f"{cases.name}-rules", inputs, output, workbook, figures)
    params = asdict(thresholds) | {"seed": seed, "z_limit": z_limit, "data_digest": cases.digest}
    with logged_run(cases.name, "rules", params, checked) as run:
        analysis = analyse(cases, thresholds, intake.listed(outcome), seed)
        outputs.write(build(analysis, checked.notes if checked else ()))
        run.log_metrics(analysis.metrics)
        run.log_file(outputs.page)
    return Rules(analysis, outputs.page, run.id)
