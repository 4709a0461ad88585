"""Synthetic problems with one objective. Every seed moves the optimum and turns the axes."""

from collections.abc import Callable

import numpy as np
from optuna import Trial
from scipy.stats import special_ortho_group

from .problem import Floats, Objective, Problem

Shape = Callable[[Floats], float]


def sphere(z: Floats) -> float:
    return float(z @ z)


def ellipsoid(z: Floats) -> float:
    return float(np.logspace(0, 3, len(z)) @ z**2)


def rosenbrock(z: Floats) -> float:
    z = z / 2 + 1
    return float((100 * (z[1:] - z[:-1] ** 2) ** 2 + (z[:-1] - 1) ** 2).sum())


def rastrigin(z: Floats) -> float:
    return float((z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum())


def ackley(z: Floats) -> float:
    z = 6 * z
    funnel = 20 * np.exp(-0.2 * np.sqrt((z**2).mean()))
    return float(20 + np.e - funnel - np.exp(np.cos(2 * np.pi * z).mean()))


def plateau(z: Floats) -> float:
    """Three live dimensions, flat away from the optimum."""
    return float(1 - np.exp(-sphere(z[:3]) / 8))


def cliffs(z: Floats) -> float:
    """Values that span many orders of magnitude."""
    return float(np.expm1(2 * np.linalg.norm(z)))


def levy(z: Floats) -> float:
    w = 1 + z / 2
    body = (w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    tail = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return float(np.sin(np.pi * w[0]) ** 2 + body.sum() + tail)


def zakharov(z: Floats) -> float:
    ramp = np.arange(1, len(z) + 1) @ z / 2
    return float(z @ z + ramp**2 + ramp**4)


def griewank(z: Floats) -> float:
    z = 20 * z
    return float(1 + z @ z / 4000 - np.cos(z / np.sqrt(np.arange(1, len(z) + 1))).prod())


def different_powers(z: Floats) -> float:
    return float(np.sqrt((np.abs(z) ** np.linspace(2, 6, len(z))).sum()))


def sharp_ridge(z: Floats) -> float:
    return float(z[0] ** 2 + 100 * np.linalg.norm(z[1:]))


def schaffer(z: Floats) -> float:
    s = np.hypot(z[:-1], z[1:])
    return float((np.sqrt(s) * (1 + np.sin(50 * s**0.2) ** 2)).mean() ** 2)


def styblinski_tang(z: Floats) -> float:
    z = z / 1.5 - 2.903534
    return float(((z**4 - 16 * z**2 + 5 * z) / 2 + 39.166166).sum())


def staircase(z: Floats) -> float:
    return float(np.floor(2 * np.abs(z)).sum() + 0.01 * np.abs(z).max())


def manhattan(z: Floats) -> float:
    return float(np.abs(z).sum())


def floats(trial: Trial, count: int, prefix: str = "x") -> Floats:
    return np.array([trial.suggest_float(f"{prefix}{i}", -5, 5) for i in range(count)])


def shifted(shape: Shape, dimensions: int, *, rotated: bool = True, noise: float = 0) -> Problem:
    def build(rng: np.random.Generator) -> Objective:
        optimum = rng.uniform(-4, 4, dimensions)
        turn = special_ortho_group.rvs(dimensions, random_state=rng) if rotated else None

        def objective(trial: Trial) -> float:
            z = floats(trial, dimensions) - optimum
            value = shape(z if turn is None else turn @ z)
            trial.set_user_attr("truth", value)
            return value + noise * rng.standard_normal()

        return objective

    notes = ", unrotated" * (not rotated) + ", noisy" * bool(noise)
    return Problem(f"{shape.__name__.replace('_', ' ')} {dimensions}-D{notes}", build)


def mixed(shape: Shape, categories: int) -> Problem:
    """Floats, log floats, integers and steps, with categories that each add a cost."""

    def build(rng: np.random.Generator) -> Objective:
        optimum = np.append(rng.uniform(-4, 4, 4), rng.integers(-4, 5, 2))
        costs = [rng.permutation(4) * rng.uniform(0.5, 2) for _ in range(categories)]

        def objective(trial: Trial) -> float:
            x = [
                *floats(trial, 2),
                np.log10(trial.suggest_float("rate", 1e-5, 1e5, log=True)),
                np.log2(trial.suggest_float("decay", 2**-5, 2**5, log=True)),
                trial.suggest_int("depth", -5, 5),
                trial.suggest_float("share", -5, 5, step=0.5),
            ]
            picks = [trial.suggest_categorical(f"c{i}", range(4)) for i in range(categories)]
            return shape(np.array(x) - optimum) + float(
                sum(c[p] for c, p in zip(costs, picks, strict=True))
            )

        return objective

    return Problem(f"mixed {shape.__name__}, {categories} categories", build)


def conditional(shape: Shape, branches: int) -> Problem:
    """Each branch has its own floor and three parameters; a switch adds a fourth."""

    def build(rng: np.random.Generator) -> Objective:
        floors, optima = rng.permutation(branches), rng.uniform(-4, 4, (branches + 1, 3))

        def objective(trial: Trial) -> float:
            branch = trial.suggest_categorical("branch", range(branches))
            value = floors[branch] + shape(floats(trial, 3, f"b{branch}.") - optima[branch]) / 4
            if trial.suggest_categorical("switch", [False, True]):
                return float(value + abs(floats(trial, 1)[0] - optima[-1, 0]) / 2)
            return float(value + 1)

        return objective

    return Problem(f"conditional {shape.__name__}, {branches} branches", build)


def categorical(count: int, levels: int) -> Problem:
    """A chain of categories in which each pair of neighbours has a cost."""

    def build(rng: np.random.Generator) -> Objective:
        pairs = rng.random((count - 1, levels, levels)) + rng.random((count - 1, levels, 1))
        least = np.zeros(levels)
        for costs in pairs:
            least = (least[:, None] + costs).min(axis=0)

        def objective(trial: Trial) -> float:
            picks = [trial.suggest_categorical(f"c{i}", range(levels)) for i in range(count)]
            return float(pairs[np.arange(count - 1), picks[:-1], picks[1:]].sum() - least.min())

        return objective

    return Problem(f"{count} categories of {levels} levels", build)


def constrained(shape: Shape, dimensions: int) -> Problem:
    """Two planes cut off the shape's own optimum. The shape must grow with each |z|."""

    def build(rng: np.random.Generator) -> Objective:
        centre = rng.uniform(-3, 3, dimensions)
        turn = special_ortho_group.rvs(dimensions, random_state=rng)
        least = shape((np.arange(dimensions) < 2).astype(np.float64))

        def objective(trial: Trial) -> float:
            z = turn @ (floats(trial, dimensions) - centre)
            trial.set_constraint("first", 1 - z[0])
            trial.set_constraint("second", 1 - z[1])
            return shape(z) - least

        return objective

    return Problem(f"constrained {shape.__name__} {dimensions}-D", build)


# For choosing the sampler's constants. The reported problems must never be used for that.
DEVELOPMENT = [
    shifted(sphere, 12),
    shifted(ellipsoid, 8),
    shifted(rosenbrock, 8),
    shifted(rosenbrock, 4),
    shifted(rastrigin, 8, rotated=False),
    shifted(rastrigin, 4),
    shifted(ackley, 8),
    shifted(ackley, 18),
    shifted(plateau, 8, rotated=False),
    shifted(manhattan, 16, rotated=False),
    shifted(cliffs, 6),
    shifted(sphere, 5, noise=3),
    mixed(sphere, 3),
    conditional(sphere, 4),
    categorical(8, 4),
    constrained(sphere, 6),
]

REPORTED = [
    shifted(griewank, 4),
    shifted(styblinski_tang, 5, rotated=False),
    shifted(zakharov, 6),
    shifted(schaffer, 6),
    shifted(staircase, 8),
    shifted(levy, 10),
    shifted(sharp_ridge, 12),
    shifted(rastrigin, 15),
    shifted(different_powers, 20),
    shifted(manhattan, 6, noise=1),
    mixed(levy, 4),
    conditional(manhattan, 3),
    categorical(10, 3),
    constrained(ellipsoid, 5),
]
