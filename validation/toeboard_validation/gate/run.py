"""The gate: runs the codebook's suites, and turns what they find into problems to act on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.derivation import Derivation
from toeboard_core.errors import AnswerError
from toeboard_core.problem import NO_ROWS, Problem
from toeboard_core.reading import alignment
from toeboard_core.text.words import WORD
from toeboard_validation.drafting.private import could_identify
from toeboard_validation.gate.expectations import (
    acceptance_suite,
    answer_suite,
    most_set_aside,
    standardised,
)
from toeboard_validation.gate.verdict import Failure, Verdict, validate
from toeboard_validation.mending import FILE, ROW, WHAT_TO_MEND
from toeboard_validation.pool import Pool

_THREADS = 2  # Arrow and NumPy free the interpreter, but each thread holds a column or two.
_ROWS_FOR_THREADS = 20_000  # On shorter columns they only wait for each other.
_EXTRA_CELLS = "(cells beyond the last header)"
_PROBLEMS_LISTED = 10_000
_ANSWER_SHOWN = 40
_MOST_WORDS_SHOWN = 2
_CONSTANT = (
    "the target has only one value, so there is nothing to predict",
    "choose another target, or add rows with other outcomes",
)
_UNFIT = {
    "time": AnswerError("is not a date", "write it like 2024-03-01"),
    "weight": AnswerError("is not a weight", "give every row a number that is not negative"),
}


@dataclass(frozen=True, eq=False)
class Outcome:
    refusals: Sequence[Problem]
    bad_cells: Sequence[Problem]
    unlisted: int
    is_bad: NDArray[np.bool_]
    values: pd.DataFrame
    """Every variable, for the accepted rows; empty if the data is refused."""
    seconds: Floats | None
    verdicts: Sequence[Verdict]
    constant_targets: Sequence[Problem]
    """They stop a training, but not an analysis."""
    withheld: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    """By column, the bad rows whose cell may hold part of a description."""

    @property
    def documents(self) -> dict[str, object]:
        files = zip(("suite.json", "acceptance-suite.json"), self.verdicts, strict=False)
        results = [verdict.result for verdict in self.verdicts]
        return {**{file: verdict.suite for file, verdict in files}, "result.json": results}

    def without(self, unwanted: NDArray[np.bool_]) -> "Outcome":
        """`unwanted` is by accepted row."""
        is_bad = self.is_bad.copy()
        is_bad[~self.is_bad] = unwanted
        values = self.values[~unwanted].reset_index(drop=True)
        seconds = None if self.seconds is None else self.seconds[~unwanted]
        return replace(self, is_bad=is_bad, values=values, seconds=seconds)


def needed_columns(codebook: Codebook) -> list[str]:
    return [name for name, one in codebook.columns.items() if one.role not in ("ignore", "id")]


def judge(
    pool: Pool, max_bad_share: float, has_prose: bool = False, keeps_records: bool = False
) -> Outcome:
    """With `keeps_records` a bad answer is read as missing, and its row is not set aside."""
    codebook, needed = pool.codebook, needed_columns(pool.codebook)
    derivation = Derivation(codebook, list(codebook.variables.values()))
    answers = np.empty((len(pool), len(derivation.columns)), order="F")
    places = {name: at for at, name in enumerate(derivation.columns)}
    refusals = [
        problem
        for sheet, headers in zip(pool.sheets, pool.headers, strict=True)
        for problem in alignment.repeated_headers(sheet, headers, needed)
    ]

    def parse(name: str) -> pd.Series | pd.Categorical:
        answers[:, places[name]] = pool.read(name)
        return standardised(codebook.columns[name], answers[:, places[name]])

    questions = [name for name in needed if pool.has(name) and codebook.columns[name].holds_answers]
    with ThreadPoolExecutor(_THREADS) as threads:
        each = threads.map if len(pool) >= _ROWS_FOR_THREADS else map
        parsed = dict(zip(questions, each(parse, questions), strict=True))
    columns, seconds = {}, None
    for name in filter(pool.has, needed):
        column = codebook.columns[name]
        if column.holds_answers:
            columns[name] = parsed[name]
        elif column.role == "weight":
            columns[name] = pd.Series(pool.read(name))
        elif column.role == "time":
            try:
                seconds = pool.read(name)
            except AnswerError as error:
                refusals.append(Problem(error.cause, error.remedy, name))
                columns[name] = standardised(column, np.zeros(len(pool)))
            else:
                columns[name] = standardised(column, seconds)
        else:  # Of a group or a description, only its presence is expected.
            columns[name] = pd.Series(np.zeros(len(pool), dtype=np.int8))
    frame = pd.DataFrame(columns, index=range(len(pool)), copy=False)
    verdicts = [validate(answer_suite(codebook, needed), frame)]
    failures = [one for one in verdicts[0].failures if one.check == "cells"]
    # A row with more cells than headers is a fault of the file, which no table can show.
    if len(overlong := np.flatnonzero(pool.extra_cells())):
        failures.insert(0, Failure("cells", _EXTRA_CELLS, overlong))
    is_bad = np.zeros(len(pool), dtype=bool)
    of_rows = [one for one in failures if not (keeps_records and one.column in questions)]
    for failure in failures:
        if failure.column in places:
            answers[failure.rows, places[failure.column]] = np.nan
    for failure in of_rows:
        is_bad[failure.rows] = True
    refusals += _table_problems(pool, verdicts[0].failures)
    values, constant = pd.DataFrame(), []
    if not refusals:
        accepted = _without_rows(answers, is_bad)
        values = pd.DataFrame(
            derivation.apply(accepted), columns=list(codebook.variables), copy=False
        )
        targets = [target.name for target in codebook.targets]
        verdicts.append(validate(acceptance_suite(targets, len(pool), max_bad_share), values))
        if any(failure.check == "share" for failure in verdicts[1].failures):
            refusals.append(_too_many_bad_rows(of_rows, is_bad, max_bad_share))
        else:
            refusals += _spoilt_files(pool, of_rows, is_bad, max_bad_share)
        constant = [
            Problem(*_CONSTANT, f.column) for f in verdicts[1].failures if f.check == "varied"
        ]
    withheld = _stray_prose(pool, failures, overlong) if has_prose else {}
    bad_cells = _cell_problems(pool, failures, withheld)
    unlisted = sum(len(failure.rows) for failure in failures) - len(bad_cells)
    seconds = None if seconds is None else seconds[~is_bad]
    return Outcome(
        refusals, bad_cells, unlisted, is_bad, values, seconds, verdicts, constant, withheld
    )


def _stray_prose(
    pool: Pool, failures: Sequence[Failure], slipped: NDArray[np.intp]
) -> dict[str, NDArray[np.intp]]:
    """Every cell of a row that has slipped sideways, and any bad answer that reads as prose."""
    found = dict.fromkeys(pool.codebook.columns, slipped)
    for failure in (one for one in failures if one.column != _EXTRA_CELLS):
        cells = list(pool.written(failure.column, failure.rows))
        prose = {
            cell
            for cell in set(cells)
            if len(WORD.findall(cell)) > _MOST_WORDS_SHOWN or could_identify(cell)
            if any(map(str.isalpha, cell))
        }
        rows = failure.rows[[cell in prose for cell in cells]]
        found[failure.column] = np.union1d(found[failure.column], rows)
    return found


def _without_rows(answers: Floats, unwanted: NDArray[np.bool_]) -> Floats:
    """In place, as the array may be most of the memory in use."""
    kept = np.flatnonzero(~unwanted)
    if len(kept) < len(answers):
        for column in answers.T:
            column[: len(kept)] = column.take(kept)
    return answers[: len(kept)]


def _table_problems(pool: Pool, failures: Sequence[Failure]) -> Iterator[Problem]:
    if any(failure.check == "rows" for failure in failures):
        yield NO_ROWS
        return
    for failure in failures:
        if failure.check == "columns":
            for sheet, headers in zip(pool.sheets, pool.headers, strict=True):
                if failure.column not in headers:
                    yield alignment.missing_column(sheet, failure.column, headers)
        elif failure.check == "answered":
            remedy = 'export it again with the answers, or set role = "ignore" in the codebook'
            yield Problem("the column is empty", remedy, failure.column)


def _spoilt_files(
    pool: Pool, cells: Sequence[Failure], is_bad: NDArray[np.bool_], limit: float
) -> Iterator[Problem]:
    """Beside a long history, most of a new month would be a small share of the whole."""
    files = pool.files()
    for place, sheet in enumerate(pool.sheets):
        if (own := is_bad[files == place]).sum() > most_set_aside(len(sheet), limit):
            within = [replace(one, rows=one.rows[files[one.rows] == place]) for one in cells]
            problem = _too_many_bad_rows(within, own, limit)
            yield replace(problem, cause=f"in {sheet.name}, {problem.cause}")


def _too_many_bad_rows(
    cells: Sequence[Failure], is_bad: NDArray[np.bool_], limit: float
) -> Problem:
    worst, count = Counter({one.column: len(one.rows) for one in cells}).most_common(1)[0]
    where = "" if worst == _EXTRA_CELLS else f' ({count:,} in "{worst}")'
    return Problem(
        f"{is_bad.sum():,} of {len(is_bad):,} rows have a bad answer{where}, and at most "
        f"{100 * limit:g}% may be set aside",
        "mend them, or add their answers to the codebook",
    )


def _cell_problems(
    pool: Pool, failures: Sequence[Failure], withheld: Mapping[str, NDArray[np.intp]]
) -> list[Problem]:
    """The first of them, in the order of the file."""
    heads = [np.sort(failure.rows)[:_PROBLEMS_LISTED] for failure in failures]
    if not heads:
        return []
    last = np.sort(np.concatenate(heads))[:_PROBLEMS_LISTED][-1]
    order = {name: at for at, name in enumerate([_EXTRA_CELLS, *pool.codebook.columns])}
    found = []
    for failure, head in zip(failures, heads, strict=True):
        rows = head[head <= last]
        problems = _explained(pool, failure.column, rows)
        is_withheld = np.isin(rows, withheld.get(failure.column, []))
        found += [
            ((row, order[failure.column]), replace(one, answer=None) if hidden else one)
            for row, one, hidden in zip(rows, problems, is_withheld, strict=True)
        ]
    return [problem for _, problem in sorted(found, key=lambda pair: pair[0])]


def _explained(pool: Pool, name: str, rows: NDArray[np.intp]) -> Iterator[Problem]:
    if name == _EXTRA_CELLS:
        cause, remedy = "it has more cells than there are headers", alignment.TOO_MANY_CELLS.remedy
        yield from (Problem(cause, remedy, None, row, file) for file, row in pool.places(rows))
        return
    column = pool.codebook.columns[name]
    parser = AnswerParser(column) if column.holds_answers else None
    numbers = pool.read(name)[rows] if column.type == "numeric" else np.full(len(rows), np.inf)
    for cell, number, (file, row) in zip(
        pool.written(name, rows), numbers, pool.places(rows), strict=True
    ):
        answer = number if np.isfinite(number) else cell
        error = parser.explain(answer) if parser else _UNFIT[column.role]
        start = " ".join(cell[: _ANSWER_SHOWN + 1].split())
        quoted = start if len(cell) <= _ANSWER_SHOWN else f"{start}..."
        yield Problem(error.cause, error.remedy, name, row, file, quoted)


def rows_to_mend(pool: Pool, outcome: Outcome) -> pd.DataFrame | None:
    """The answers of the bad rows under the codebook's headers, less those that name people."""
    rows = np.flatnonzero(outcome.is_bad)
    if not len(rows):
        return None
    messages: dict[tuple[str | None, int | None], list[str]] = {}
    for one in outcome.bad_cells:
        said = f'"{one.column}": {one.message}' if one.column else one.message
        messages.setdefault((one.file, one.row), []).append(said)
    places = pool.places(rows)
    about = pd.DataFrame(places, columns=[FILE, ROW])
    about[WHAT_TO_MEND] = [". ".join(messages.get(place, ())) for place in places]
    columns = pool.codebook.columns
    shown = (
        n
        for n in needed_columns(pool.codebook)
        if columns[n].role != "group" and columns[n].type != "text"
    )
    names = [name for name in shown if pool.has(name) and not columns[name].private]
    about = about.assign(**{name: pool.written(name, rows) for name in names})
    for name in outcome.withheld.keys() & names:
        about.loc[np.isin(rows, outcome.withheld[name]), name] = ""
    return about
