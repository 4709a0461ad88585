import numpy as np
import pytest
from sklearn import inspection
from sklearn.linear_model import LinearRegression

from toeboard_stats.importance import permutation_importance


def test_it_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3))
    y = X @ [2, 1, 0] + rng.normal(size=500)
    model = LinearRegression().fit(X, y)
    repeats = [rng.permutation(X) for _ in range(30)]
    by_row = permutation_importance(lambda values: (model.predict(values) - y) ** 2, X, repeats)
    theirs = inspection.permutation_importance(
        model, X, y, scoring="neg_mean_squared_error", n_repeats=30, random_state=0
    )
    assert by_row.mean(axis=1) == pytest.approx(theirs.importances_mean, rel=0.05, abs=0.01)


def test_the_columns_of_a_group_move_together():
    twins = np.arange(10.0)[:, None].repeat(2, axis=1)
    rises = permutation_importance(
        lambda values: np.abs(values[:, 0] - values[:, 1]).mean(),
        twins,
        [twins[::-1]],
        [[0], [0, 1]],
    )
    assert rises.tolist() == [5, 0]
