"""What a study has seen so far, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .cube import Cube, Flags, Floats, Indices
from .pareto import ARCHIVE, best_first, fronts


@dataclass(frozen=True)
class History:
    """Finished trials, oldest first. Every objective is minimised."""

    cube: Cube
    numbers: Indices
    points: Floats
    losses: Floats  # finite, or NaN throughout the row of a failed trial
    constraints: Floats  # met when at most zero; NaN when not reported

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Indices | Flags | slice) -> "History":
        return History(
            self.cube,
            self.numbers[rows],
            self.points[rows],
            self.losses[rows],
            self.constraints[rows],
        )

    @cached_property
    def scored(self) -> Flags:
        return ~np.isnan(self.losses[:, 0])

    @cached_property
    def violation(self) -> Floats:
        violation: Floats = np.fmax(self.constraints, 0).sum(axis=1)
        return violation

    @cached_property
    def feasible(self) -> Flags:
        return self.scored & (self.violation == 0)

    @cached_property
    def ranking(self) -> Indices:
        """Rows from best to worst: the feasible, the others by their violation, the failed."""
        feasible = np.flatnonzero(self.feasible)
        rest = np.flatnonzero(~self.feasible)
        rest = rest[np.lexsort((self.violation[rest], ~self.scored[rest]))]
        return np.concatenate([feasible[best_first(self.losses[feasible])], rest])

    @cached_property
    def front(self) -> Indices:
        """The archive's feasible rows that nothing dominates, or else the least infeasible row."""
        rows = self.ranking[: min(self.feasible.sum(), ARCHIVE)]
        if self.losses.shape[1] == 1 or len(rows) == 0:
            return self.ranking[:1]
        return rows[fronts(self.losses[rows], depth=1) == 0]
