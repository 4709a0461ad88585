"""The survey report's page. A section is a function from the findings to a `Section`."""

from datetime import date

from toeboard_analysis.page import Report
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.sections import (
    answers,
    drivers,
    effects,
    groups,
    measurement,
    method,
    model,
    quality,
    summary,
)

_SECTIONS = summary, effects, groups, drivers, quality, measurement, answers, model, method


def compose(findings: Findings) -> Report:
    codebook = findings.codebook
    questions = sum(column.holds_answers for column in codebook.columns.values())
    size = f"{counted(findings.gate.accepted, 'response')} to {counted(questions, 'question')}"
    if findings.quality.is_log:
        size = counted(findings.gate.accepted, "record")
    text = findings.card and findings.card.model.manifest.text
    # Where descriptions are coded, the model is what the reader came for.
    leading = (summary, model) if text and text.carries_model else ()
    sections = [module.section(findings) for module in dict.fromkeys([*leading, *_SECTIONS])]
    name = findings.gate.title or codebook.name
    return Report(
        title=f"{findings.quality.kind.capitalize()} report: {name}",
        subtitle=f"{size} · made by toeboard on {date.today()}",
        simulated=codebook.simulated,
        sections=[section for section in sections if section.blocks],
    )
