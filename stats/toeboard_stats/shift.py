"""A test for a change in a mean between two waves, for every kind of question.

Within strata it is the Cochran-Mantel-Haenszel mean-score test, which for a yes/no question in
one stratum is the N-1 chi-square test. The two answers of one person are taken together in its
variance, so it is the paired t-test if everyone answered twice, and also serves if only some did.

With sampling weights, the means and the mix of strata are weighted, and a wave's answers in a
stratum count as Kish's effective number of rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from toeboard_core.arrays import Codes, Floats
from toeboard_stats.intervals import ALPHA, Estimate
from toeboard_stats.variance import sandwich_variance
from toeboard_stats.weights import effective_size, effective_weights, or_ones, subset

_SHUFFLES = 20_000
_ENOUGH_DEPARTURES = 25
"""With this many expected departures from the commonest answer, the approximation holds."""
_GRID = 32


@dataclass(frozen=True, eq=False)
class Answers:
    """One wave's answers to one question."""

    values: Floats
    strata: Codes
    pairs: Codes
    """The same number in each wave for one who is in both, and -1 for anyone else."""
    weights: Floats | None = None
    """Positive, and in any unit."""

    @classmethod
    def plain(cls, values: Floats, weights: Floats | None = None) -> Self:
        return cls(values, np.zeros(len(values), np.intp), np.full(len(values), -1), weights)

    def take(self, rows: NDArray[Any]) -> Self:
        parts = self.values[rows], self.strata[rows], self.pairs[rows]
        return type(self)(*parts, subset(self.weights, rows))

    def unstratified(self) -> Self:
        return replace(self, strata=0 * self.strata)

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @cached_property
    def counts(self) -> Floats:
        """Each answer's part of its stratum's effective size."""
        if self.weights is None:
            return np.ones(len(self.values))
        return effective_weights(self.weights, self.strata)


@dataclass(frozen=True)
class Shift:
    change: float
    low: float
    high: float
    effect: float
    """The change in standard deviations (Cohen's d)."""
    p: float


def shift(old: Answers, new: Answers) -> Shift | None:
    """New minus old, within strata; None when no stratum has answers from both waves."""
    count = max(old.strata.max(initial=0), new.strata.max(initial=0)) + 1
    n_old, mean_old, squares_old = _moments(old, count)
    n_new, mean_new, squares_new = _moments(new, count)
    n = np.maximum(n_old + n_new, 1)
    precisions = n_old * n_new / n
    shared = precisions > 0
    freedom = (n - 2)[shared].sum()
    if freedom < 1:
        return None
    weights = _stratum_weights(old, new, precisions)
    gaps = mean_new - mean_old
    total = float(weights @ gaps)
    squares = squares_old + squares_new + precisions * gaps**2
    if np.sqrt(squares[shared].sum()) <= 1e-9 * np.abs(mean_old).max():
        return Shift(0.0, 0.0, 0.0, 0.0, 1.0)
    spread = np.sqrt(((squares_old + squares_new)[shared].sum() or squares[shared].sum()) / freedom)

    # The larger of the variance if nothing changed and Welch's, which allows unequal spreads.
    old_influence = _influence(old, weights, n_old, mean_old)
    new_influence = _influence(new, weights, n_new, mean_new)
    tilts = weights / np.where(shared, precisions, 1)
    null_variance = (weights * tilts) @ (squares / np.maximum(n - 1, 1))
    welch = float(sandwich_variance(np.append(old_influence, new_influence)))
    unpaired = max(null_variance, welch)
    first, second = partners(old.pairs, new.pairs)
    # The floor is for when everyone moved by the same amount, or not at all.
    floor = total**2 / n[shared].sum() + 1e-12 * unpaired
    if len(first):
        # A continuity floor: if no pair changed, the variance is that of two one-step changes.
        step = np.diff(np.unique(np.append(old.values, new.values))).min()
        floor = max(floor, min(2 * (step * weights.sum() / n_old[shared].sum()) ** 2, unpaired))
    # A person is a cluster, whose influence is that of the new answer less that of the old.
    by_person = np.append(new_influence, -np.delete(old_influence, first))
    by_person[second] -= old_influence[first]
    variance = max(float(sandwich_variance(by_person)) + (unpaired - welch), floor)
    pair_counts = (old.counts[first] + new.counts[second]) / 2
    freedom *= 1 - pair_counts @ shared[old.strata[first]] / n[shared].sum()

    p = float(2 * stdtr(freedom, -abs(total) / np.sqrt(variance)))
    # Those who gave the same answer twice add nothing to the evidence.
    if (
        p < ALPHA
        and _departures(old, new) * weights.sum() * min(variance / unpaired, 1) < _ENOUGH_DEPARTURES
    ):
        # The paired permutation test ignores those who left, so the unpaired one is tried too.
        if old.weights is not None or new.weights is not None:
            old, new = _linearised(old, new, weights, (mean_old, mean_new))
        checks = [_permutation_p(old, new, first[:kept], second[:kept]) for kept in {len(first), 0}]
        p = max(p, min(checks))
    change = Estimate.student(total / weights.sum(), np.sqrt(variance) / weights.sum(), freedom)
    return Shift(change.value, change.low, change.high, float(change.value / spread), p)


def partners(old: Codes, new: Codes) -> tuple[Codes, Codes]:
    """The places in each wave of the numbers that are in both. None is there twice, but for -1."""
    places = np.full(max(old.max(initial=0), new.max(initial=0)) + 2, -1)
    places[new] = np.arange(len(new))
    first = np.flatnonzero((old >= 0) & (places[old] >= 0))
    return first, places[old[first]]


def _moments(wave: Answers, count: int) -> tuple[Floats, Floats, Floats]:
    """Per stratum: effective rows, mean and sum of squared deviations."""
    rows = np.bincount(wave.strata, wave.counts, count).astype(float)
    means = np.bincount(wave.strata, wave.counts * wave.values, count) / np.where(rows, rows, 1)
    squares = np.bincount(wave.strata, wave.counts * (wave.values - means[wave.strata]) ** 2, count)
    return rows, means, squares.astype(float)


def _stratum_weights(old: Answers, new: Answers, precisions: Floats) -> Floats:
    """Mantel and Haenszel's, from the strata's sizes in the population. They add up as these do."""
    sizes = []
    for wave in (old, new):
        own = or_ones(wave.weights, len(wave.values))
        totals = np.bincount(wave.strata, own, len(precisions))
        sizes.append(totals * (effective_size(own) / own.sum()))
    weights = sizes[0] * sizes[1] / np.where(precisions > 0, sizes[0] + sizes[1], 1)
    return np.asarray(weights * (precisions.sum() / weights.sum()))


def _influence(wave: Answers, weights: Floats, rows: Floats, means: Floats) -> Floats:
    """One for each answer. Their squares add up to the variance of the strata's weighted means."""
    # A heavy answer pulls its mean towards itself, and this root restores its residual (HC2).
    roots = np.sqrt(np.maximum(rows[wave.strata] * (rows[wave.strata] - wave.counts), 1e-9))
    terms: Floats = weights[wave.strata] * wave.counts / roots * (wave.values - means[wave.strata])
    return terms


def _linearised(
    old: Answers, new: Answers, weights: Floats, means: tuple[Floats, Floats]
) -> tuple[Answers, Answers]:
    """Unweighted scores that differ between the waves as the weighted answers do."""
    n_old, n_new = (np.bincount(wave.strata, minlength=len(weights)) for wave in (old, new))
    pooled = (n_old * means[0] + n_new * means[1]) / np.maximum(n_old + n_new, 1)
    tilts = weights * (n_old + n_new) / np.maximum(n_old * n_new, 1)

    def scored(wave: Answers, rows: Codes) -> Answers:
        at = wave.strata
        relative = wave.counts * rows[at] / np.bincount(at, wave.counts)[at]
        return Answers(tilts[at] * relative * (wave.values - pooled[at]), at, wave.pairs)

    return scored(old, n_old), scored(new, n_new)


def _departures(old: Answers, new: Answers) -> float:
    """The share of answers that are not the commonest."""
    counts = np.unique(np.concatenate([old.values, new.values]), return_counts=True)[1]
    return float(1 - counts.max() / counts.sum())


def _permutation_p(old: Answers, new: Answers, first: Codes, second: Codes) -> float:
    """The two-sided p-value of a Monte Carlo permutation test.

    The `first` and `second` answers of a person are swapped. The others are permuted within
    their stratum.
    """
    values, strata = np.append(old.values, new.values), np.append(old.strata, new.strata)
    if len(np.unique(values)) > _GRID:
        values = np.round((values - values.min()) / np.ptp(values) * _GRID)
    is_new, is_lone = np.arange(len(values)) >= len(old.values), np.ones(len(values), dtype=bool)
    second = second + len(old.values)
    is_lone[first] = is_lone[second] = False

    rng = np.random.default_rng(0)
    moves = (values[second] - values[first]) / 2
    sizes, counts = np.unique(np.abs(moves[moves != 0]), return_counts=True)
    observed = moves.sum()
    permuted = (2 * rng.binomial(counts, 0.5, (_SHUFFLES, len(counts))) - counts) @ sizes
    for stratum in np.intersect1d(strata[is_lone & is_new], strata[is_lone & ~is_new]):
        rows = is_lone & (strata == stratum)
        deviations, later = values[rows] - values[rows].mean(), is_new[rows]
        answers, counts = np.unique(deviations, return_counts=True)
        observed += deviations[later].sum()
        permuted += rng.multivariate_hypergeometric(counts, later.sum(), _SHUFFLES) @ answers
    return float(np.mean(np.abs(permuted) >= abs(observed) * (1 - 1e-9)))
