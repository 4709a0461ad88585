"""How sure each rule is: intervals, and a test corrected for the whole search."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from toeboard_analysis.association import Z_95, share
from toeboard_analysis.rules.items import Items
from toeboard_analysis.rules.mining import Mined
from toeboard_core.parsing import Floats

BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """An entry per rule. Intervals are 95%, as rows of low and high."""

    confidence_interval: Floats
    lift_interval: Floats
    p: Floats
    p_corrected: Floats


def weigh(items: Items, mined: Mined) -> Evidence:
    batches = np.array_split(mined.rules, len(mined.rules) // BATCH + 1)
    parts = [_weigh_batch(items, mined.block_counts[batch.T].astype(float)) for batch in batches]
    confidence, lift, p = (np.concatenate(part) for part in zip(*parts, strict=True))
    return Evidence(confidence, lift, p, np.minimum(1, p * _tests(mined)))


def _tests(mined: Mined) -> Floats:
    """Bonferroni's factor over every rule that the frequent items could form, found or not.

    Each length gets half the error rate of the one before (after Webb's layered critical values).
    """
    lengths = np.array([len(itemset) for itemset in mined.itemsets])
    itemsets = special.comb(np.count_nonzero(lengths == 1), lengths)
    layer = 2.0 ** (lengths - 1)
    ways_to_split = layer - 1
    return np.asarray(itemsets * ways_to_split * layer)[mined.rules[:, 2]]


def _weigh_batch(items: Items, block_counts: Floats) -> tuple[Floats, Floats, Floats]:
    cases, blocks = items.cases, len(items.block_sizes)
    given, then, both = block_counts.sum(axis=2)
    confidence, lift = both / given, both * cases / (given * then)
    p = stats.hypergeom.sf(both - 1, cases, then, given)  # Fisher's exact test, one-sided
    log_lift_variance = 1 / both - 1 / given - 1 / then - 1 / cases + 2 * both / (given * then)
    effective, quantile = given, Z_95
    if items.clustered:
        # One respondent's cases are not independent: each figure takes the more cautious of its
        # usual value and the one that the spread between respondents gives.
        in_given, in_then, in_both = block_counts.transpose(0, 2, 1)
        sizes = items.block_sizes[:, np.newaxis]
        df = max(blocks - 1, 1)
        quantile = special.stdtrit(df, 0.975)
        influence = in_both / both - in_given / given - in_then / then + sizes / cases
        log_lift_variance = np.maximum(log_lift_variance, (influence**2).sum(axis=0) * blocks / df)
        spread = ((in_both - confidence * in_given) ** 2).sum(axis=0) * blocks / df
        binomial = both * (1 - confidence)
        # With no exception to show the spread, a respondent counts as one case.
        kish = given**2 / (in_given**2).sum(axis=0)
        inflation = np.maximum(1, spread / np.maximum(binomial, 1e-9))
        effective = np.where(binomial > 0, np.maximum(kish, given / inflation), kish)
        expected = (in_given * then + in_then * given - sizes * given * then / cases) / cases
        excess = in_both - expected
        t = excess.mean(axis=0) * np.sqrt(df) / np.maximum(excess.std(axis=0), 1e-9)
        p = np.maximum(p, np.maximum(special.stdtr(df, -t), 0.5**blocks))
    margin = quantile * np.sqrt(np.maximum(log_lift_variance, 0))
    lift_interval = lift[:, np.newaxis] * np.exp(np.outer(margin, [-1, 1]))
    shares = map(share, (confidence * effective).tolist(), effective.tolist())
    return np.array([(each.low, each.high) for each in shares]), lift_interval, p
