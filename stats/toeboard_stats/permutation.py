"""A stratified permutation test of association, computed from its moments and not by shuffling.

The statistic is a sum of covariances over strata in which rows can be swapped:

- the rows that stand alone;
- the rows of each cluster (a site, or one person's repeats), among themselves;
- the means of the clusters, among clusters of about the same size, each counting as one row.

So a question that a whole site answers alike is judged on the number of sites, and one that
differs within sites on the number of people. The tail is a gamma distribution with the statistic's
own skew and a continuity correction, because the normal tail is far too thin when an answer or an
outcome is rare.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from toeboard_core.arrays import Floats
from toeboard_stats.contingency import tally
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import LevelCodes

_NO_VARIANCE = 1e-7
_POWERS = np.arange(1, 5)[:, None, None]


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """An entry for each score of one variable with each score of the other."""

    z: Floats
    skew: Floats
    kurtosis: Floats
    correction: Floats
    """Half the statistic's step, in standard deviations."""

    def tail(self, direction: Floats) -> Floats:
        """The one-sided p-value, upwards (direction 1) or downwards (-1)."""
        z = self.z * direction - self.correction
        # Skew counts only on the long side; heavy tails that it does not explain count on both.
        heaviness = np.maximum(self.skew * direction, 0) ** 2
        heaviness += np.maximum(self.kurtosis - self.skew**2, 0)
        shape = 4 / np.maximum(heaviness, 1e-4)
        gamma = special.gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
        tail: Floats = np.maximum(gamma, special.ndtr(-z))
        return tail


@dataclass(frozen=True, eq=False)
class _Counts:
    """Sets of rows, by their count of each band of both variables."""

    x: Floats
    y: Floats
    copies: Floats
    """How many sets have exactly these counts."""


def stratified_permutation_test(
    table: Floats,
    scores: tuple[Floats, Floats],
    codes: tuple[LevelCodes, LevelCodes],
    design: SamplingDesign,
) -> PermutationTest:
    """`table` counts the two variables' bands; `scores` give a row per band of each."""
    a, b = scores
    alone, within, between = table, np.zeros((4, 1, 1)), np.zeros((4, 1, 1))
    if design.shared_cluster_count:
        shared, clusters = _cluster_counts(codes, table.shape, design)
        alone = table - shared
        if len(clusters.copies):
            within, between = _from_counts(shared, clusters, a, b), _from_means(clusters, a, b)
    lone_rows = _Counts(alone.sum(axis=1)[None], alone.sum(axis=0)[None], np.ones(1))
    by_rows = within + _from_counts(alone, lone_rows, a, b)
    total, variance, third, fourth = by_rows + between
    variance = np.where(variance > _NO_VARIANCE, variance, np.inf)
    spread = np.sqrt(variance)
    # Means of clusters move in steps too fine to need the correction.
    half_step = np.outer(_step(a), _step(b)) / 2 * by_rows[1] / variance
    return PermutationTest(
        total / spread, third / spread**3, fourth / variance**2, half_step / spread
    )


def _step(scores: Floats) -> Floats:
    widest: Floats = np.diff(np.sort(scores, axis=0), axis=0).max(axis=0)
    return widest


def _cluster_counts(
    codes: tuple[LevelCodes, LevelCodes], shape: tuple[int, ...], design: SamplingDesign
) -> tuple[Floats, _Counts]:
    """The table of the clustered rows with both answers, and each cluster's margins."""
    (x, y), (height, width) = (each[design.shared_rows] for each in codes), shape
    clusters, both = design.shared_clusters, (x >= 0) & (y >= 0)
    if not both.all():
        x, y, clusters = x[both], y[both], clusters[both]
    table = tally(x, y, (height, width))
    # Many small clusters have the same counts. A random hash finds them, so each is done once.
    hashes = np.random.default_rng(0).integers(1, 2**44, height + width).astype(np.float64)
    keys = np.bincount(clusters, hashes[x] + hashes[height:][y], design.shared_cluster_count)
    _, first, copies = np.unique(keys, return_index=True, return_counts=True)
    first, copies = first[keys[first] > 0], copies[keys[first] > 0]
    places = np.full(design.shared_cluster_count, -1)
    places[first] = np.arange(len(first))
    clusters = places[clusters]
    kept = clusters >= 0
    x_counts = tally(clusters[kept], x[kept], (len(first), height))
    y_counts = tally(clusters[kept], y[kept], (len(first), width))
    return table, _Counts(x_counts, y_counts, copies.astype(np.float64))


def _from_counts(table: Floats, sets: _Counts, a: Floats, b: Floats) -> Floats:
    x_sums, y_sums = sets.x @ a**_POWERS, sets.y @ b**_POWERS
    return _cumulants(a.T @ table @ b, sets.x.sum(axis=1), sets.copies, x_sums, y_sums)


def _from_means(clusters: _Counts, a: Floats, b: Floats) -> Floats:
    sizes = clusters.x.sum(axis=1, keepdims=True)
    x, y = clusters.x @ a / sizes, clusters.y @ b / sizes
    # A small cluster's means vary more than a large one's, so the two cannot be swapped.
    classes = np.floor(2 * np.log2(sizes[:, 0]))
    strata = (np.unique(classes)[:, None] == classes) * clusters.copies
    x_sums, y_sums = (strata @ np.cumprod([means] * 4, axis=0) for means in (x, y))
    products = (clusters.copies * x.T) @ y
    return _cumulants(products, strata.sum(axis=1), np.ones(len(strata)), x_sums, y_sums)


def _cumulants(
    products: Floats, sizes: Floats, copies: Floats, x_sums: Floats, y_sums: Floats
) -> Floats:
    """The covariance summed over strata, then its second to fourth cumulants under permutation.

    The sums are of the scores' first four powers, by stratum. The fourth is to first order.
    """
    n = np.maximum(sizes, 1)[:, None]
    rows = n * copies[:, None]
    (x1, x2, x3, x4), (y1, y2, y3, y4) = _moments(x_sums / n), _moments(y_sums / n)
    return np.array(
        [
            products - (rows * x1).T @ y1,
            (rows * n / np.maximum(n - 1, 1) * x2).T @ y2,
            (rows * n**2 / np.maximum((n - 1) * (n - 2), 1) * x3).T @ y3,
            (rows * x4).T @ y4 - 6 * (rows * x2**2).T @ y2**2,
        ]
    )


def _moments(raw: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The first four cumulants, from the means of the first four powers."""
    m1, m2, m3, m4 = raw
    variance = m2 - m1**2
    third = m3 - m1 * (3 * variance + m1**2)
    fourth = m4 - m1 * (4 * third + m1 * (6 * variance + m1**2)) - 3 * variance**2
    return m1, variance, third, fourth
