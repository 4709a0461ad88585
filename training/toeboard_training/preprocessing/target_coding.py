"""Turns any mix of targets into columns that one regression can fit, and back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable


@dataclass(frozen=True, eq=False)
class TargetCoding:
    encode: Floats
    """From deviations (truth less baseline) to the columns that are fitted."""
    decode: Floats


def fit_target_coding(
    targets: Sequence[Variable], deviations: Floats, weights: Floats | None
) -> TargetCoding:
    """Gives each target equal variance, then rotates all to their principal components.

    What related targets have in common lands in the first component, where noise averages out.
    The weak components are left to be shrunk hard, and so each target borrows from the others.
    """
    weights = np.ones(len(deviations)) if weights is None else weights
    covariance = deviations.T * weights @ deviations / weights.sum()
    encoders, decoders, start = [], [], 0
    for target in targets:
        width = target.width
        own = covariance[start : start + width, start : start + width]
        # "At least this level" indicators share the order's signal; plain ones would not.
        steps = np.tri(width) if target.kind == "ordinal" else np.eye(width)
        spread = np.sqrt(np.trace(steps.T @ own @ steps)) or 1.0
        encoders.append(steps / spread)
        decoders.append(np.linalg.inv(steps) * spread)
        start += width
    encode, decode = block_diag(*encoders), block_diag(*decoders)
    variances, rotation = np.linalg.eigh(encode.T @ covariance @ encode)
    rotation = rotation[:, variances > 1e-9]
    return TargetCoding(encode @ rotation, rotation.T @ decode)
