"""Cluster-robust standard errors, from each row's or each cluster's influence on an estimate.

statsmodels has these for a fitted regression only. The tests hold ours to its results.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from toeboard_core.arrays import Codes, Floats, Mask


def sandwich_variance(totals: Floats, clusters: ArrayLike | None = None) -> Floats:
    """From each cluster's total influence, along the last axis (Liang and Zeger, 1986).

    Given the number of `clusters`, it has the small-sample correction G / (G - 1), or CR1.
    """
    variance: Floats = np.square(totals).sum(axis=-1)
    if clusters is None:
        return variance
    count = np.asarray(clusters, dtype=np.float64)
    return variance * count / np.maximum(count - 1, 1)


def jackknife_error(changes: Floats) -> float:
    """From the change in an estimate as each cluster is left out (CR3)."""
    count = len(changes)
    return math.sqrt(sandwich_variance(changes * (count - 1) / count, count))


def cluster_error(
    influence: Floats, clusters: Codes, *, leverage: bool = False, weights: Floats | None = None
) -> tuple[float, int]:
    """The standard error from each row's influence, and its degrees of freedom.

    A large cluster pulls a mean towards itself and hides its own error. `leverage` corrects for
    that, which gives the jackknife's error; with `weights`, a cluster is as large as it is heavy.
    """
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    totals, df = np.bincount(codes, influence).astype(np.float64), max(len(sizes) - 1, 1)
    if leverage:
        shares = np.bincount(codes, weights) / (len(codes) if weights is None else weights.sum())
        return jackknife_error(totals / np.maximum(1 - shares, 1e-12)), df
    return math.sqrt(sandwich_variance(totals, len(sizes))), df


def mean_influence(values: Floats, weights: Floats | None = None) -> tuple[float, Floats]:
    """A weighted (Hájek) mean, and each row's influence on it."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    mean = float(np.average(values, weights=weights))
    return mean, shares * (values - mean)


def weighted_mean(
    values: Floats, clusters: Codes, weights: Floats | None = None
) -> tuple[float, float, int]:
    """The mean, its design-based standard error and degrees of freedom, as R's `svymean`."""
    mean, influence = mean_influence(values, weights)
    return mean, *cluster_error(influence, clusters)


def mean_error(values: Floats, clusters: Codes) -> tuple[float, int]:
    return weighted_mean(values, clusters)[1:]


def jackknife(statistic: Callable[[Mask], float], clusters: Codes) -> tuple[float, float]:
    """Any statistic of the rows that it is given, and its standard error."""
    without = np.array([statistic(clusters != each) for each in np.unique(clusters)])
    return statistic(np.ones(len(clusters), dtype=bool)), jackknife_error(without - without.mean())
