"""What the gate makes of one file under the codebook, and each column's answers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from toeboard.workbench.directions import assumed_better
from toeboard.workbench.projects import Source
from toeboard.workflows import intake
from toeboard_analysis.logs.monitor.hours_file import read_hours
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.column import MAX_LEVELS
from toeboard_core.codebook.parsing import read_column
from toeboard_core.problem import Problem
from toeboard_core.reading.alignment import column_answers, find_columns
from toeboard_core.reading.file import File
from toeboard_core.reading.layout import UNNAMED
from toeboard_core.reading.sheet import Sheet, joined
from toeboard_core.reading.workbook import sheet_names
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.gate.report import GateReport, Refused
from toeboard_validation.kind import is_log
from toeboard_validation.loading import run_gate
from toeboard_validation.pseudonyms import shows_names

_MOST_UNLISTED = 100
_LONGEST_ANSWER = 1000
_ROWS_LISTED = 12
_MOST_FAULTS_A_COLUMN = 20


class Profile(BaseModel):
    """One column of a file."""

    answers: list[tuple[str, int]] = Field(default_factory=list)
    """The commonest first. For a multi-select question, its options."""
    labels: dict[str, str] = Field(default_factory=dict)
    """What an SPSS or Stata file calls its codes."""
    blank: int = 0
    distinct: int = 0
    rest: int = 0
    """The rows whose answer is too rare to be among `answers`."""
    is_numeric: bool = False
    spread: tuple[float, float, float] | None = None
    """Of a numeric column: the lowest, the median and the highest."""
    names_groups: bool = False
    """It is the group, and its answers are not people's names."""


class Fault(BaseModel):
    """The gate's problems that share a column, a cause and an answer."""

    column: str | None
    cause: str
    remedy: str
    answer: str | None = None
    sheet: str | None = None
    """That its rows are on, if several were read."""
    rows: list[int] = Field(default_factory=list)
    count: int = 0
    stops_training: bool = False


class Check(BaseModel):
    version: str = ""
    """Of the codebook."""
    rows: int
    set_aside: int
    refused: bool
    faults: list[Fault]
    notes: list[str]
    sheets: list[str]
    sheets_read: list[str] = Field(default_factory=list)
    profiles: dict[str, Profile]
    """By the codebook's name for the column, or else its header."""
    assumed_better: dict[str, str] = Field(default_factory=dict)


def read(source: Source, codebook: Codebook | None, targets: tuple[str, ...] = ()) -> list[Sheet]:
    options = intake.Options(sheet=source.sheet, encoding=source.encoding)
    return intake.read(source.path, codebook, options, targets)


def check(source: Source, codebook: Codebook) -> Check:
    sheets = read(source, codebook)
    try:
        accepted = run_gate(sheets, codebook)
    except Refused as refusal:
        return described(source, sheets, codebook, refusal.report, refusal.report.refused)
    try:
        report = accepted.for_training().report
    except Refused as refusal:
        report = refusal.report
    found = described(source, sheets, codebook, report, refused=False)
    return found.model_copy(update={"assumed_better": assumed_better(accepted)})


def has_columns(source: Source, codebook: Codebook) -> bool:
    found = find_columns(joined(read(source, codebook)), codebook)
    return all(name in found for name, one in codebook.columns.items() if one.role != "ignore")


def check_hours(path: Path) -> None:
    read_hours(intake.read(path, None, {})[0])


def described(
    source: Source, sheets: list[Sheet], codebook: Codebook, report: GateReport, refused: bool
) -> Check:
    """`report` may be a refusal for training alone, and then `refused` is false."""
    if report.quarantined and codebook.column_with_role("time"):
        report, refused = _as_monitored(sheets, codebook, report, refused) or (report, refused)
    sheet = joined(sheets)
    headers = find_columns(sheet, codebook)
    taken = {*headers.values(), *codebook.columns}
    headers |= {h: h for h in sheet.headers if h not in taken and not h.startswith(UNNAMED)}
    undeclared = Column(role="ignore")
    return Check(
        rows=report.read,
        set_aside=report.quarantined,
        refused=refused,
        faults=_faults(sheets, codebook, report, refused),
        notes=list(sheet.notes if report.draft else report.notes),
        sheets=sheet_names(File.at(source.path)),
        sheets_read=[one.tab for one in sheets if one.tab],
        profiles={
            name: _profile(sheet, header, codebook.columns.get(name, undeclared))
            for name, header in headers.items()
        },
    )


def _as_monitored(
    sheets: list[Sheet], codebook: Codebook, strict: GateReport, refused: bool
) -> tuple[GateReport, bool] | None:
    """For a log in which the monitor keeps records that the other analyses set aside."""
    try:
        dataset = run_gate(sheets, codebook, keeps_records=True).for_analysis()
    except Refused:
        return None
    kept = strict.quarantined - dataset.report.quarantined
    if not kept or not is_log(dataset):
        return None
    others = "cannot run until they are mended" if refused else "leave them out"
    told = Problem(
        f"records with an answer that is not understood: {kept:,}",
        f"the monitor counts them without that answer, and the other analyses {others}",
    )
    problems = [told, *(dataset.report if refused else strict).problems]
    return replace(strict, quarantined=dataset.report.quarantined, problems=problems), False


def _faults(
    sheets: list[Sheet], codebook: Codebook, report: GateReport, refused: bool
) -> list[Fault]:
    by_column: dict[str | None, dict[tuple[str | None, ...], Fault]] = {}
    named = {one.name: (one, find_columns(one, codebook)) for one in sheets}
    for problem in report.problems:
        sheet, headers = named.get(problem.file or "", named[sheets[0].name])
        tab = sheet.tab if problem.row is not None and len(sheets) > 1 else None
        answer = None
        if problem.answer is not None and problem.column and problem.row is not None:
            # The gate quotes only its start, and a remedy needs the whole.
            position = int(np.searchsorted(sheet.rows, problem.row))
            answer = sheet.cells[headers[problem.column]][position].as_py().strip()
            answer = answer[:_LONGEST_ANSWER]
        alike = by_column.setdefault(problem.column, {})
        if (key := (problem.cause, answer, tab)) not in alike:
            alike[key] = Fault(
                column=problem.column,
                cause=problem.cause,
                remedy=problem.remedy,
                answer=answer,
                sheet=tab,
                stops_training=problem.row is None and not refused,
            )
        if problem.row is not None:
            alike[key].count += 1
            alike[key].rows = [*alike[key].rows, problem.row][:_ROWS_LISTED]
    return [
        fault
        for alike in by_column.values()
        for fault in sorted(alike.values(), key=_urgency)[:_MOST_FAULTS_A_COLUMN]
    ]


def _urgency(fault: Fault) -> tuple[bool, int]:
    return bool(fault.rows), -fault.count


def _profile(sheet: Sheet, header: str, column: Column) -> Profile:
    cells = column_answers(sheet, header, column)
    is_plain = cells.dtype.kind == "f"
    answers = sheet.answers(header) if is_plain else pd.Categorical(cells)
    tally = Tally.of(answers, sheet.conventions)
    counts = list(tally.counts.items())
    kept = counts[: MAX_LEVELS if column.levels else _MOST_UNLISTED]
    profile = Profile(
        answers=[(answer[:_LONGEST_ANSWER], count) for answer, count in kept],
        labels=dict(sheet.about(header).labels),
        blank=tally.rows - tally.answered,
        distinct=tally.distinct,
        rest=tally.answered - sum(count for _, count in kept),
        is_numeric=is_plain or tally.share(list(tally.numbers)) > 0.9,
    )
    if column.role == "group":
        profile.names_groups = shows_names(header, tally.counts, column.private, column.trusted)
    elif column.holds_answers and column.type == "multi" and not column.private:
        profile.answers, profile.rest = list(_options(column, tally)), 0
    elif column.holds_answers and column.type == "numeric":
        parser = AnswerParser(column)
        values = read_column(parser, cells)
        if len(values := values[(values >= parser.low) & (values <= parser.high)]):
            profile.spread = values.min(), float(np.median(values)), values.max()
    return profile


def _options(column: Column, tally: Tally) -> Iterator[tuple[str, int]]:
    parser = AnswerParser(column)
    chosen = [0] * len(column.all_levels)
    for answer, count in tally.counts.items():
        bits = parser.read(answer)
        if not np.isfinite(bits):
            yield answer[:_LONGEST_ANSWER], count
            continue
        for place in range(len(chosen)):
            chosen[place] += count * (int(bits) >> place & 1)
    yield from zip(map(str, column.all_levels), chosen, strict=True)
