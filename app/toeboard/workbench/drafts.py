"""Drafts a codebook, and drafts it again without losing the user's edits.

A draft depends on the targets: only with them can it find leaks, consequences and groups. So a new
target, kind or sheet means a new draft, and a three-way merge with the last one as its base.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from toeboard.workbench import checks
from toeboard.workbench.edits import SINGLE_ROLES, assembled
from toeboard.workbench.projects import Source
from toeboard_core.codebook import Codebook, Column, parse_codebook
from toeboard_core.reading.sheet import Sheet
from toeboard_validation.drafting import Kind
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.gate.report import GateReport, Refused
from toeboard_validation.kind import is_log
from toeboard_validation.loading import Accepted, run_gate

# Keys that are merged apart from those which describe the answers.
_APART = (("role", "trusted"), ("wording",), ("better",), ("headers",))
_FOUND_FOR_TRAINING = ("leak", "description")


class Draft(BaseModel):
    codebook: Codebook
    reasons: dict[str, Reason]
    doubted: list[str]
    """The weightiest first."""


@dataclass(frozen=True)
class FirstDraft:
    draft: Draft
    text: str
    kind: Kind
    check: checks.Check


def first_draft(source: Source, kind: Kind | None = None) -> FirstDraft:
    """With no `kind`, the data decides."""
    sheets = checks.read(source, None)
    report, seems_a_log, _ = _gated(sheets, kind or "survey")
    if kind is None and (seems_a_log or report.refused):
        as_log, passes_as_log, _ = _gated(sheets, "log")
        if seems_a_log or passes_as_log:
            report, kind = as_log, "log"
    draft = _draft_in(report)
    check = checks.described(source, sheets, draft.codebook, report, report.refused)
    return FirstDraft(draft, report.draft or "", kind or "survey", check)


def redraft(source: Source, kind: Kind, base: Draft, edited: Codebook) -> tuple[Draft, Codebook]:
    """The new draft, and `edited` with what the user had not touched taken from it."""
    targets = tuple(
        name
        for name, column in base.codebook.columns.items()
        if name in edited.columns and edited.columns[name].role == "target"
        if column.type not in (None, "text") and not column.private
    )
    sheets = checks.read(source, base.codebook, targets)
    targets = tuple(name for name in targets if name in sheets[0].headers)
    report, _, accepted = _gated(sheets, kind, targets)
    draft = _draft_in(report)
    if targets and accepted:
        with suppress(Refused):  # The check says why nothing can be learnt.
            draft = _fit_for_training(draft, _draft_in(accepted.for_training().report))
    return draft, merged(base.codebook, edited, draft.codebook)


def _gated(
    sheets: list[Sheet], kind: Kind, targets: tuple[str, ...] = ()
) -> tuple[GateReport, bool, Accepted | None]:
    """The report, whether the data looks like a log, and the rows if they were accepted."""
    try:
        accepted = run_gate(sheets, kind=kind, targets=targets)
    except Refused as refusal:
        return refusal.report, False, None
    dataset = accepted.for_analysis()
    return dataset.report, is_log(dataset), accepted


def _draft_in(report: GateReport) -> Draft:
    if report.draft is None:
        raise Refused(report)
    return Draft(
        codebook=parse_codebook(report.draft),
        reasons={each.column: each.reason for each in report.guesses},
        doubted=[name for doubt in report.doubts for name in doubt.columns],
    )


def _fit_for_training(draft: Draft, training: Draft) -> Draft:
    """One codebook serves both the report and the model."""
    found = {n: why for n, why in training.reasons.items() if why.code in _FOUND_FOR_TRAINING}
    columns = draft.codebook.columns | {name: training.codebook.columns[name] for name in found}
    return Draft(
        codebook=assembled(draft.codebook, columns, draft.codebook.scales),
        reasons=draft.reasons | found,
        doubted=draft.doubted,
    )


def merged(base: Codebook, edited: Codebook, drafted: Codebook) -> Codebook:
    columns = {}
    renamed = {header for column in edited.columns.values() for header in column.headers}
    for name in dict.fromkeys([*(n for n in drafted.columns if n not in renamed), *edited.columns]):
        was, mine, new = (each.columns.get(name) for each in (base, edited, drafted))
        if was and mine and new:
            columns[name] = _merged_column(was, mine, new)
        elif chosen := (new if mine == was else mine):
            columns[name] = chosen
    for role in SINGLE_ROLES:
        if held := edited.column_with_role(role):
            rivals = [name for name, one in columns.items() if one.role == role and name != held]
            if held in columns and columns[held].role == role:
                columns |= {
                    name: edited.columns.get(name, Column(role="ignore")) for name in rivals
                }
    own = {name: one for name, one in edited.scales.items() if one != base.scales.get(name)}
    deleted = [one for name, one in base.scales.items() if name not in edited.scales]
    settled = {item for scale in (*own.values(), *deleted) for item in scale.items}
    proposed = {name: one for name, one in drafted.scales.items() if settled.isdisjoint(one.items)}
    return assembled(edited, columns, proposed | own)


def _merged_column(base: Column, edited: Column, drafted: Column) -> Column:
    if base.role == "target" and edited.role == "feature":
        # No longer a target, so it is for the draft to say what it is.
        base = base.model_copy(update={"role": "feature"})
    was, mine, new = (each.model_dump() for each in (base, edited, drafted))
    answers = tuple(key for key in was if not any(key in keys for keys in _APART))
    entry: dict[str, Any] = {}
    for keys in (*_APART, answers):
        is_untouched = all(was[key] == mine[key] for key in keys)
        entry |= {key: (new if is_untouched else mine)[key] for key in keys}
    try:
        return Column.model_validate(entry)
    except ValidationError:
        return edited
