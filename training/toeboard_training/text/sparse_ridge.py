"""Ridge regression on a sparse matrix, by preconditioned conjugate gradients.

scikit-learn's solver takes the outputs one at a time, and so reads the matrix once for each class.
"""

import numpy as np
from scipy.sparse import csr_array

from toeboard_core.arrays import Singles

_MOST_STEPS, _TOLERANCE = 25, 0.02


def sparse_ridge(inputs: csr_array, outputs: Singles, weights: Singles, penalty: float) -> Singles:
    """The coefficients of the centred inputs. Stopping early only shrinks them a little more."""
    total, column = weights.sum(), weights[:, None]
    input_mean, output_mean = weights @ inputs / total, weights @ outputs / total
    squares = csr_array((inputs.data**2, inputs.indices, inputs.indptr), inputs.shape)
    diagonal = ((weights @ squares - total * input_mean**2).clip(0) + penalty)[:, None]

    residual = inputs.T @ ((outputs - output_mean) * column)
    coefficients, direction = np.zeros_like(residual), residual / diagonal
    size = first_size = (residual * direction).sum(axis=0)
    for _ in range(_MOST_STEPS):
        if size.sum() <= _TOLERANCE**2 * first_size.sum():
            break
        centred = inputs @ direction - input_mean @ direction
        curved = inputs.T @ (centred * column) + penalty * direction
        step = size / (direction * curved).sum(axis=0).clip(1e-30)
        coefficients += step * direction
        residual -= step * curved
        scaled, previous = residual / diagonal, size
        size = (residual * scaled).sum(axis=0)
        direction = scaled + size / previous.clip(1e-30) * direction
    return np.asarray(coefficients)
