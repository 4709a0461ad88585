"""Synthetic problems with several objectives, their best points moved off centre by the seed."""

from collections.abc import Callable

import numpy as np
from optuna import Trial

from .functions import Shape, floats, levy, manhattan, sphere
from .problem import Floats, Objective, Problem

# From positions along the front, in [0, 1], and the offsets of the other variables from their best.
Front = Callable[[Floats, Floats], Floats]


def zdt1(along: Floats, off: Floats) -> Floats:
    g = 1 + 9 * np.abs(off).mean()
    return np.array([along[0], g - np.sqrt(along[0] * g)])


def zdt2(along: Floats, off: Floats) -> Floats:
    g = 1 + 9 * np.abs(off).mean()
    return np.array([along[0], g - along[0] ** 2 / g])


def zdt3(along: Floats, off: Floats) -> Floats:
    first, second = zdt1(along, off)
    return np.array([first, second + 1 - first * np.sin(10 * np.pi * first)])


def dtlz2(along: Floats, off: Floats) -> Floats:
    angles = along * np.pi / 2
    ball = np.append(1, np.cumprod(np.cos(angles))) * np.append(np.sin(angles), 1)
    return np.asarray((1 + off @ off) * ball)


def simplex(along: Floats, off: Floats) -> Floats:
    """DTLZ1's flat front, without its ripples."""
    plane = np.append(1, np.cumprod(along)) * np.append(1 - along, 1)
    return np.asarray((1 + np.abs(off).sum()) * plane)


def shifted(front: Front, dimensions: int, reference: tuple[float, ...]) -> Problem:
    positions = len(reference) - 1

    def build(rng: np.random.Generator) -> Objective:
        optimum = rng.uniform(0.1, 0.9, dimensions - positions)

        def objective(trial: Trial) -> list[float]:
            x = floats(trial, dimensions) / 10 + 0.5
            return list(front(x[:positions], x[positions:] - optimum))

        return objective

    return Problem(f"{front.__name__} {dimensions}-D", build, reference)


def rivals(shape: Shape, dimensions: int, reference: tuple[float, ...]) -> Problem:
    """One shape, with its optimum in a different place for each objective."""

    def build(rng: np.random.Generator) -> Objective:
        optima = rng.uniform(-2, 2, dimensions) + rng.uniform(-2, 2, (len(reference), dimensions))

        def objective(trial: Trial) -> list[float]:
            x = floats(trial, dimensions)
            return [shape(x - optimum) for optimum in optima]

        return objective

    return Problem(f"rival {shape.__name__} {dimensions}-D", build, reference)


def families(shape: Shape, reference: tuple[float, ...]) -> Problem:
    """Like a model search: four families and two switches, each better for some objectives."""
    count = len(reference)

    def build(rng: np.random.Generator) -> Objective:
        floors = rng.uniform(0, 2, (4, 1)) + rng.uniform(0, 2, (4, count))
        optima = rng.uniform(-3, 3, (4, 1, 3)) + rng.uniform(-1, 1, (4, count, 3))
        tolls = rng.uniform(0, 1, (2, 2, count))

        def objective(trial: Trial) -> list[float]:
            family = trial.suggest_categorical("family", range(4))
            x = floats(trial, 3, f"f{family}.")
            on = [int(trial.suggest_categorical(f"switch{i}", [False, True])) for i in range(2)]
            misses = [shape(x - optimum) / 4 for optimum in optima[family]]
            return list(floors[family] + tolls[[0, 1], on].sum(axis=0) + misses)

        return objective

    return Problem(f"families of {shape.__name__}", build, reference)


# For choosing the sampler's constants. The reported problems must never be used for that.
DEVELOPMENT = [
    shifted(zdt1, 8, (1.1, 2)),
    shifted(dtlz2, 7, (1.3,) * 3),
    shifted(simplex, 8, (1.0,) * 5),
    rivals(sphere, 6, (25,) * 2),
    rivals(manhattan, 5, (10,) * 5),
    families(sphere, (7,) * 4),
]

REPORTED = [
    shifted(zdt2, 6, (1.1, 2)),
    shifted(zdt3, 12, (1.1, 3)),
    rivals(levy, 8, (20,) * 2),
    shifted(simplex, 6, (1.2,) * 3),
    rivals(sphere, 10, (50,) * 4),
    shifted(dtlz2, 9, (1.3,) * 5),
    families(manhattan, (7,) * 5),
]
