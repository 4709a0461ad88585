"""The Optuna sampler: it reads the study, asks for one point and hands back its parameters."""

import zlib
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from .cube import Floats
from .distributions import Space, param_row, to_cube, to_param, to_points
from .moves import mould_moves
from .published import published_move
from .screening import Screening
from .surrogate_cache import SurrogateCache
from .trial_cache import TrialCache

FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)


@dataclass(frozen=True)
class Snapshot:
    """The study as one trial saw it. It never changes, so threads share it without a lock."""

    trial: FrozenTrial
    cache: TrialCache
    running: list[FrozenTrial]


class SlimeMouldSampler(BaseSampler):
    """Slime-mould search for one or several objectives, over any Optuna search space.

    Args:
        seed: The same seed gives the same sequential study. Workers may share one.
        variant: "screened" tries many moves on a Gaussian process and runs the most promising.
            "published" is the algorithm of Li et al. (2020), for reproducing papers.
        population: The trials spread over the space before any move, enqueued ones included.
            For "published" it is also the number of agents.
        n_trials: The length of the study. Only "published" uses it, for its schedule.
    """

    # The benchmark's controls put other moves through the same screening.
    _moves = staticmethod(mould_moves)

    def __init__(
        self,
        *,
        seed: int | None = None,
        variant: Literal["screened", "published"] = "screened",
        population: int = 6,
        n_trials: int = 100,
    ) -> None:
        if variant not in ("screened", "published"):
            raise ValueError(f'variant must be "screened" or "published", not {variant!r}.')
        if population < 2:
            raise ValueError(f"population must be at least 2, not {population}.")
        if n_trials < 1:
            raise ValueError(f"n_trials must be at least 1, not {n_trials}.")
        if seed is not None and seed < 0:
            raise ValueError(f"seed must be at least 0, not {seed}.")
        self._seed = np.random.SeedSequence(seed).entropy
        self._variant = variant
        self._population = population
        self._n_trials = n_trials
        self._snapshot: Snapshot | None = None
        self._surrogates = SurrogateCache()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_snapshot": None, "_surrogates": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _surrogates=SurrogateCache())

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        space = self._read(study, trial).cache.settled_space()
        return {name: d for name, d in space.items() if not d.single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._suggest(study, trial, search_space, stream="") if search_space else {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        wanted = {param_name: param_distribution}
        return self._suggest(study, trial, wanted, stream=param_name)[param_name]

    def _suggest(
        self, study: Study, trial: FrozenTrial, wanted: Space, stream: str
    ) -> dict[str, Any]:
        # A stream per trial: a resumed study goes on as it would have, and workers never collide.
        key = (trial.number, zlib.crc32(stream.encode("utf-8", "surrogatepass")))
        rng = np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=key))
        snapshot = self._read(study, trial)
        if wanted.keys() <= snapshot.cache.space.keys():
            latest = {**snapshot.cache.space, **trial.distributions, **wanted}
            space: Space = {name: latest[name] for name in sorted(snapshot.cache.space)}
            point = self._next_point(study, snapshot, space, rng)
        else:  # No finished trial has this parameter.
            space, point = wanted, rng.random(len(wanted))
        values = dict(zip(space, to_cube(space).to_values(point).tolist(), strict=True))
        return {name: to_param(distribution, values[name]) for name, distribution in wanted.items()}

    def _next_point(
        self, study: Study, snapshot: Snapshot, space: Space, rng: np.random.Generator
    ) -> Floats:
        trial, history = snapshot.trial, snapshot.cache.history(space, study.directions)
        if self._variant == "published":
            return published_move(history, trial.number, self._population, self._n_trials, rng)
        rows = np.array([param_row(each, space) for each in [trial, *snapshot.running]])
        points = to_points(history.cube, rows)
        screening = Screening(history, fixed=points[0], pending=points[1:], rng=rng)
        return screening.choose(self._population, self._moves, self._surrogates)

    def _read(self, study: Study, trial: FrozenTrial) -> Snapshot:
        last = self._snapshot
        if last is not None and last.trial is trial:
            return last
        finished, running = [], []
        for other in study.get_trials(deepcopy=False):
            if other.params and other.state in FINISHED:
                finished.append(other)
            elif other.params and other.number != trial.number:
                running.append(other)
        cache = (last.cache if last else TrialCache()).updated(finished, len(study.directions))
        self._snapshot = snapshot = Snapshot(trial, cache, running)
        return snapshot
