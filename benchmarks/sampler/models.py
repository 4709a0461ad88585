"""Real tuning of CatBoost and an SVM on scikit-learn's bundled data, split anew by each seed."""

import numpy as np
from catboost import CatBoostRegressor
from optuna import Trial
from sklearn.datasets import load_diabetes
from sklearn.preprocessing import scale
from sklearn.svm import SVR

from .problem import Floats, Objective, Problem

TRAINING_ROWS = 150


def _split(rng: np.random.Generator) -> tuple[Floats, Floats, Floats, Floats]:
    x, y = map(scale, load_diabetes(return_X_y=True))
    train, test = np.split(rng.permutation(len(y)), [TRAINING_ROWS])
    return x[train], y[train], x[test], y[test]


def _svm(trial: Trial) -> SVR:
    kernel = trial.suggest_categorical("kernel", ["rbf", "sigmoid", "poly"])
    return SVR(
        kernel=kernel,
        C=trial.suggest_float("C", 1e-2, 1e2, log=True),
        gamma=trial.suggest_float("gamma", 1e-4, 1, log=True),
        epsilon=trial.suggest_float("epsilon", 1e-2, 1, log=True),
        degree=trial.suggest_int("degree", 2, 4) if kernel == "poly" else 3,
        coef0=0 if kernel == "rbf" else trial.suggest_float("coef0", 0, 2),
        tol=1e-2,
    )


def svm(rng: np.random.Generator) -> Objective:
    x, y, x_test, y_test = _split(rng)
    return lambda trial: float(np.mean((_svm(trial).fit(x, y).predict(x_test) - y_test) ** 2))


def svm_and_size(rng: np.random.Generator) -> Objective:
    x, y, x_test, y_test = _split(rng)

    def objective(trial: Trial) -> list[float]:
        model = _svm(trial).fit(x, y)
        return [np.mean((model.predict(x_test) - y_test) ** 2), len(model.support_) / len(y)]

    return objective


def catboost(rng: np.random.Generator) -> Objective:
    x, y, x_test, y_test = _split(rng)

    def objective(trial: Trial) -> float:
        model = CatBoostRegressor(
            iterations=trial.suggest_int("iterations", 5, 40),
            depth=trial.suggest_int("depth", 1, 5),
            learning_rate=trial.suggest_float("learning_rate", 0.01, 1, log=True),
            l2_leaf_reg=trial.suggest_float("l2_leaf_reg", 0.1, 100, log=True),
            random_strength=trial.suggest_float("random_strength", 0.01, 10, log=True),
            rsm=trial.suggest_float("rsm", 0.2, 1),
            bootstrap_type=trial.suggest_categorical("bootstrap", ["No", "Bayesian", "MVS"]),
            border_count=16,
            thread_count=1,
            logging_level="Silent",
            allow_writing_files=False,
        )
        return float(np.mean((model.fit(x, y).predict(x_test, thread_count=1) - y_test) ** 2))

    return objective


REPORTED = [
    Problem("SVM on diabetes", svm, known_optimum=False),
    Problem("CatBoost on diabetes", catboost, known_optimum=False),
    Problem("SVM error and size", svm_and_size, reference=(1, 1)),
]
