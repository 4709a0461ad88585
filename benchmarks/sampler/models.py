"""Real tuning jobs on small public data sets, which each seed splits anew.

Every trial fits a model, and its value is the squared error on the held-out rows.
"""

import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
import sklearn
from catboost import CatBoostRegressor
from optuna import Trial
from sklearn import datasets
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from statsmodels.datasets import anes96, modechoice, star98

from .problem import Floats, Objective, Problem

TRAINING_ROWS, MOST_TEST_ROWS = 150, 400

Model = Callable[[Trial, Floats, Floats, Floats], tuple[Floats, float]]
"""From training inputs, outputs and test inputs to predictions and a size between 0 and 1."""


@cache
def _data(name: str) -> tuple[Floats, Floats]:
    if name == "diabetes":
        x, y = datasets.load_diabetes(return_X_y=True)
    elif name == "breast cancer":
        x, y = datasets.load_breast_cancer(return_X_y=True)
    elif name == "digits":
        x, digit = datasets.load_digits(return_X_y=True)
        y = digit % 2
    elif name == "schools":
        table = star98.load_pandas()
        x, y = table.exog, table.endog.NABOVE / table.endog.sum(axis=1)
    else:
        table = {"voters": anes96, "travel": modechoice}[name].load_pandas()
        x, y = table.exog, table.endog
    return scale(np.asarray(x, dtype=float)), scale(np.asarray(y, dtype=float))


def svm(trial: Trial, x: Floats, y: Floats, x_test: Floats) -> tuple[Floats, float]:
    kernel = trial.suggest_categorical("kernel", ["rbf", "sigmoid", "poly"])
    model = SVR(
        kernel=kernel,
        C=trial.suggest_float("C", 1e-2, 1e2, log=True),
        gamma=trial.suggest_float("gamma", 1e-4, 1, log=True),
        epsilon=trial.suggest_float("epsilon", 1e-2, 1, log=True),
        degree=trial.suggest_int("degree", 2, 4) if kernel == "poly" else 3,
        coef0=0 if kernel == "rbf" else trial.suggest_float("coef0", 0, 2),
        tol=1e-2,
        max_iter=20_000,
    ).fit(x, y)
    return model.predict(x_test), len(model.support_) / len(y)


def catboost(trial: Trial, x: Floats, y: Floats, x_test: Floats) -> tuple[Floats, float]:
    trees, depth = trial.suggest_int("iterations", 5, 40), trial.suggest_int("depth", 1, 5)
    model = CatBoostRegressor(
        iterations=trees,
        depth=depth,
        learning_rate=trial.suggest_float("learning_rate", 0.01, 1, log=True),
        l2_leaf_reg=trial.suggest_float("l2_leaf_reg", 0.1, 100, log=True),
        random_strength=trial.suggest_float("random_strength", 0.01, 10, log=True),
        rsm=trial.suggest_float("rsm", 0.2, 1),
        bootstrap_type=trial.suggest_categorical("bootstrap", ["No", "Bayesian", "MVS"]),
        border_count=16,
        thread_count=1,
        logging_level="Silent",
        allow_writing_files=False,
    ).fit(x, y)
    return model.predict(x_test, thread_count=1), trees * depth / 200


def forest(trial: Trial, x: Floats, y: Floats, x_test: Floats) -> tuple[Floats, float]:
    kinds = {"best": RandomForestRegressor, "random": ExtraTreesRegressor}
    model = kinds[trial.suggest_categorical("cuts", list(kinds))](
        n_estimators=12,
        max_depth=trial.suggest_int("max_depth", 1, 12),
        min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 30, log=True),
        max_features=trial.suggest_float("max_features", 0.05, 1),
        max_samples=trial.suggest_float("max_samples", 0.2, 1),
        ccp_alpha=trial.suggest_float("ccp_alpha", 1e-4, 0.1, log=True),
        bootstrap=True,
        random_state=0,
    ).fit(x, y)
    leaves = np.mean([tree.get_n_leaves() for tree in model.estimators_])
    return model.predict(x_test), leaves / len(y)


def network(trial: Trial, x: Floats, y: Floats, x_test: Floats) -> tuple[Floats, float]:
    width, layers = trial.suggest_int("width", 4, 64, log=True), trial.suggest_int("layers", 1, 2)
    model = MLPRegressor(
        hidden_layer_sizes=(width,) * layers,
        activation=trial.suggest_categorical("activation", ["relu", "tanh", "logistic"]),
        alpha=trial.suggest_float("alpha", 1e-4, 10, log=True),
        learning_rate_init=trial.suggest_float("learning_rate", 1e-4, 0.3, log=True),
        batch_size=trial.suggest_int("batch_size", 32, 128, log=True),
        max_iter=15,
        random_state=0,
    ).fit(x, y)
    return model.predict(x_test), width * layers / 128


MODELS: dict[str, Model] = {"SVM": svm, "CatBoost": catboost, "Forest": forest, "Network": network}


def job(model: str, data: str, *, with_size: bool = False) -> Problem:
    def build(rng: np.random.Generator) -> Objective:
        x, y = _data(data)
        order = rng.permutation(len(y))[: TRAINING_ROWS + MOST_TEST_ROWS]
        train, test = np.split(order, [TRAINING_ROWS])

        def objective(trial: Trial) -> float | list[float]:
            with (
                warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
                sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
            ):
                predicted, size = MODELS[model](trial, x[train], y[train], x[test])
            error = float(np.mean((predicted - y[test]) ** 2))
            return [error, size] if with_size else error

        return objective

    if with_size:
        return Problem(f"{model} on {data}, error and size", build, reference=(1, 1))
    return Problem(f"{model} on {data}", build)


# For choosing the sampler's constants. The reported jobs must never be used for that.
DEVELOPMENT = [job(model, data) for model in MODELS for data in ("schools", "travel")]

REPORTED = [
    job("SVM", "diabetes"),
    job("SVM", "digits"),
    job("CatBoost", "diabetes"),
    job("CatBoost", "voters"),
    job("Forest", "breast cancer"),
    job("Forest", "digits"),
    job("Network", "breast cancer"),
    job("Network", "voters"),
    job("SVM", "diabetes", with_size=True),
    job("CatBoost", "breast cancer", with_size=True),
    job("Network", "diabetes", with_size=True),
]
