"""Two answers that say one thing twice, although their columns do not repeat each other."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from toeboard_core.arrays import Floats, Mask
from toeboard_core.languages import plain
from toeboard_stats.contingency import cross_table
from toeboard_stats.factor import Factor
from toeboard_stats.redundancy import FEWEST_ERRORS
from toeboard_validation.consequences import classes_events

# At this correlation two answers pick out the same records, but for slips.
SAME_RECORDS_PHI = 0.9
# Less will do where most answers are words such as "accident" and "near miss".
CLASSING_PHI = 0.3
# A column is asked only of some records when they give this share of its answers, and are
# this much rarer among its blanks.
ASKED_SHARE, ASKED_GAP = 0.9, 0.2
_SHORTEST_WORD, _STEM = 4, 7


def phi(both: ArrayLike, first: ArrayLike, second: ArrayLike, total: ArrayLike) -> Floats:
    """The correlation of two yes/no answers, from their counts; 0 where one never varies."""
    a, b, ab = (np.divide(count, np.maximum(total, 1)) for count in (first, second, both))
    return np.asarray((ab - a * b) / np.maximum(np.sqrt(a * (1 - a) * b * (1 - b)), 1e-12))


def restates_harm(column: Factor, is_harmed: Floats) -> bool:
    """`is_harmed` is 1, 0 or NaN for each record."""
    counts = cross_table(column.codes, is_harmed, (len(column.levels), 2))
    sizes, total = counts.sum(axis=1), counts.sum()
    if counts.sum(axis=0).min() < FEWEST_ERRORS:
        return False
    agreement = np.abs(phi(counts[:, 1], sizes, counts[:, 1].sum(), total)).max()
    least = CLASSING_PHI if classes_events(column.labels, sizes) else SAME_RECORDS_PHI
    return bool(agreement >= least)


def is_asked_only_of(answered: Mask, having: Mask) -> bool:
    """As the kind of lapse is filled in only for a warning, so that any answer implies one."""
    if min(answered.sum(), (~answered).sum()) < FEWEST_ERRORS:
        return False
    share = having[answered].mean()
    return bool(share >= max(ASKED_SHARE, having[~answered].mean() + ASKED_GAP))


def own_words(labels: Sequence[str]) -> dict[str, frozenset[str]]:
    """The stems in each of a column's labels, less those that a third of its labels share."""
    stems = {
        label: frozenset(w[:_STEM] for w in plain(label).split() if len(w) >= _SHORTEST_WORD)
        for label in labels
    }
    uses = Counter(stem for each in stems.values() for stem in each)
    common = {stem for stem, count in uses.items() if count > max(1, len(labels) / 3)}
    return {label: each - common for label, each in stems.items()}
