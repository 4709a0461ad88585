"""Short studies for the sampler's tests."""

import numpy as np
import optuna

from toeboard_training.sampler import SlimeMouldSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def run(objective, trials, *, seed=0, directions=("minimize",), pruner=None, **options):
    sampler = SlimeMouldSampler(seed=seed, **options)
    study = optuna.create_study(sampler=sampler, directions=list(directions), pruner=pruner)
    study.optimize(objective, trials, catch=(ArithmeticError,))
    return study


def floats(trial, count=3, low=0.0, high=1.0):
    return np.array([trial.suggest_float(f"x{i}", low, high) for i in range(count)])


def bowl(trial):
    return float(((floats(trial) - [0.2, 0.7, 0.35]) ** 2).sum())


def model_search(trial):
    """Zero at the "tree" family, depth 7, rate 0.01, with scaling."""
    family = trial.suggest_categorical("family", ["linear", "tree", "kernel"])
    cost = 0.0 if trial.suggest_categorical("scale", [False, True]) else 0.5
    if family == "linear":
        return cost + 1 + trial.suggest_float("penalty", 0, 1)
    if family == "kernel":
        return cost + 0.6 + abs(trial.suggest_float("width", -2, 2, step=0.25) - 1)
    depth = trial.suggest_int("depth", 1, 10)
    rate = trial.suggest_float("rate", 1e-5, 1, log=True)
    return cost + (depth - 7) ** 2 / 20 + (np.log10(rate) + 2) ** 2 / 5


def params(study):
    return [trial.params for trial in study.trials]


def table(study):
    return np.array([list(row.values()) for row in params(study)], dtype=float)
