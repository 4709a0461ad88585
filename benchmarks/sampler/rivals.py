"""The samplers compared: ours, Optuna's, and controls that take our variant apart."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
from optuna import samplers

from toeboard_core.arrays import Floats
from toeboard_training.sampler import SlimeMouldSampler
from toeboard_training.sampler.cube import Cube

from .problem import Problem

OURS, TPE, NSGA, RANDOM, GP = "Slime mould", "TPE", "NSGA-II", "Random", "GPSampler"


class ScreenedRandom(SlimeMouldSampler):
    """The same surrogate, rounds and candidate count, with candidates drawn uniformly."""

    @staticmethod
    def _moves(cube: Cube, leaders: Floats, agents: Floats, rng: np.random.Generator) -> Floats:
        return rng.random(leaders.shape)


class ScreenedSteps(SlimeMouldSampler):
    """The same, with the obvious local search: normal steps of many sizes from the leaders."""

    @staticmethod
    def _moves(cube: Cube, leaders: Floats, agents: Floats, rng: np.random.Generator) -> Floats:
        sizes = 10 ** rng.uniform(-2.5, -0.5, (len(leaders), 1))
        moved = (leaders + sizes * rng.standard_normal(leaders.shape)).clip(0, 1)
        redrawn = rng.random(leaders.shape) < 1 / len(cube)
        categories = np.where(redrawn, rng.random(leaders.shape), leaders)
        return np.where(cube.categorical, categories, moved)


@dataclass(frozen=True)
class Rival:
    name: str
    build: Callable[[int], samplers.BaseSampler]
    trials: int = 100


def rivals(problem: Problem) -> list[Rival]:
    """Each with its defaults. GPSampler is slow and needs PyTorch, so it does less."""
    several = bool(problem.reference)
    field = [
        Rival(OURS, lambda seed: SlimeMouldSampler(seed=seed)),
        Rival(TPE, lambda seed: samplers.TPESampler(seed=seed)),
        Rival(NSGA, lambda seed: samplers.NSGAIISampler(seed=seed), 200 if several else 100),
        Rival(RANDOM, lambda seed: samplers.RandomSampler(seed=seed)),
        Rival(
            "As published",
            lambda seed: SlimeMouldSampler(seed=seed, variant="published", population=10),
        ),
        Rival("Screened random", lambda seed: ScreenedRandom(seed=seed)),
        Rival("Screened steps", lambda seed: ScreenedSteps(seed=seed)),
    ]
    if not several:
        field.append(Rival("CMA-ES", lambda seed: samplers.CmaEsSampler(seed=seed)))
    if find_spec("torch") and len(problem.reference) <= 2:
        field.append(Rival(GP, lambda seed: samplers.GPSampler(seed=seed), 50))
    return field
