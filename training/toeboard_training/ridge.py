"""Ridge regression that sets its own penalty.

One eigendecomposition gives the whole regularisation path. Each output averages over that path
by marginal likelihood, which is steadier on few rows than picking a penalty by cross-validation.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from toeboard_core.arrays import Floats

Inputs = NDArray[np.float32]

# Ratios of explained to unexplained variance, equally likely beforehand.
_SIGNAL_TO_NOISE = np.geomspace(0.003, 300, 41)
# Bounds the memory that 64-bit copies of the inputs take.
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Ridge:
    coefficients: Floats
    intercept: Floats
    penalties: Floats
    """The typical penalty of each output."""
    left_out: Callable[[], Floats]
    """Computes each training row's prediction from all the other rows."""


def fit_ridge(
    inputs: Inputs, outputs: Floats, weights: Floats | None = None, strength: float = 1.0
) -> Ridge:
    """`strength` multiplies the penalties that the data ask for."""
    weights = np.ones(len(inputs)) if weights is None else weights
    total, root = weights.sum(), np.sqrt(weights)[:, None]
    blocks = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(inputs), _ROWS_AT_ONCE)]
    input_mean = sum(weights[rows] @ inputs[rows] for rows in blocks) / total
    output_mean = weights @ outputs / total
    y = (outputs - output_mean) * root

    def centred() -> Iterator[Floats]:
        return ((inputs[rows] - input_mean) * root[rows] for rows in blocks)

    power, directions = _spectrum(centred(), is_wide=inputs.shape[1] > len(inputs))
    whitening = directions / np.sqrt(power)
    projected = whitening.T @ sum(x.T @ y[rows] for x, rows in zip(centred(), blocks, strict=True))

    grid = max(power.sum() / total, 1e-12) / _SIGNAL_TO_NOISE
    kept = power / (power + grid[:, None])
    unexplained = np.maximum((y**2).sum(axis=0) - kept @ projected**2, 1e-12)
    complexity = np.log1p(power / grid[:, None]).sum(axis=1, keepdims=True)
    posterior = softmax(-0.5 * ((total - 1) * np.log(unexplained) + complexity), axis=0)
    shrinkage = (power / (power + strength * grid[:, None])).T @ posterior
    coefficients = whitening @ (shrinkage * projected)

    def left_out() -> Floats:
        leverage = np.vstack([(x @ whitening) ** 2 @ shrinkage for x in centred()]).clip(max=0.99)
        fitted = np.vstack([x @ coefficients for x in centred()])
        predictions: Floats = output_mean + (fitted - leverage * y) / (1 - leverage) / root
        return predictions

    intercept = output_mean - input_mean @ coefficients
    return Ridge(coefficients, intercept, strength * np.exp(np.log(grid) @ posterior), left_out)


def _spectrum(blocks: Iterator[Floats], is_wide: bool) -> tuple[Floats, Floats]:
    """Squared singular values and right singular vectors, from the smaller Gram matrix."""
    whole = np.vstack(list(blocks)) if is_wide else None
    gram = sum(x.T @ x for x in blocks) if whole is None else whole @ whole.T
    power, vectors = np.linalg.eigh(gram)
    real = power > 1e-12 * max(power[-1], 1e-12)
    power, vectors = power[real], vectors[:, real]
    return power, vectors if whole is None else whole.T @ vectors / np.sqrt(power)
