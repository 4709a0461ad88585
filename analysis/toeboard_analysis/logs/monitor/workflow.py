"""The columns that follow an item from raised to closed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.monitor.choices import Choices
from toeboard_core.arrays import Floats, Mask
from toeboard_core.errors import DataError
from toeboard_core.languages import mentions, pattern, plain, words
from toeboard_stats.factor import Factor
from toeboard_validation.times import Times

_CLOSED = "headers.closed", "logs.finished"
_LEAST_IN_ORDER = 0.9
# More of the closings than this on one day show an export's stamp, or an edit in bulk.
_MOST_ON_ONE_DAY = 0.5


@dataclass(frozen=True, eq=False)
class Dated:
    name: str
    days: Times


@dataclass(frozen=True, eq=False)
class Workflow:
    status: Factor | None
    is_open: Floats
    """By record: 1, 0, or NaN if its status does not say."""
    closed: Dated | None
    is_closing_assumed: bool
    """Whether the date of the last change stands for the closing date."""
    due: Dated | None
    owner: Factor | None
    notes: Sequence[str]


def changing_columns(columns: Columns, choices: Choices) -> set[str]:
    """Those that a later export may have changed."""
    named = (choices.status, choices.closed_date, choices.due_date, choices.owner)
    keys = "logs.status", "logs.closing", "logs.due", "logs.changed", "logs.owner"
    return {
        *(columns.find(name) for name in named if name),
        *(name for name in columns.names if columns.says(name, *keys, "headers.consequence")),
        *(name for name, column in columns.categories.items() if _status_score(columns, column)),
    }


def find_workflow(columns: Columns, date: str, days: Times, choices: Choices) -> Workflow | None:
    """None for a log with neither a status nor a closing date."""

    def dated(named: str | None, key: str, *unless: str) -> Dated | None:
        if named:
            name = columns.find(named)
            if np.isnat(found := columns.dates(name, beside=date)).all() and len(
                columns.sample(name)
            ):
                raise DataError(f'"{name}" holds no dates; write them like 2024-03-01.')
            return Dated(name, found)
        for name in columns.names:
            is_headed = columns.says(name, key) and not (unless and columns.says(name, *unless))
            if name != date and is_headed and columns.holds_dates(name):
                found = columns.dates(name, beside=date)
                if (found >= days).sum() >= 0.6 * (~np.isnat(found) & ~np.isnat(days)).sum():
                    return Dated(name, found)
        return None

    status, notes = _status(columns, choices), []
    closed, is_assumed = dated(choices.closed_date, "logs.closing", "logs.due"), False
    if status is None and closed is None:
        return None
    is_open = np.full(len(days), np.nan)
    if status:
        is_open = np.append(_openness(columns, status, choices.closed_as), np.nan)[status.codes]
    if closed:
        is_open = np.where(np.isnan(is_open), np.isnat(closed.days), is_open)
    elif status and np.isnan(is_open).all():
        raise DataError(f'Say which values of "{status.name}" mean closed, in the options.')
    elif changed := dated(None, "logs.changed"):
        if is_assumed := _shows_closing(columns, changed, days, is_open):
            closed = changed
        else:
            notes.append(
                f"“{changed.name}” moves for reasons other than closing, so it was not taken as "
                "the closing date. If it is one, name it in the options."
            )
    due = dated(choices.due_date, "logs.due")
    return Workflow(status, is_open, closed, is_assumed, due, _owner(columns, choices), notes)


def _status(columns: Columns, choices: Choices) -> Factor | None:
    if choices.status:
        name = columns.find(choices.status)
        return columns.categories.get(name) or columns.written(name)
    if choices.closed_as:
        for column in columns.categories.values():
            if all(_named(columns, column, each).any() for each in choices.closed_as):
                return column
        raise DataError("No column has the values given to --closed-as; name it with --status.")
    # A draft sets aside a status that is the same in every row, as in a list of open items.
    constant = [
        columns.written(name)
        for name in columns.names
        if columns.says(name, "logs.status") and len(columns.sample(name)) == 1
    ]
    candidates = [*columns.categories.values(), *(replace(c, labels=c.levels) for c in constant)]
    best = max(candidates, key=lambda column: _status_score(columns, column), default=None)
    return best if best and _status_score(columns, best) else None


def _status_score(columns: Columns, column: Factor) -> float:
    """Highest for a column that says open or closed and nothing else; 0 for no status at all."""
    openness = _openness(columns, column, ())
    covered = column.counts[~np.isnan(openness)].sum() / len(column.codes)
    listed = words("logs.open").union(*map(words, _CLOSED))
    exact = column.counts @ [plain(label) in listed for label in column.labels] / len(column.codes)
    has_open, has_closed = (openness == 1).any(), (openness == 0).any()
    if columns.says(column.name, "logs.status", "logs.closing"):
        return float(1 + covered + exact) if covered >= 0.5 and (has_closed or exact == 1) else 0
    return float(covered + exact) if covered > 0.9 and has_open and has_closed else 0


def _openness(columns: Columns, status: Factor, closed_as: Sequence[str]) -> Floats:
    """By level."""
    if closed_as:
        closed = [_named(columns, status, each) for each in closed_as]
        for each, places in zip(closed_as, closed, strict=True):
            if not places.any():
                raise DataError(f'"{status.name}" has no value "{each}".')
        return np.asarray(~np.any(closed, axis=0), np.float64)
    is_yes = np.array([plain(label) in words("answers.yes") for label in status.labels])
    if len(is_yes) == 2 and is_yes.any() and columns.says(status.name, *_CLOSED):
        return (~is_yes).astype(np.float64)
    openness = np.array([_says_open(label) for label in status.labels], dtype=np.float64)
    if (
        columns.says(status.name, "logs.status")
        and (openness == 0).any()
        and not (openness == 1).any()
    ):
        return np.nan_to_num(openness, nan=1)
    return openness


def _named(columns: Columns, status: Factor, asked: str) -> Mask:
    spellings = zip(columns.as_typed(status).levels, status.labels, strict=True)
    return np.array([plain(asked) in map(plain, pair) for pair in spellings])


def _says_open(label: str) -> float:
    """The first telling word decides: "awaiting sign-off", but "closed, overdue"."""
    text = plain(label)
    if not (found := pattern("logs.open", *_CLOSED).search(text)):
        return np.nan
    return float(
        mentions(found[0], "logs.open") or mentions(text[: found.start()], "answers.negation")
    )


def _shows_closing(columns: Columns, changed: Dated, days: Times, is_open: Floats) -> bool:
    """Whether the date moves when the status does, and not with every edit."""
    of_closed = changed.days[is_open == 0]
    if not len(of_closed) or (of_closed >= days[is_open == 0]).mean() < _LEAST_IN_ORDER:
        return False
    if np.unique(of_closed, return_counts=True)[1].max() > _MOST_ON_ONE_DAY * len(of_closed):
        return False
    unmoved = changed.days[is_open == 1] == days[is_open == 1]
    return columns.says(changed.name, "logs.status") or bool(
        len(unmoved) and unmoved.mean() >= _LEAST_IN_ORDER
    )


def _owner(columns: Columns, choices: Choices) -> Factor | None:
    if choices.owner:
        return columns.groups(columns.find(choices.owner))
    for keys in (["logs.owner"], ["logs.package", "headers.firm"]):
        for name in columns.names:
            is_named = columns.says(name, *keys) and not columns.says(name, "headers.category")
            if is_named and not columns.holds_dates(name):
                return columns.groups(name)
    return None
