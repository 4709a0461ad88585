"""Simulated answers with a known factor structure."""

import numpy as np


def factor_answers(sizes, rows=400, seed=0, loading=0.7, correlation=0.3):
    """Rows by items, and the keys that say which factor each item is of."""
    rng = np.random.default_rng(seed)
    keys = np.eye(len(sizes)).repeat(sizes, axis=0)
    factors = np.sqrt(correlation) * rng.normal(size=(rows, 1))
    factors = factors + np.sqrt(1 - correlation) * rng.normal(size=(rows, len(sizes)))
    noise = np.sqrt(1 - loading**2) * rng.normal(size=(rows, len(keys)))
    return loading * factors @ keys.T + noise, keys


def untidy_answers():
    """Unequal units, a reversed item, a cross-loading, a misfit, and gaps that depend on x0."""
    values, keys = factor_answers([4, 3, 2])
    values[:, 4] += 0.5 * values[:, 0]
    keys[4, 0] = 1
    values[:, 1] *= -3
    keys[1, 0] = -1
    absent = np.random.default_rng(1).random(values.shape) < 0.05 + 0.2 * (values[:, :1] > 0)
    absent[:, 0] = False
    return np.where(absent, np.nan, values), keys


def weighted_answers(missing=0.0):
    """People who score high on the first item are undersampled, and the model misfits a little."""
    values, keys = factor_answers([4, 4], rows=800)
    rng = np.random.default_rng(2)
    values[:, 4] += 0.4 * values[:, 0]
    weights = np.exp(0.3 * values[:, 0] + 0.5 * rng.normal(size=800))
    return np.where(rng.random(values.shape) < missing, np.nan, values), keys, weights
