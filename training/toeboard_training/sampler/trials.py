"""Optuna's trials and distributions, read into arrays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from .cube import Cube, Floats
from .history import History

Space = Mapping[str, BaseDistribution]

# Sums and differences of values up to this size do not overflow.
LARGEST = 1e300


@dataclass(frozen=True)
class Ledger:
    """The finished trials of a study, in rows. It is a cache: the storage holds all state."""

    trials: list[FrozenTrial]
    space: dict[str, BaseDistribution]  # each parameter's latest distribution
    varying: frozenset[str]  # parameters whose range differs between trials
    constraint_names: list[str]
    params: Floats
    outcomes: Floats  # a row of `_outcome` per trial
    constraints: Floats

    @classmethod
    def empty(cls, objectives: int) -> "Ledger":
        nothing = np.empty((0, 0))
        return cls([], {}, frozenset(), [], nothing, np.empty((0, 3 + objectives)), nothing)

    def updated(self, finished: list[FrozenTrial]) -> "Ledger":
        """A ledger of these trials, which reads only those that this one does not start with."""
        kept = next(
            (
                row
                for row, (a, b) in enumerate(zip(self.trials, finished, strict=False))
                if a is not b
            ),
            min(len(self.trials), len(finished)),
        )
        if kept == len(self.trials) == len(finished):
            return self
        if kept < len(self.trials) and not {*map(id, self.trials)} <= {*map(id, finished)}:
            return self.empty(self.outcomes.shape[1] - 3).updated(finished)

        new = finished[kept:]
        space, varying, names = dict(self.space), set(self.varying), list(self.constraint_names)
        limits = [trial.constraints for trial in new]
        for trial, limit in zip(new, limits, strict=True):
            for name, distribution in trial.distributions.items():
                if space.get(name, distribution) != distribution:
                    varying.add(name)
                space[name] = distribution
            names += [name for name in limit if name not in names]
        return Ledger(
            finished,
            space,
            frozenset(varying),
            names,
            _stack(self.params[:kept], [param_row(trial, space) for trial in new]),
            _stack(self.outcomes[:kept], [_outcome(trial) for trial in new]),
            _stack(self.constraints[:kept], [[c.get(n, math.nan) for n in names] for c in limits]),
        )

    def history(self, study: Study, space: Space, cube: Cube) -> History:
        """The trials as points of `cube`, whose axes are the parameters in `space`."""
        columns = {name: column for column, name in enumerate(self.space)}
        signs = np.array([1 if d == StudyDirection.MINIMIZE else -1 for d in study.directions])
        return History(
            cube,
            self.outcomes[:, 0].astype(np.intp),
            to_points(cube, self.params[:, [columns[name] for name in space]]),
            _losses(self.outcomes[:, 3:] * signs, self.outcomes[:, 1] > 0, self.outcomes[:, 2]),
            np.clip(self.constraints, -LARGEST, LARGEST),
        )


def to_cube(space: Space) -> Cube:
    low, high, step, log, categorical = np.array([_axis(d) for d in space.values()], dtype=float).T
    return Cube(low, high, step, log > 0, categorical > 0)


def to_points(cube: Cube, params: Floats) -> Floats:
    # A value from a wider range still informs the surrogate, but must not stretch it without end.
    return np.clip(cube.to_unit(params), -1, 2)


def param_row(trial: FrozenTrial, space: Space) -> list[float]:
    params, distributions = trial.params, trial.distributions
    return [
        distributions[name].to_internal_repr(params[name]) if name in params else math.nan
        for name in space
    ]


def to_param(distribution: BaseDistribution, value: float) -> Any:
    if isinstance(distribution, IntDistribution):
        # In integers, because a float cannot hold every value of a wide range.
        steps = (int(value) - distribution.low) // distribution.step
        return min(distribution.low + max(steps, 0) * distribution.step, distribution.high)
    return distribution.to_external_repr(value)


def _axis(distribution: BaseDistribution) -> tuple[float, float, float, bool, bool]:
    if isinstance(distribution, CategoricalDistribution):
        return 0, len(distribution.choices) - 1, 1, False, True
    if isinstance(distribution, FloatDistribution | IntDistribution):
        return distribution.low, distribution.high, distribution.step or 0, distribution.log, False
    raise TypeError(f"SlimeMouldSampler cannot sample from {distribution!r}.")


def _outcome(trial: FrozenTrial) -> list[float]:
    """Its number, whether it was pruned, its last step, then its values if it has any."""
    if trial.state != TrialState.PRUNED:
        return [trial.number, False, 0, *(trial.values or ())]
    step = trial.last_step
    if step is None:
        return [trial.number, True, -1]
    return [trial.number, True, step, trial.intermediate_values[step]]


def _stack(old: Floats, rows: Sequence[Sequence[float]]) -> Floats:
    table = np.full((len(old) + len(rows), max(old.shape[1], *map(len, rows))), np.nan)
    table[: len(old), : old.shape[1]] = old
    for index, row in enumerate(rows, start=len(old)):
        table[index, : len(row)] = row
    return table


def _losses(values: Floats, pruned: Any, steps: Floats) -> Floats:
    """Finite losses on one scale, or NaN for a trial that failed or was infinitely bad."""
    complete = ~pruned & (values < np.inf).all(axis=1)
    losses = np.where(complete[:, None], np.clip(values, -LARGEST, LARGEST), np.nan)
    if pruned.any():
        # A pruned trial's value is of another budget, so only its order is used: the later it
        # was stopped the better, and never better than the median complete trial.
        middle, worst, span = np.zeros(1), np.zeros(1), np.ones(1)
        if complete.any():
            middle, worst = np.median(losses[complete], axis=0), losses[complete].max(axis=0)
            span = middle - losses[complete].min(axis=0)
            span = np.where(span > 0, span, np.where(middle != 0, np.abs(middle), 1))
        keys = np.column_stack([-steps[pruned], np.nan_to_num(values[pruned, 0], nan=np.inf)])
        place = np.unique(keys, axis=0, return_inverse=True)[1].reshape(-1, 1) + 1
        losses[pruned] = middle + (worst - middle + span) * place / place.max()
    return losses
