"""Running the studies, and scoring each after every tenth trial."""

from pathlib import Path

import numpy as np
import optuna

from .problem import Floats, Problem, hypervolume
from .rivals import Rival, rivals

EVERY = 10

# For each sampler, seeds x checkpoints.
Curves = dict[str, Floats]


def measure(problem: Problem, seeds: int, folder: Path | None) -> Curves:
    """Regret, or hypervolume for several objectives. Results found in `folder` are reused."""
    return {rival.name: curves_of(problem, rival, seeds, folder) for rival in rivals(problem)}


def curves_of(problem: Problem, rival: Rival, seeds: int, folder: Path | None) -> Floats:
    path = folder / f"{problem.name} - {rival.name} - {seeds}.npy" if folder else None
    if path and path.exists():
        return np.asarray(np.load(path))
    curves = np.array([_curve(problem, rival, seed) for seed in range(seeds)])
    if path:
        np.save(path, curves)
    return curves


def _curve(problem: Problem, rival: Rival, seed: int) -> list[float]:
    study = optuna.create_study(sampler=rival.build(seed), directions=problem.directions)
    study.optimize(problem.instance(seed), rival.trials)
    trials = study.get_trials(deepcopy=False)
    values = np.array([trial.values for trial in trials])
    ends = range(EVERY, rival.trials + 1, EVERY)
    if problem.reference:
        return list(hypervolume(values, problem.reference)[EVERY - 1 :: EVERY])

    # Under noise a study is judged by the true value of the trial that looked best.
    truth = np.array([trial.user_attrs.get("truth", trial.value) for trial in trials])
    broken = [any(value > 0 for value in trial.constraints.values()) for trial in trials]
    values[broken] = truth[broken] = np.inf
    return [truth[values[:end].argmin()] for end in ends]
