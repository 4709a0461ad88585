"""The Optuna sampler: it reads the study, asks for one point and hands back its parameters."""

import zlib
from typing import Any, Literal

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from .moves import mould_moves
from .published import published_move
from .screening import propose
from .trials import Ledger, Space, param_row, to_cube, to_param, to_points

FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)


class SlimeMouldSampler(BaseSampler):
    """Slime-mould search for one or several objectives, over any Optuna search space.

    Args:
        seed: The same seed gives the same sequential study. Workers may share one.
        variant: "screened" tries many moves on a Gaussian process and runs the most promising.
            "published" is the algorithm of Li et al. (2020), for reproducing papers.
        population: The number of agents, and of trials spread at random before they move.
            Enqueued trials count among them.
        n_trials: The length of the study. Only "published" uses it, for its schedule.
    """

    # The benchmark's controls put other moves through the same screening.
    moves = staticmethod(mould_moves)

    def __init__(
        self,
        *,
        seed: int | None = None,
        variant: Literal["screened", "published"] = "screened",
        population: int = 8,
        n_trials: int = 100,
    ) -> None:
        if variant not in ("screened", "published"):
            raise ValueError(f'variant must be "screened" or "published", not {variant!r}.')
        if population < 2:
            raise ValueError(f"population must be at least 2, not {population}.")
        if n_trials < 1:
            raise ValueError(f"n_trials must be at least 1, not {n_trials}.")
        self._seed = np.random.SeedSequence(seed).entropy
        self._variant = variant
        self._population = population
        self._n_trials = n_trials
        self._ledger: Ledger | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_ledger": None}

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        ledger = self._read(study)
        return {
            name: distribution
            for name, distribution in ledger.space.items()
            if name not in ledger.varying and not distribution.single()
        }

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        params = self._suggest(study, trial, search_space, self._rng(trial, ""))
        return {name: params[name] for name in search_space}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        wanted = {param_name: param_distribution}
        return self._suggest(study, trial, wanted, self._rng(trial, param_name))[param_name]

    def _suggest(
        self, study: Study, trial: FrozenTrial, wanted: Space, rng: np.random.Generator
    ) -> dict[str, Any]:
        """The best next point that agrees with the parameters the trial already has."""
        ledger = self._read(study)
        if wanted.keys() <= ledger.space.keys():
            known = {**ledger.space, **trial.distributions, **wanted}
            space: Space = {name: known[name] for name in sorted(ledger.space)}
            cube = to_cube(space)
            history = ledger.history(study, space, cube)
            if self._variant == "published":
                point = published_move(history, trial.number, self._population, self._n_trials, rng)
            else:
                running = study.get_trials(deepcopy=False, states=(TrialState.RUNNING,))
                others = [t for t in running if t.number != trial.number and t.params]
                rows = to_points(cube, np.array([param_row(t, space) for t in [trial, *others]]))
                point = propose(history, rows[0], rows[1:], self._population, self.moves, rng)
        else:
            space, cube = wanted, to_cube(wanted)
            point = rng.random(len(cube))
        values = cube.to_values(point).tolist()
        return {n: to_param(d, v) for (n, d), v in zip(space.items(), values, strict=True)}

    def _read(self, study: Study) -> Ledger:
        # A ledger never changes once made, so threads can share it without a lock.
        ledger, objectives = self._ledger, len(study.directions)
        if ledger is None or ledger.outcomes.shape[1] != 3 + objectives:
            ledger = Ledger.empty(objectives)
        self._ledger = ledger = ledger.updated(study.get_trials(deepcopy=False, states=FINISHED))
        return ledger

    def _rng(self, trial: FrozenTrial, name: str) -> np.random.Generator:
        # A stream per trial: a resumed study goes on as it would have, and workers never collide.
        key = (trial.number, zlib.crc32(name.encode("utf-8")))
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=key))
