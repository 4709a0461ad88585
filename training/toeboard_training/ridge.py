"""Ridge regression that sets its own penalty.

One eigendecomposition gives the whole regularisation path. Each output averages over that path
by marginal likelihood, which is steadier on few rows than picking a penalty by cross-validation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from toeboard_core.parsing import Floats

Inputs = NDArray[np.float32]

# Ratios of explained to unexplained variance, equally likely beforehand.
_SIGNAL_TO_NOISE = np.geomspace(0.003, 300, 41)


@dataclass(frozen=True, eq=False)
class Ridge:
    coefficients: Floats
    intercept: Floats
    penalties: Floats
    """The typical penalty of each output."""
    left_out: Floats
    """Each training row's prediction from all the other rows."""


def fit_ridge(
    inputs: Inputs, outputs: Floats, weights: Floats | None = None, strength: float = 1.0
) -> Ridge:
    """`strength` multiplies the penalties that the data ask for."""
    weights = np.ones(len(inputs)) if weights is None else weights
    root = np.sqrt(weights)[:, None]
    input_mean, output_mean = weights @ inputs / weights.sum(), weights @ outputs / weights.sum()
    x, y = (inputs - input_mean) * root, (outputs - output_mean) * root
    left, singular, right = _thin_svd(x)
    power, projected = singular**2, left.T @ y

    grid = max(power.sum() / weights.sum(), 1e-12) / _SIGNAL_TO_NOISE
    kept = power / (power + grid[:, None])
    unexplained = np.maximum((y**2).sum(axis=0) - kept @ projected**2, 1e-12)
    complexity = np.log1p(power / grid[:, None]).sum(axis=1, keepdims=True)
    belief = softmax(-0.5 * ((weights.sum() - 1) * np.log(unexplained) + complexity), axis=0)

    shrinkage = (power / (power + strength * grid[:, None])).T @ belief
    coefficients = right @ (shrinkage * projected / singular[:, None])
    leverage = np.minimum(left**2 @ shrinkage, 0.99)
    fitted = left @ (shrinkage * projected)
    return Ridge(
        coefficients,
        intercept=output_mean - input_mean @ coefficients,
        penalties=strength * np.exp(np.log(grid) @ belief),
        left_out=output_mean + (fitted - leverage * y) / (1 - leverage) / root,
    )


def _thin_svd(x: Floats) -> tuple[Floats, Floats, Floats]:
    """By way of the smaller Gram matrix, which is several times faster than LAPACK's SVD."""
    if x.shape[1] > len(x):
        right, singular, left = _thin_svd(x.T)
        return left, singular, right
    power, right = np.linalg.eigh(x.T @ x)
    real = power > 1e-12 * max(power[-1], 1e-12)
    singular, right = np.sqrt(power[real]), right[:, real]
    return x @ (right / singular), singular, right
