"""What is left open, and how long items take to close."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toeboard_analysis.logs.factors import is_vague, spoken
from toeboard_analysis.logs.monitor.workflow import Workflow
from toeboard_analysis.logs.periods import bulk_of
from toeboard_analysis.suppression import NOT_GIVEN, POOL, SMALLEST_GROUP, pool_groups, withheld
from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook.column import OTHER
from toeboard_stats.factor import Factor
from toeboard_stats.survival import Survival, kaplan_meier
from toeboard_validation.times import Times

OLD_DAYS = 30
AGE_BANDS = (7, 30, 90, 365)
_FEWEST_OF_A_KIND, _CLOSED_AT_ONCE, _SLOW = 20, 0.99, 3


@dataclass(frozen=True)
class Holding:
    """The open items of one owner, site or kind."""

    name: str
    open: int
    open_over_30_days: int
    with_due_date: int
    overdue: int
    median_days_to_close: float | None


@dataclass(frozen=True, eq=False)
class Backlog:
    workflow: Workflow
    as_of: np.datetime64
    is_open: Mask
    ages: Floats
    """Days from being raised to being closed, or to `as_of` if open; NaN where not known."""
    is_timed: Mask
    """The items that the time to close is estimated from."""
    closed_at_once: int
    """Items left out of it, being of a kind that is closed as it is raised."""

    @cached_property
    def is_old(self) -> Mask:
        return self.is_open & (self.ages > OLD_DAYS)

    @cached_property
    def has_due(self) -> Mask:
        due = self.workflow.due
        return self.is_open & (~np.isnat(due.days) if due else False)

    @cached_property
    def is_overdue(self) -> Mask:
        due = self.workflow.due
        return self.is_open & (due.days < self.as_of if due else False)

    @cached_property
    def survival(self) -> Survival | None:
        return self._survival(np.flatnonzero(self.is_timed))

    def _survival(self, rows: np.ndarray) -> Survival | None:
        rows = rows[self.is_timed[rows]]
        if len(rows) < SMALLEST_GROUP:
            return None
        return kaplan_meier(self.ages[rows], ~self.is_open[rows])

    @cached_property
    def total(self) -> Holding:
        return self._holding("All", np.arange(len(self.ages)))

    def _holding(self, name: str, rows: np.ndarray) -> Holding:
        masks = self.is_open, self.is_old, self.has_due, self.is_overdue
        is_open, old, due, overdue = (int(mask[rows].sum()) for mask in masks)
        curve = self._survival(rows)
        return Holding(name, is_open, old, due, overdue, curve.median if curve else None)

    def by(self, column: Factor) -> list[Holding]:
        """The oldest backlog first. Those with under five open items are pooled."""
        column = column.fill_missing(NOT_GIVEN)
        sizes = column.where(self.is_open).counts
        column = pool_groups(
            column, withheld(sizes) | (sizes == 0) | (np.array(column.labels) == OTHER)
        )
        holdings = [
            self._holding(spoken(column.name, label), rows)
            for label, rows in zip(column.labels, column.rows, strict=True)
        ]
        return sorted(
            (each for each in holdings if each.open >= SMALLEST_GROUP),
            key=lambda each: (each.name == POOL, -each.open_over_30_days, -each.open),
        )

    def slow_kind(self, kind: Factor) -> tuple[str, float] | None:
        """The commonest kind that takes far longer to close than the rest, and its median."""
        if not self.survival or (usual := self.survival.median) is None:
            return None
        sizes = kind.where(self.is_timed).counts
        for at in np.argsort(-sizes, kind="stable")[: (sizes >= _FEWEST_OF_A_KIND).sum()]:
            curve = self._survival(kind.rows[at])
            median = curve.median if curve else None
            if median and median > max(_SLOW * usual, OLD_DAYS) and not is_vague(kind.labels[at]):
                return spoken(kind.name, kind.labels[at]), median
        return None

    def by_age(self) -> list[int]:
        bands = np.searchsorted(AGE_BANDS, self.ages[self.is_open & ~np.isnan(self.ages)])
        return list(np.bincount(bands, minlength=len(AGE_BANDS) + 1).tolist())

    def never_due(self, columns: Sequence[Factor]) -> tuple[str, str, int] | None:
        """The column and level with most open items, of which no item ever has a due date."""
        if (due := self.workflow.due) is None:
            return None
        found = [
            (column.name, label, int(count))
            for column in columns
            for label, count, dated in zip(
                column.labels,
                column.where(self.is_open).counts,
                column.where(~np.isnat(due.days)).counts,
                strict=True,
            )
            if count >= SMALLEST_GROUP and not dated and not is_vague(label)
        ]
        return max(found, key=lambda each: each[2], default=None)


def backlog_of(
    workflow: Workflow, days: Times, kind: Factor | None, as_of: np.datetime64 | None
) -> Backlog:
    """With no `as_of`, at the log's last date. `days` are when each item was raised."""
    is_open, closed = workflow.is_open == 1, np.full(len(days), np.datetime64("NaT", "D"))
    if workflow.closed:
        closed = np.where(workflow.is_open == 0, workflow.closed.days, closed)
    if as_of is None:
        as_of = max(bulk_of(each)[1] for each in (days, closed) if not np.isnat(each).all())
    else:
        is_open |= closed > as_of
    spans = np.where(is_open, as_of, closed) - days
    ages = np.where(spans >= np.timedelta64(0, "D"), spans.astype(np.float64), np.nan)
    ages[~is_open & (closed > as_of)] = np.nan
    is_timed = ~np.isnan(ages) & (workflow.closed is not None)
    at_once = np.zeros(len(days), dtype=bool)
    if kind:
        sizes, quick = kind.counts, kind.where(~is_open & (ages == 0)).counts
        is_quick = (sizes >= _FEWEST_OF_A_KIND) & (quick >= _CLOSED_AT_ONCE * sizes)
        at_once = np.append(is_quick, False)[kind.codes] & (not is_quick[sizes > 0].all())
    return Backlog(workflow, as_of, is_open, ages, is_timed & ~at_once, int(at_once.sum()))
