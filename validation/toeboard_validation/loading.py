"""From a user's files to a `Dataset`: read, draft a codebook if there is none, and gate, once."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toeboard_core.arrays import Codes
from toeboard_core.codebook import Codebook
from toeboard_core.codebook.derivation import Derivation
from toeboard_core.errors import CodebookError, DataError, ToeboardError
from toeboard_core.languages import mentions
from toeboard_core.listing import shortened
from toeboard_core.problem import NO_ROWS, Problem
from toeboard_core.reading.file import File
from toeboard_core.reading.layout import UNNAMED
from toeboard_core.reading.sheet import Sheet
from toeboard_core.reading.sources import read_sheet
from toeboard_core.reading.workbook import EVERY_SHEET, SeveralSheets
from toeboard_validation.dataset import Cells, Dataset
from toeboard_validation.descriptions import (
    copy_codes,
    description_notes,
    near_duplicate_codes,
    read_descriptions,
)
from toeboard_validation.design import DesignSearch
from toeboard_validation.drafting import CODE, Draft, Kind, draft_codebook
from toeboard_validation.drafting.doubts import quoted
from toeboard_validation.drafting.growth import left_to_grow
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.drafting.private import FREE_TEXT
from toeboard_validation.drafting.prose import COMMENTS, DESCRIPTION
from toeboard_validation.drafting.roles import FEWEST_GROUPS, GROUP
from toeboard_validation.drafting.scales import propose_scales
from toeboard_validation.duplicates import duplicate_codes, on_one_day
from toeboard_validation.gate.report import GateReport, Refused
from toeboard_validation.kind import is_log
from toeboard_validation.leakage import Leak, find_leaks, named_consequences
from toeboard_validation.linkage import count_repeats, join_codes
from toeboard_validation.mending import with_mended_rows
from toeboard_validation.pool import Pool
from toeboard_validation.pseudonyms import group_key
from toeboard_validation.repeats import without_repeats
from toeboard_validation.selection import EVERY_COLUMN, Selection
from toeboard_validation.targets import with_targets

if TYPE_CHECKING:
    from toeboard_validation.gate.run import Outcome

MAX_BAD_SHARE = 0.05
_FILES_IN_A_TITLE = 3

Changes = Mapping[str, tuple[str, Reason]]
"""By column, a new role and the reason for it."""


def read_files(
    source: Path | Sequence[Path] | pd.DataFrame,
    codebook: Codebook | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    targets: Sequence[str] = (),
) -> list[Sheet]:
    if isinstance(source, pd.DataFrame):
        return [read_sheet(source, codebook)]
    source = [source] if isinstance(source, Path) else source
    if not source:
        raise DataError("No file was given.")
    are_names_distinct = len({path.name for path in source}) == len(source)
    sheets = []
    for path in source:
        name = path.name if are_names_distinct else str(path)
        parts = _worksheets(File.at(path, encoding), codebook, sheet, targets)
        sheets += [
            replace(one, name=f"{name} [{one.tab}]" if len(parts) > 1 else name) for one in parts
        ]
    for first, second in combinations(sheets, 2):
        if len(first) and first.cells.equals(second.cells):
            raise DataError(f"{first.name} and {second.name} hold the same rows; give only one.")
    return with_mended_rows(sheets, codebook)


def _worksheets(
    file: File, codebook: Codebook | None, choice: str | None, targets: Sequence[str]
) -> list[Sheet]:
    try:
        return [read_sheet(file, codebook, sheet=choice, targets=targets)]
    except SeveralSheets as error:
        if choice != EVERY_SHEET:
            remedy = f'Choose one, or "{EVERY_SHEET}" for all, with --sheet or in the workbench.'
            raise SeveralSheets(file.name, error.sheets, remedy) from None
        return [read_sheet(file, codebook, sheet=one, targets=targets) for one in error.sheets]


def run_gate(
    sheets: Sequence[Sheet],
    codebook: Codebook | None = None,
    *,
    targets: Sequence[str] = (),
    name: str | None = None,
    kind: Kind = "survey",
    selection: Selection = EVERY_COLUMN,
    max_bad_share: float = MAX_BAD_SHARE,
    keeps_records: bool = False,
) -> "Accepted":
    """Raises `Refused`. With no codebook, one is drafted as suits the `kind` of data."""
    gate = partial(
        _gate,
        codebook=codebook,
        targets=targets,
        name=name,
        kind=kind,
        selection=selection,
        max_bad_share=max_bad_share,
        keeps_records=keeps_records,
    )
    source = ", ".join(one.name for one in sheets)
    report = GateReport(source, sum(map(len, sheets)), title=_title(sheets))
    accepted = gate(sheets, report)
    if kind == "survey":
        distinct = without_repeats(accepted.pool, accepted.outcome)
        if repeated := report.read - sum(map(len, distinct)):
            # Again, as the copies have also counted in the draft and in the share of bad rows.
            accepted = gate(distinct, replace(report, repeated=repeated))
    codebook, outcome = accepted.pool.codebook, accepted.outcome
    if outcome.refusals:
        if accepted.draft and kind == "survey" and len(outcome.values):
            codebook, _ = _with_scales(codebook, outcome.values)
        raise Refused(accepted.report(codebook, {}, outcome.refusals))
    return accepted


def _title(sheets: Sequence[Sheet]) -> str | None:
    """A DataFrame's name has no ending, and says less than its codebook's."""
    names = []
    for sheet in (one for one in sheets if Path(one.name).suffix):
        tab = f" [{sheet.tab}]" if sheet.tab else ""
        names.append(Path(sheet.name).name.removesuffix(tab) + tab)
    return shortened(names, _FILES_IN_A_TITLE) or None


def _gate(
    sheets: Sequence[Sheet],
    report: GateReport,
    codebook: Codebook | None,
    targets: Sequence[str],
    name: str | None,
    kind: Kind,
    selection: Selection,
    max_bad_share: float,
    keeps_records: bool,
) -> "Accepted":
    draft = None
    if codebook is not None:
        codebook = selection.applied(with_targets(codebook, targets) if targets else codebook)
        named = codebook.model_dump(exclude_defaults=True) | {"name": name or codebook.name}
        codebook = (
            Pool(sheets, Codebook.from_document(named)).with_lists_grown().with_open_lists_filled()
        )
    elif report.read:
        draft = draft_codebook(sheets, targets, name=name, kind=kind, selection=selection)
        codebook = draft.codebook
    else:
        raise Refused(replace(report, problems=[NO_ROWS], refused=True))

    show_warning = warnings.showwarning
    from toeboard_validation.gate import run  # Great Expectations takes seconds to load.

    if warnings.showwarning is not show_warning:
        # Its import diverts all of the caller's warnings to a logger that prints nothing.
        logging.captureWarnings(False)

    if not 0 <= max_bad_share <= 1:
        raise ToeboardError("max_bad_share is a share from 0 to 1, such as 0.1 for a tenth.")
    pool = Pool(sheets, codebook)
    has_prose = bool(codebook.text_features or (draft and (draft.descriptions or draft.comments)))
    outcome = run.judge(pool, max_bad_share, has_prose, keeps_records)
    report = replace(
        report,
        quarantined=int(outcome.is_bad.sum()),
        problems=outcome.bad_cells,
        unlisted=outcome.unlisted,
        simulated=codebook.simulated,
        set_aside=run.rows_to_mend(pool, outcome),
        set_aside_rows=np.flatnonzero(outcome.is_bad),
        suites=outcome.documents,
    )
    return Accepted(pool, outcome, report, draft, kind)


@dataclass(frozen=True, eq=False)
class Accepted:
    """The rows that passed the gate. A model needs more of them than an analysis does."""

    pool: Pool = field(repr=False)
    outcome: "Outcome" = field(repr=False)
    counts: GateReport
    draft: Draft | None
    kind: Kind

    def for_analysis(self) -> Dataset:
        """Any target will do, and two sites are enough to count as groups."""
        changes: dict[str, tuple[str, Reason]] = {}
        if self.draft and self.draft.kind == "survey":
            changes |= _kept_out([leak for leak in self._leaks if leak.is_consequence])
        elif self.draft:
            changes |= _kept_out(named_consequences(self.pool.codebook))
        if self.draft and self.draft.few_sites:
            changes[self.draft.few_sites] = ("group", GROUP)
        return self._dataset(changes, fewest_groups=2)

    def for_training(self, known_leaks: Sequence[Leak] = (), *, reads_text: bool = True) -> Dataset:
        """Targets must vary, and no feature may leak one, or it raises `Refused`.

        `known_leaks` are further features to leave out.
        """
        codebook, refusals = self.pool.codebook, list(self.outcome.constant_targets)
        if any(target.name == "problem" for target in codebook.targets):
            raise CodebookError(
                'Predictions have a column "problem" of their own, so the target needs another '
                'name. Rename it in the file, or in a codebook with headers = ["problem"].'
            )
        changes: dict[str, tuple[str, Reason]] = {}
        if self.draft:
            changes = dict.fromkeys(self.draft.codes, ("ignore", CODE)) | _kept_out(self._leaks)
            if reads_text:
                changes |= dict.fromkeys(self.draft.descriptions, ("feature", DESCRIPTION))
                changes |= dict.fromkeys(self.draft.comments, ("ignore", COMMENTS))
        else:
            refusals += [leak.problem for leak in self._leaks]
        if not reads_text:
            changes |= dict.fromkeys(codebook.text_features, ("ignore", FREE_TEXT))
        changes = _kept_out(known_leaks) | changes
        if refusals:
            raise Refused(self.report(codebook, {}, refusals))
        return self._dataset(changes, FEWEST_GROUPS)

    def report(
        self,
        codebook: Codebook,
        reasons: Mapping[str, Reason],
        refusals: Sequence[Problem] = (),
        notes: Sequence[str] = (),
    ) -> GateReport:
        """`reasons` are for the columns whose role has changed since the gate."""
        draft = self.draft and replace(
            self.draft, codebook=codebook, reasons={**self.draft.reasons, **reasons}
        )
        assumed = draft.notes if draft else _codebook_notes(Pool(self.pool.sheets, codebook))
        return replace(
            self.counts,
            problems=[*refusals, *self.counts.problems],
            refused=bool(refusals),
            notes=[*(note for one in self.pool.sheets for note in one.notes), *assumed, *notes],
            draft=draft.text if draft else None,
            guesses=draft.guesses if draft else (),
        )

    @cached_property
    def _leaks(self) -> list[Leak]:
        # A row's own copy would predict it, and make any feature look like a leak.
        is_copy = (self._duplicates >= 0) & pd.Index(self._duplicates).duplicated()
        values = self.outcome.values[~is_copy] if is_copy.any() else self.outcome.values
        return find_leaks(values, self.pool.codebook, headers=bool(self.draft))

    @cached_property
    def _duplicates(self) -> Codes:
        codes = duplicate_codes(self.outcome.values, self.pool.codebook)
        time, seconds = self.pool.codebook.column_with_role("time") or "", self.outcome.seconds
        is_event_date = self.kind == "log" or mentions(time, "headers.event")
        if seconds is None or not is_event_date or mentions(time, "headers.submitted"):
            return codes
        return on_one_day(codes, seconds)

    def _dataset(self, changes: Changes, fewest_groups: int) -> Dataset:
        # Types and levels stay, so that the user can bring a column back in one line.
        keys: dict[str, dict[str, object]] = {
            name: {"role": role} for name, (role, _) in changes.items()
        }
        for name in (name for name, (_, reason) in changes.items() if reason == DESCRIPTION):
            keys[name]["type"] = "text"
        keys |= {name: {"boolean": True} for name in self.pool.boolean_targets()}
        sheets, outcome = self.pool.sheets, self.outcome
        pool = Pool(sheets, self.pool.codebook.with_columns(keys)) if keys else self.pool
        texts = read_descriptions(pool, ~outcome.is_bad)
        retold, notes, repeats = None, [], self._duplicates
        if texts:
            written = np.column_stack(list(texts.values()))
            retold, copies = near_duplicate_codes(written), copy_codes(written)
            notes = list(description_notes(texts, copies))
            repeats = join_codes(len(copies), [repeats, copies])
        search = DesignSearch(pool, ~outcome.is_bad, outcome.seconds, self._duplicates, retold)
        if pool.codebook.targets:
            search.test(outcome.values, bool(self.draft), fewest_groups)
        codebook, values = search.codebook, outcome.values
        if len(codebook.variables) < values.shape[1]:
            values = values[list(codebook.variables)]
        if self.draft and self.draft.kind == "survey":
            codebook, values = _with_scales(codebook, values)
        reasons = {name: reason for name, (_, reason) in changes.items()} | search.reasons
        report = self.report(codebook, reasons, notes=[*search.notes, *notes])
        design, cells = search.design, Cells(sheets, ~outcome.is_bad)
        key = group_key(search.pool, cells.accepted, design.groups)
        report = replace(report, duplicates=count_repeats(repeats), group_key=key)
        dataset = Dataset(codebook, values, design, report, texts, cells)
        if self.draft and self.kind != "log" and is_log(dataset):
            # The saved draft will meet later exports, whichever command made it.
            saved = self.report(left_to_grow(codebook), reasons).draft
            return replace(dataset, report=replace(report, draft=saved))
        return dataset


def only_present(codebook: Codebook, sheets: Sequence[Sheet]) -> Codebook:
    """Without the columns that the files lack, or the scales that need those."""
    present = set(filter(Pool(sheets, codebook).has, codebook.columns)) or set(codebook.columns)
    document = codebook.model_dump(exclude_defaults=True)
    document["columns"] = {n: c for n, c in document["columns"].items() if n in present}
    scales = document.get("scales", {}).items()
    document["scales"] = {n: scale for n, scale in scales if present >= {*scale["items"]}}
    return Codebook.from_document(document)


def _kept_out(leaks: Sequence[Leak]) -> dict[str, tuple[str, Reason]]:
    return {
        leak.feature.sources[0]: (
            leak.role,
            Reason("consequence" if leak.is_consequence else "leak", f"it {leak.cause}"),
        )
        for leak in leaks
    }


def _with_scales(codebook: Codebook, values: pd.DataFrame) -> tuple[Codebook, pd.DataFrame]:
    """Proposed last, so that no item turns out to be a leak or a group."""
    if not (scales := propose_scales(codebook, values)):
        return codebook, values
    codebook = codebook.model_copy(update={"scales": scales})
    derivation = Derivation(codebook, [codebook.variables[name] for name in scales])
    scores = derivation.apply(values[derivation.columns].to_numpy())
    return codebook, pd.concat([values, pd.DataFrame(scores, columns=list(scales))], axis=1)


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


def load(
    source: Path | Sequence[Path] | pd.DataFrame,
    codebook: Codebook | None = None,
    *,
    sheet: str | None = None,
    **choices: Any,
) -> Accepted:
    """`read_files`, then `run_gate` with these choices."""
    sheets = read_files(source, codebook, sheet, targets=choices.get("targets", ()))
    return run_gate(sheets, codebook, **choices)
