"""A study's finished trials, read into arrays once each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import is_

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from .cube import Floats
from .distributions import Space, param_row, to_cube, to_points
from .history import LARGEST, History

# A range that has not changed for this many trials is taken to be the next trial's too.
SETTLED_AFTER = 30


@dataclass(frozen=True)
class TrialCache:
    """A row per trial. It is only a cache: the storage holds all state."""

    trials: list[FrozenTrial] = field(default_factory=list)
    space: dict[str, BaseDistribution] = field(default_factory=dict)  # the latest distributions
    changed_at: dict[str, int] = field(default_factory=dict)  # the row where a range last changed
    constraint_names: list[str] = field(default_factory=list)
    params: Floats = field(default_factory=lambda: np.empty((0, 0)))
    outcomes: Floats = field(default_factory=lambda: np.empty((0, 0)))
    constraints: Floats = field(default_factory=lambda: np.empty((0, 0)))

    def updated(self, finished: list[FrozenTrial], objectives: int) -> "TrialCache":
        """A cache of these trials, reading only those that this one does not start with."""
        # Storages hand out one object per finished trial, so identity also tells studies apart.
        kept = [*map(is_, self.trials, finished), False].index(False)
        if kept == 0 and self.trials:
            return TrialCache().updated(finished, objectives)
        new = finished[kept:]
        if not new:
            return self

        space, changed_at = dict(self.space), dict(self.changed_at)
        for row, trial in enumerate(new, start=kept):
            for name, distribution in trial.distributions.items():
                if space.get(name, distribution) != distribution:
                    changed_at[name] = row
                space[name] = distribution
        reported = [trial.constraints for trial in new]
        names = list(dict.fromkeys([*self.constraint_names, *(n for c in reported for n in c)]))
        return TrialCache(
            finished,
            space,
            changed_at,
            names,
            _stack(self.params[:kept], [param_row(trial, space) for trial in new]),
            _stack(self.outcomes[:kept], [_outcome(trial, objectives) for trial in new]),
            _stack(
                self.constraints[:kept], [[c.get(n, math.nan) for n in names] for c in reported]
            ),
        )

    def settled_space(self) -> dict[str, BaseDistribution]:
        """The parameters that can be chosen before the objective states their range."""
        since = len(self.trials) - SETTLED_AFTER
        return {n: d for n, d in self.space.items() if self.changed_at.get(n, since) <= since}

    def history(self, space: Space, directions: Sequence[StudyDirection]) -> History:
        """The trials as points, with an axis for each parameter in `space`."""
        cube = to_cube(space)
        columns = {name: column for column, name in enumerate(self.space)}
        signs = [1.0 if way == StudyDirection.MINIMIZE else -1.0 for way in directions]
        return History(
            cube,
            numbers=self.outcomes[:, 0].astype(np.intp),
            points=to_points(cube, self.params[:, [columns[name] for name in space]]),
            values=self.outcomes[:, 2:] * signs,
            pruned_at=self.outcomes[:, 1],
            constraints=self.constraints.clip(-LARGEST, LARGEST),
        )


def _outcome(trial: FrozenTrial, objectives: int) -> list[float]:
    """Its number, the step at which it was pruned, and its values."""
    unknown = [math.nan] * objectives
    if trial.state != TrialState.PRUNED:
        return [trial.number, math.nan, *(trial.values or unknown)]
    if trial.last_step is None:
        return [trial.number, -1, *unknown]
    return [trial.number, trial.last_step, trial.intermediate_values[trial.last_step], *unknown[1:]]


def _stack(old: Floats, rows: Sequence[Sequence[float]]) -> Floats:
    table = np.full((len(old) + len(rows), len(rows[0])), np.nan)
    table[: len(old), : old.shape[1]] = old
    table[len(old) :] = rows
    return table
