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
    sections = [module.section(findings) for module in _SECTIONS]
    return Report(
        title=f"Survey report: {codebook.name}",
        subtitle=f"{size} · made by toeboard on {date.today()}",
        simulated=codebook.simulated,
        sections=[section for section in sections if section.blocks],
    )
