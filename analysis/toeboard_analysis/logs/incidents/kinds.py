"""The latent classes that a report describes: a second fit, on what happened.

Each class costs a parameter for every level of every field, so fields that go with nothing and
rare levels make BIC choose too few. Paper 003 also fits twice (its sections 3.1 and 4.3.1).
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from toeboard_analysis.logs.factors import is_placeholder
from toeboard_stats.contingency import chi_square
from toeboard_stats.factor import Factor, cross, sampled
from toeboard_stats.intervals import ALPHA
from toeboard_stats.multiplicity import holm

MOST_LEVELS = 10


def defining_fields(fields: Sequence[Factor]) -> list[Factor]:
    """The fields that go with at least one other, each cut down to its commonest levels."""
    answered = (each.keep(~np.array([*map(is_placeholder, each.labels)])) for each in fields)
    pooled = [each.pool(MOST_LEVELS) for each in answered if each.levels] or list(fields)
    if len(pooled) < 2:
        return pooled
    sample = sampled(pooled)
    pairs = np.array(list(combinations(range(len(pooled)), 2)))
    p = holm([chi_square(cross(sample[a], sample[b])[1:, 1:]).p for a, b in pairs])
    return [pooled[place] for place in np.unique(pairs[p < ALPHA])] or pooled
