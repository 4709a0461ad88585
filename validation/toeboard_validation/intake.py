"""From a user's file to a checked table."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.answers import AnswerParser
from toeboard_core.codebook import Codebook
from toeboard_core.derivation import Derivation
from toeboard_core.errors import CodebookError, DataError
from toeboard_core.problem import NO_ROWS, Problem
from toeboard_core.reading.layout import UNNAMED
from toeboard_core.reading.sheet import Sheet
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.design import Design
from toeboard_validation.drafting import Draft, draft_codebook
from toeboard_validation.drafting.roles import FEWEST_GROUPS
from toeboard_validation.drafting.text import quoted
from toeboard_validation.leakage import find_leaks, without_leaks
from toeboard_validation.pool import Pool
from toeboard_validation.report import GateReport, Refused
from toeboard_validation.table import Table
from toeboard_validation.targets import with_targets

if TYPE_CHECKING:
    from toeboard_validation.gate import Outcome

MAX_BAD_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Checked:
    table: Table
    report: GateReport
    artifacts: dict[str, str] = field(repr=False)
    """Files for the MLflow run, by name. None holds a cell's value."""
    _sheets: Sequence[Sheet] = field(repr=False)
    _accepted: NDArray[np.bool_] = field(repr=False)

    @property
    def notes(self) -> list[str]:
        return list(self.report.notes)

    def spellings(self, name: str) -> pd.Categorical:
        """A column's answers as written, rare ones included: for the terminal, never to store."""
        return Pool(self._sheets, self.table.codebook).labels(name)[self._accepted]

    def identities_beside(self, later: "Checked") -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """A number for each row's id, alike in both tables, and -1 where there is none."""
        pool = Pool([*self._sheets, *later._sheets], later.table.codebook)
        name = pool.codebook.column_with_role("id")
        codes = pool.identities(name) if name else np.full(len(pool), -1)
        first, second = np.split(codes, [len(self._accepted)])
        return first[self._accepted], second[later._accepted]

    def under(self, codebook: Codebook) -> Table | None:
        """The same rows as another codebook reads them; None if they lack one of its columns."""
        pool = Pool(self._sheets, codebook)
        derivation = Derivation(codebook, list(codebook.variables.values()))
        if not all(map(pool.has, derivation.columns)):
            return None
        answers = np.empty((len(self.table), len(derivation.columns)), order="F")
        for at, name in enumerate(derivation.columns):
            parser, read = AnswerParser(codebook.columns[name]), pool.read(name)[self._accepted]
            answers[:, at] = np.where((read < parser.low) | (read > parser.high), np.nan, read)
        values = pd.DataFrame(derivation.apply(answers), columns=list(codebook.variables))
        return replace(self.table, codebook=codebook, values=values)


def check(
    source: Path | Sequence[Path] | pd.DataFrame,
    codebook: Codebook | None = None,
    *,
    targets: Sequence[str] = (),
    sheet: str | None = None,
    name: str | None = None,
    for_training: bool = True,
    is_log: bool = False,
    needs_target: bool = True,
    drop_absent: bool = False,
    max_bad_share: float = MAX_BAD_SHARE,
) -> Checked:
    """Reads, drafts a codebook if there is none, and gates. Raises `Refused`.

    Without `for_training`, targets need not exist or vary, and nothing counts as giving one away.
    With `drop_absent`, columns that the file lacks leave the codebook instead of stopping it.
    """
    sheets = _read(source, codebook, sheet)
    report = GateReport(", ".join(one.name for one in sheets), sum(map(len, sheets)))
    draft = None
    if codebook is None:
        if not report.read:
            raise Refused(replace(report, problems=[NO_ROWS], refused=True))
        draft = draft_codebook(sheets, targets, name=name, for_training=for_training, is_log=is_log)
        codebook = draft.codebook
    else:
        codebook = _adapted(codebook, sheets, targets, name, drop_absent)
    if for_training and needs_target and not codebook.targets:
        raise CodebookError(
            'There is no target. Name one with --target, or set role = "target" in the codebook.'
        )
    if for_training and any(target.name == "problem" for target in codebook.targets):
        raise CodebookError(
            'Predictions have a column "problem" of their own, so the target needs another name. '
            'Rename it in the file, or in a codebook with headers = ["problem"].'
        )

    from toeboard_validation import gate  # Great Expectations takes seconds to load.

    pool = Pool(sheets, codebook)
    varied = [target.name for target in codebook.targets if for_training]
    outcome = gate.run_gate(pool, varied, max_bad_share)
    refusals = list(outcome.refusals)
    design, reasons = None, dict(draft.reasons) if draft else {}
    if not refusals:
        # A log's columns are all kept as they stand; its analysis leaves out what it must.
        is_screened = for_training or (draft is not None and not is_log)
        leaks = find_leaks(outcome.values, codebook, headers=bool(draft)) if is_screened else []
        if draft:
            leaks = [leak for leak in leaks if for_training or leak.is_consequence]
            reasons |= {leak.feature.sources[0]: f"it {leak.cause}" for leak in leaks}
            codebook = without_leaks(codebook, leaks)
        else:
            refusals += [leak.problem for leak in leaks]
        booleans = {name: {"boolean": True} for name in pool.boolean_targets()}
        codebook = codebook.with_columns(booleans) if booleans else codebook
    if not refusals:
        design = Design(Pool(sheets, codebook), ~outcome.is_bad, outcome.values, outcome.seconds)
        if codebook.targets:
            design.search(draft is not None, FEWEST_GROUPS if for_training else 2)
        codebook, reasons = design.codebook, reasons | design.reasons
        if for_training and needs_target and not codebook.features:
            refusals.append(Problem("no column is left to predict from", "add some questions"))
    draft = draft and Draft(codebook, reasons)
    notes = [note for one in sheets for note in one.notes]
    notes += draft.notes if draft else _codebook_notes(Pool(sheets, codebook))
    notes += [*design.notes, *design.repeat_notes] if design else []
    report = replace(
        report,
        quarantined=int(outcome.is_bad.sum()),
        problems=[*refusals, *outcome.bad_cells],
        unlisted=outcome.unlisted,
        notes=notes,
        refused=bool(refusals),
        simulated=codebook.simulated,
        set_aside=gate.rows_to_mend(pool, outcome),
        draft=draft.text if draft else None,
    )
    if refusals or design is None:
        raise Refused(report)
    return Checked(design.table(), report, _artifacts(report, outcome), sheets, ~outcome.is_bad)


def _read(
    source: Path | Sequence[Path] | pd.DataFrame, codebook: Codebook | None, sheet: str | None
) -> list[Sheet]:
    if isinstance(source, Path | pd.DataFrame):
        return [read_sheet(source, codebook, sheet=sheet)]
    if not source:
        raise DataError("No file was given.")
    sheets = [read_sheet(path, codebook, sheet=sheet) for path in source]
    if len({one.name for one in sheets}) < len(sheets):
        sheets = [replace(one, name=str(path)) for one, path in zip(sheets, source, strict=True)]
    for first, second in combinations(sheets, 2):
        if len(first) and first.cells.equals(second.cells):
            raise DataError(f"{first.name} and {second.name} hold the same rows; give only one.")
    return sheets


def _adapted(
    codebook: Codebook,
    sheets: Sequence[Sheet],
    targets: Sequence[str],
    name: str | None,
    drop_absent: bool,
) -> Codebook:
    if targets:
        codebook = with_targets(codebook, targets)
    document = codebook.model_dump(exclude_defaults=True)
    document["name"] = name or codebook.name
    pool = Pool(sheets, codebook)
    if drop_absent and (present := set(filter(pool.has, codebook.columns))):
        document["columns"] = {n: c for n, c in document["columns"].items() if n in present}
        scales = document.get("scales", {}).items()
        document["scales"] = {n: scale for n, scale in scales if present >= {*scale["items"]}}
    return Pool(sheets, Codebook.from_document(document)).with_open_lists_filled()


def _codebook_notes(pool: Pool) -> Iterator[str]:
    undeclared = [
        header
        for sheet, matched in zip(pool.sheets, pool.headers, strict=True)
        for header in sheet.headers
        if header not in {*matched.values()} and not header.startswith(UNNAMED)
    ]
    if undeclared:
        yield f"Set aside (not in the codebook): {quoted(list(dict.fromkeys(undeclared)))}."
    variables = pool.codebook.variables.values()
    if items := [variable.name for variable in variables if variable.role == "item"]:
        yield f"Not features, as they share answers with a target: {quoted(items)}."
    if (identifier := pool.codebook.column_with_role("id")) and not pool.has(identifier):
        yield f"A file lacks the id {quoted([identifier])}, so its repeats cannot be seen."


def _artifacts(report: GateReport, outcome: "Outcome") -> dict[str, str]:
    unquoted = [replace(problem, answer=None) for problem in report.problems]
    documents = {
        "gate/suite.json": outcome.verdicts[0].suite,
        "gate/acceptance-suite.json": outcome.verdicts[1].suite,
        "gate/result.json": [verdict.result for verdict in outcome.verdicts],
        "gate/summary.json": replace(report, problems=unquoted).to_json(),
    }
    return {
        file: json.dumps(document, indent=1, default=lambda number: number.item())
        for file, document in documents.items()
    }
