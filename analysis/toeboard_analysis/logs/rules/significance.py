"""How sure each rule is: intervals, and a test corrected for the whole search.

Where cases share a site or a person, every figure is at least as cautious as for independent
cases. A rule must then hold across the clusters or, if they are few, inside them. A rule that names
a site speaks of that site, so for it the sites are fixed and only their people vary.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from toeboard_analysis.logs.rules.blocks import Blocks
from toeboard_analysis.logs.rules.fisher import fisher_p
from toeboard_analysis.logs.rules.mining import Mined
from toeboard_core.arrays import Floats
from toeboard_stats.intervals import ALPHA, Z_95, wilson_interval
from toeboard_stats.permutation import PermutationTest
from toeboard_stats.variance import sandwich_variance

BATCH_COUNTS = 1_000_000
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Significance:
    """An entry per rule. Intervals are 95%, as rows of low and high."""

    confidence_interval: Floats
    lift_interval: Floats
    p: Floats
    p_corrected: Floats


@dataclass(frozen=True, eq=False)
class _Counts:
    """Each by rule, stratum and block."""

    given: Floats
    then: Floats
    both: Floats
    cases: Floats

    def summed(self, axes: int | tuple[int, ...]) -> "_Counts":
        return _Counts(*(each.sum(axes, keepdims=True) for each in vars(self).values()))

    def excess(self, whole: "_Counts") -> Floats:
        """Each block's part in the count of both beyond what independence in `whole` gives."""
        if_share, then_share = whole.given / whole.cases, whole.then / whole.cases
        expected = self.given * then_share + (self.then - self.cases * then_share) * if_share
        return self.both - expected


def assess_rules(blocks: Blocks, mined: Mined, names_site: NDArray[np.bool_]) -> Significance:
    count = len(mined.rules) * blocks.sizes.size // BATCH_COUNTS + 1
    batches = zip(*(np.array_split(each, count) for each in (mined.rules, names_site)), strict=True)
    p, effective_cases, half_width = np.hstack(
        [_uncertainty(blocks, mined.block_counts[rules.T], named) for rules, named in batches]
    )
    given, then, both = mined.counts[mined.rules.T]
    lift = both / given * blocks.sizes.sum() / then
    return Significance(
        np.column_stack(wilson_interval(both / given * effective_cases, effective_cases)),
        lift[:, np.newaxis] * np.exp(np.outer(half_width, [-1, 1])),
        p,
        np.minimum(1, p * _bonferroni_factors(mined)),
    )


def _bonferroni_factors(mined: Mined) -> Floats:
    """Bonferroni's factor over every rule that the frequent items could form, found or not.

    Each length gets half the error rate of the one before (after Webb's layered critical values).
    """
    lengths = np.array([len(itemset) for itemset in mined.itemsets])
    itemsets = special.comb(np.count_nonzero(lengths == 1), lengths)
    layer = 2.0 ** (lengths - 1)
    ways_to_split = layer - 1
    return np.asarray(itemsets * ways_to_split * layer)[mined.rules[:, 2]]


def _uncertainty(
    blocks: Blocks, counted: NDArray[np.int32], names_site: NDArray[np.bool_]
) -> Floats:
    """Three rows: p, the effective sample size of the "if", and the log lift's half-width."""
    given, then, both = counted.reshape(3, -1, *blocks.sizes.shape).astype(float)
    counts = _Counts(given, then, both, blocks.sizes[np.newaxis].astype(float))
    independent = _as_independent(counts.summed((1, 2)))
    if not blocks.clustered:
        return independent
    by_set = _Counts(*(each.sum(axis=2)[:, np.newaxis] for each in vars(counts).values()))
    across = _cluster_robust(by_set, independent)
    if len(blocks.strata):
        inside = _mantel_haenszel_p(
            _Counts(*(each[:, blocks.strata] for each in vars(counts).values()))
        )
        # Two ways to pass, so each has half the error rate.
        across[0] = np.clip(2 * np.minimum(across[0], inside), independent[0], 1)
    if blocks.are_nested:
        return np.where(names_site, _cluster_robust(counts, independent), across)
    return np.where(names_site, independent, across)


def _as_independent(whole: _Counts) -> Floats:
    given, then, both, cases = (each.ravel() for each in vars(whole).values())
    p = fisher_p(both, given, then, cases)
    variance = 1 / both - 1 / given - 1 / then - 1 / cases + 2 * both / (given * then)
    return np.array([p, given, Z_95 * np.sqrt(np.maximum(variance, 0))])


def _cluster_robust(counts: _Counts, independent: Floats) -> Floats:
    """As `_uncertainty`, from the variance between blocks wherever that is the more cautious."""
    whole, (p, given, half_width) = counts.summed((1, 2)), independent
    # Degrees of freedom come from Kish's effective number of blocks that hold the "if".
    effective_blocks = given**2 / (counts.given**2).sum(axis=(1, 2))
    df = np.maximum(effective_blocks - 1, 1)
    quantile = special.stdtrit(df, 1 - ALPHA / 2)

    def variance(terms: Floats) -> Floats:
        return sandwich_variance(terms.reshape(len(terms), math.prod(terms.shape[1:])), df + 1)

    influence = (
        counts.both / whole.both
        - counts.given / whole.given
        - counts.then / whole.then
        + counts.cases / whole.cases
    )
    half_width = quantile * np.maximum(half_width / Z_95, np.sqrt(variance(influence)))

    confidence = whole.both / whole.given
    binomial = (whole.both * (1 - confidence)).ravel()
    inflation = variance(counts.both - confidence * counts.given) / np.maximum(binomial, _TINY)
    # After Korn and Graubard. With no exception to show the spread, a block counts as one case.
    effective_cases = given / np.maximum(inflation, 1) * (Z_95 / quantile) ** 2 * (binomial > 0)
    p = np.maximum(p, _student_p(counts.excess(whole), counts.cases > 0))
    return np.array([p, np.maximum(effective_cases, effective_blocks), half_width])


def _mantel_haenszel_p(counts: _Counts) -> Floats:
    """Cochran, Mantel and Haenszel's test, with a tail that allows for rare items."""
    whole = counts.summed(2)
    excess, n = counts.excess(whole), whole.cases
    a, b = whole.given / n, whole.then / n
    spread_a, spread_b = a * (1 - a), b * (1 - b)
    second = spread_a * spread_b * n**2 / np.maximum(n - 1, 1)
    third = second * (1 - 2 * a) * (1 - 2 * b) * n / np.maximum(n - 2, 1)
    fourth = second * ((1 - 6 * spread_a) * (1 - 6 * spread_b) - 6 * spread_a * spread_b)
    total, variance, third, fourth = (x.sum(axis=(1, 2)) for x in (excess, second, third, fourth))
    error = np.sqrt(np.where(variance > _TINY, variance, np.inf))
    test = PermutationTest(total / error, third / error**3, fourth / error**4, 0.5 / error)
    p = test.tail(np.ones(len(total)))
    return np.maximum(p, _student_p(excess, counts.cases > 0)) if excess.shape[2] > 1 else p


def _student_p(excess: Floats, filled: NDArray[np.bool_]) -> Floats:
    """A one-sided stratified t-test of the blocks' excesses, with Satterthwaite's df."""
    blocks = filled.sum(axis=2)
    totals, df = excess.sum(axis=2), np.maximum(blocks - 1, 1)
    # A stratum of one block shows no spread, so its excess is left uncentred.
    centred = excess - (totals / blocks * (blocks > 1))[..., np.newaxis] * filled
    variances = np.maximum(sandwich_variance(centred, blocks), _TINY)
    variance = variances.sum(axis=1)
    satterthwaite = variance**2 / (variances**2 / df).sum(axis=1)
    p = special.stdtr(satterthwaite, -totals.sum(axis=1) / np.sqrt(variance))
    # The sign test's least p-value is a floor.
    return np.asarray(np.maximum(p, 0.5 ** blocks.sum()))
