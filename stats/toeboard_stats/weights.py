"""Sampling weights. Everywhere, None stands for equal weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Floats


def or_ones(weights: Floats | None, rows: int) -> Floats:
    return np.ones(rows) if weights is None else weights


def subset(weights: Floats | None, rows: NDArray[Any] | slice) -> Floats | None:
    return None if weights is None else weights[rows]


def effective_size(weights: NDArray[Any]) -> float:
    """Kish's (1965): how many rows of equal weight would give a mean as precisely."""
    return float(weights.sum() ** 2 / (np.square(weights).sum() or 1))


def degrees_of_freedom(clusters: Codes, weights: Floats) -> float:
    """One fewer than the clusters, which count for less as their mean weights differ."""
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    return max(effective_size(np.bincount(codes, weights) / sizes) - 1, 1)


def effective_weights(weights: Floats, strata: Codes | None = None) -> Floats:
    """Scaled to add up to their effective size, within each stratum (Potthoff and others, 1992).

    A method that takes weights for counts of rows then credits them with the right evidence.
    """
    strata = np.zeros(len(weights), np.intp) if strata is None else strata
    totals, squares = (np.bincount(strata, each)[strata] for each in (weights, weights**2))
    scaled: Floats = weights * totals / np.where(squares > 0, squares, 1)
    return scaled


def weighted_quantiles(values: Floats, levels: tuple[float, ...], weights: Floats) -> Floats:
    """At Weibull's positions i / (n + 1), with n the effective size. NumPy's cannot weight them."""
    order = np.argsort(values, kind="stable")
    counts = effective_weights(weights[order])
    positions = (counts.cumsum() + (1 - counts) / 2) / (counts.sum() + 1)
    return np.asarray(np.interp(levels, positions, values[order]))
