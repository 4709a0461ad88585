"""The survey report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from toeboard import settings
from toeboard.demos.behaviours import demo
from toeboard.notebook import PageResult
from toeboard.workflows import intake
from toeboard.workflows.models import open_store
from toeboard.workflows.pages import checked_outputs, each_input
from toeboard_analysis.page import Outputs
from toeboard_analysis.page.output import check_output
from toeboard_analysis.survey.findings import Findings, analyse
from toeboard_analysis.survey.measurement import scale_scores
from toeboard_analysis.survey.publication import survey_pack
from toeboard_analysis.survey.sections import compose
from toeboard_analysis.survey.sections.summary import in_brief
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.inference.stored_model import StoredModel
from toeboard_registry import versions
from toeboard_validation.breakdown import for_breakdown
from toeboard_validation.dataset import Dataset
from toeboard_validation.writing import file_name, write_csv, write_xlsx

if TYPE_CHECKING:
    from toeboard_analysis.survey.model_card import ModelPredictions
    from toeboard_training.fitting import Fitted


@dataclass(frozen=True, repr=False)
class SurveyReport(PageResult):
    page: Path
    findings: Findings

    def to_json(self) -> dict[str, Any]:
        return {"report": str(self.page)} | self.findings.to_json()

    def _summary(self) -> str:
        return "\n".join([super()._summary(), *in_brief(self.findings)])


def report(
    data: intake.Data | None = None,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    output: intake.PathLike | None = None,
    target: str | Sequence[str] = (),
    model: str | None = None,
    by: str | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    word: intake.PathLike | None = None,
    scores: intake.PathLike | None = None,
    on_checked: Callable[[Dataset], None] | None = None,
    **reading: Unpack[intake.Options],
) -> SurveyReport:
    """Writes survey quality and findings to one HTML file. With no data, the simulated demo's.

    `model` adds that model's card, and its codebook serves if neither a codebook nor a target is
    given. With no `output`, the page goes under the home folder. `word` names a .docx file for
    the publication pack, and `scores` a .csv or .xlsx file for each response's scale scores.
    """
    version = versions.resolve(open_store(), model) if model else None
    data, codebook = intake.or_demo(data, codebook, demo)
    if version and codebook is None and not target:
        codebook = StoredModel.open(version.folder).codebook
    with intake.page_on_refusal():
        accepted = intake.gate(data, codebook, target=target, **reading)
    dataset = intake.with_page(for_breakdown(accepted, by))
    if on_checked:
        on_checked(dataset)
    name = f"{dataset.codebook.name}-survey"
    outputs = checked_outputs(name, [data, codebook], output, workbook, figures, word)
    if scores is not None:
        _write_scores(dataset, Path(scores), outputs, each_input([data, codebook]))
    return _write(dataset, outputs, _rescored(version, dataset) if version else None, by)


def report_training(
    dataset: Dataset, fitted: "Fitted", name: str, version: int, word: Path | None = None
) -> SurveyReport:
    """Writes a new version's report, with its model card, under the home folder."""
    from toeboard_analysis.survey.model_card import ModelPredictions

    evidence = ModelPredictions(
        f"{name}/{version}",
        fitted.model,
        dataset,
        fitted.held_out,
        cross_validated=True,
        periods=fitted.periods,
    )
    page = settings.home() / "reports" / file_name(f"{name}-{version}") / "report.html"
    return _write(dataset, Outputs(page, word=word), evidence)


def _write_scores(dataset: Dataset, path: Path, others: Outputs, inputs: Sequence[object]) -> None:
    check_output(path, (".csv", ".xlsx"), inputs)
    if others.workbook and path.resolve() == others.workbook.resolve():
        raise DataError(f"The scores and the workbook cannot both be written to {path}.")
    frame = scale_scores(dataset)
    if path.suffix.lower() == ".xlsx":
        write_xlsx(path, {"Scale scores": frame})
    else:
        write_csv(path, frame)


def _rescored(version: versions.Version, dataset: Dataset) -> "ModelPredictions":
    from toeboard_analysis.survey.model_card import ModelPredictions
    from toeboard_registry.rescoring import rescore

    rescored = rescore(open_store(), version, dataset)
    unseen = rescored.fair[:, None]
    held_out = {name: np.where(unseen, each, np.nan) for name, each in rescored.scores.items()}
    return ModelPredictions(
        str(version), rescored.model, rescored.dataset, held_out, cross_validated=False
    )


def _write(
    dataset: Dataset, outputs: Outputs, evidence: "ModelPredictions | None", by: str | None = None
) -> SurveyReport:
    findings = analyse(dataset, dataset.report, by)
    if evidence:
        from toeboard_analysis.survey.model_card import model_card
        from toeboard_analysis.survey.subgroups import subgroupings

        findings = replace(
            findings, card=model_card(evidence, findings.design, subgroupings(findings))
        )
    document = compose(findings)
    outputs.write(document)
    outputs.write_word(lambda: survey_pack(document, findings, dataset))
    return SurveyReport(outputs.page, findings, document=document)
