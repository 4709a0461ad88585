"""What a study has seen so far, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .cube import Cube, Flags, Floats, Indices
from .pareto import ARCHIVE, best_first, fronts

# Sums and differences of values up to this size do not overflow.
LARGEST = 1e300
PENALTY_DISTANCE = 1e4  # beyond the other values, in widths of their range


@dataclass(frozen=True)
class History:
    """Finished trials, oldest first. Every objective is minimised."""

    cube: Cube
    numbers: Indices
    points: Floats
    values: Floats  # NaN for a failed trial; a pruned trial's last report
    pruned_at: Floats  # the last step of a pruned trial, and NaN for any other
    constraints: Floats  # met when at most zero; NaN when not reported

    def __len__(self) -> int:
        return len(self.points)

    def first(self, count: int) -> "History":
        arrays = self.points, self.values, self.pruned_at, self.constraints
        return History(self.cube, self.numbers[:count], *(array[:count] for array in arrays))

    @cached_property
    def losses(self) -> Floats:
        """Finite values on one scale, or NaN for a trial that failed or was as bad as that."""
        pruned = ~np.isnan(self.pruned_at)
        complete = ~pruned & (self.values < np.inf).all(axis=1)
        losses = np.where(complete[:, None], self.values.clip(-LARGEST, LARGEST), np.nan)
        complete &= ~_penalties(losses)
        losses[~complete] = np.nan
        if pruned.any():
            places = _places(self.pruned_at[pruned], self.values[pruned, 0])
            start, width = _band_for_pruned(losses[complete])
            losses[pruned] = start + width * places[:, None]
        return losses

    @cached_property
    def scored(self) -> Flags:
        scored: Flags = ~np.isnan(self.losses[:, 0])
        return scored

    @cached_property
    def violation(self) -> Floats:
        violation: Floats = np.fmax(self.constraints, 0).sum(axis=1)
        return violation

    @cached_property
    def feasible(self) -> Flags:
        feasible: Flags = self.scored & (self.violation == 0)
        return feasible

    @property
    def flat(self) -> bool:
        """Whether nothing tells one trial from another."""
        if not self.scored.all():
            return not self.scored.any()
        same = (self.losses == self.losses[0]).all() and (self.violation == self.violation[0]).all()
        return bool(same)

    @cached_property
    def ranking(self) -> Indices:
        """Rows from best to worst: the feasible, the others by their violation, the failed."""
        if self.feasible.all():
            return best_first(self.losses)
        feasible, rest = np.flatnonzero(self.feasible), np.flatnonzero(~self.feasible)
        rest = rest[np.lexsort((self.violation[rest], ~self.scored[rest]))]
        return np.concatenate([feasible[best_first(self.losses[feasible])], rest])

    @cached_property
    def front(self) -> Indices:
        """The archive's feasible rows that nothing dominates, or else the least infeasible row."""
        if self.losses.shape[1] == 1 or not self.feasible.any():
            return self.ranking[:1]
        rows = self.ranking[: min(self.feasible.sum(), ARCHIVE)]
        front: Indices = rows[fronts(self.losses[rows], depth=1) == 0]
        return front


def _penalties(losses: Floats) -> Flags:
    """Rows holding a worst value so far out, like 1e9, that it can only stand for a failure."""
    worst = np.fmax.reduce(losses, axis=0, initial=-LARGEST)
    others = np.where(losses < worst, losses, np.nan)
    next_worst = np.fmax.reduce(others, axis=0, initial=-LARGEST)
    span = next_worst - np.fmin.reduce(others, axis=0, initial=LARGEST)
    far_out = (span > 0) & (worst - next_worst > PENALTY_DISTANCE * span)
    penalised: Flags = ((losses == worst) & far_out).any(axis=1)
    return penalised


def _places(steps: Floats, reports: Floats) -> Floats:
    """Pruned trials ranked in (0, 1]: the later stopped the better, then by the last report."""
    reports = np.where(np.isnan(reports), np.inf, reports)
    order = np.lexsort((reports, -steps))
    steps, reports = steps[order], reports[order]
    differs = (steps[1:] != steps[:-1]) | (reports[1:] != reports[:-1])
    places = np.ones(len(order))
    places[order[1:]] += differs.cumsum()
    places /= places.max()
    return places


def _band_for_pruned(complete: Floats) -> tuple[Floats, Floats]:
    """From the median complete trial to beyond the worst: a report is of a smaller budget."""
    if not len(complete):
        return np.zeros(1), np.ones(1)
    ordered = np.sort(complete, axis=0)
    best, middle, worst = ordered[0], ordered[len(ordered) // 2], ordered[-1]
    return middle, np.where(worst > best, worst - best, np.where(best != 0, np.abs(best), 1))
