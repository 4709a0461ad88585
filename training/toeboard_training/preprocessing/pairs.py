"""Finds the pairs of numbers whose combination explains what an additive model cannot.

After FAST (Lou, Caruana, Gehrke and Hooker, 2013), but over sums, differences, products, ratios
and lexicographic orders, such as that of a month and its days.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from toeboard_core.arrays import Codes, Floats
from toeboard_stats.binning import quantile_bins

# Pairs are sought among the numbers with the largest main effects.
_PAIRED_NUMBERS, _MOST_PAIRS = 8, 8
_MOST_LEADING_VALUES = 32
_SWEEPS, _PRIOR_ROWS = 5, 10
_CLEAR_GAIN = 3.0
"""In standard deviations of a chi-square statistic."""

Combination = dict[int, float]
"""A factor for each of two columns of the basis."""


def useful_pairs(
    basis: Floats, numbers: Sequence[int], logs: Mapping[int, int], outputs: Floats, weights: Floats
) -> list[Floats]:
    """Each as a weight per column of the basis. `logs` gives the column of a number's logarithm."""
    if len(numbers) < 2:
        return []
    count, basis = max(int(len(basis) ** 0.5 / 2), 2), np.asfortranarray(basis)
    binned = [quantile_bins(basis[:, at], count) for at in numbers]
    effects, residuals = _backfitted(binned, outputs, weights)
    strongest = np.argsort(-effects, kind="stable")[:_PAIRED_NUMBERS]
    noise = max(float((weights**2 @ residuals**2).sum() / weights.sum()), 1e-12)

    def gain(combination: Combination) -> float:
        values = sum(factor * basis[:, at] for at, factor in combination.items())
        bins = quantile_bins(np.asarray(values, np.float32), count)
        means = _bin_means(bins, residuals, weights, 1e-12)
        return float((np.bincount(bins, weights) @ means**2).sum() / noise - len(means))

    best = [
        max(((gain(one), one) for one in _combinations(basis, logs, *pair)), key=lambda g: g[0])
        for pair in combinations([numbers[at] for at in strongest], 2)
    ]
    best.sort(key=lambda scored: -scored[0])
    return [
        np.array([combination.get(at, 0.0) for at in range(basis.shape[1])])
        for found, combination in best[:_MOST_PAIRS]
        if found > _CLEAR_GAIN * np.sqrt(2 * count)
    ]


def _combinations(basis: Floats, logs: Mapping[int, int], a: int, b: int) -> Iterator[Combination]:
    ratio = basis[:, a].std() / basis[:, b].std()
    for sign in (1, -1):
        # Numbers of a like spread are probably in one unit.
        yield {a: 1, b: sign * (1 if 0.5 < ratio < 2 else ratio)}
        if a in logs and b in logs:
            yield {logs[a]: 1, logs[b]: sign}
    for first, second in ((a, b), (b, a)):
        if len(values := np.unique(basis[:, first])) <= _MOST_LEADING_VALUES:
            yield {first: 1.03 * np.ptp(basis[:, second]) / np.diff(values).min(), second: 1}


def _backfitted(binned: Sequence[Codes], outputs: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """An additive model of step functions: the variance of each one's effect, and the residuals."""
    residuals = outputs - np.average(outputs, 0, weights)
    steps = [np.zeros((bins.max() + 1, outputs.shape[1])) for bins in binned]
    for _ in range(_SWEEPS):
        for at, bins in enumerate(binned):
            residuals += steps[at][bins]
            steps[at] = _bin_means(bins, residuals, weights, _PRIOR_ROWS)
            residuals -= steps[at][bins]
    effects = [own[bins].var(axis=0).sum() for own, bins in zip(steps, binned, strict=True)]
    return np.array(effects), residuals


def _bin_means(bins: Codes, values: Floats, weights: Floats, prior_rows: float) -> Floats:
    sums = np.column_stack([np.bincount(bins, weights * column) for column in values.T])
    return sums / (np.bincount(bins, weights)[:, None] + prior_rows)
