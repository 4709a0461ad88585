"""Small-cell suppression, with complementary suppression and a check against differencing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.factor import Factor, cross

POOL = "Other groups, together"
NOT_GIVEN = "Not given"
SMALLEST_GROUP = 5
# A smaller group is also hidden if all gave one answer, since its figure is then each member's.
SMALLEST_UNANIMOUS_GROUP = 20
# An answer that this share of everyone gave is no secret, so a group may be unanimous in it.
_COMMONPLACE = 0.9


def withheld(sizes: ArrayLike) -> NDArray[np.bool_]:
    """Which groups to hide: the small ones, and the next smallest until they add up to enough.

    The total less the groups that are shown is then never a small group's figure.
    """
    people = np.asarray(sizes)
    hidden = (people > 0) & (people < SMALLEST_GROUP)
    if 0 < people[hidden].sum() < SMALLEST_GROUP <= people.max():
        hidden[np.where(people >= SMALLEST_GROUP, people, np.inf).argmin()] = True
    return hidden


def is_telling(answers: Floats, everyone: Floats) -> bool:
    """Whether a group's figure would give each member's answer, because all answered alike."""
    if not 0 < len(answers) < SMALLEST_UNANIMOUS_GROUP or np.ptp(answers):
        return False
    return bool(np.mean(everyone == answers[0]) < _COMMONPLACE)


def withheld_answers(groups: Sequence[Floats]) -> NDArray[np.bool_]:
    """Like `withheld`, from each group's answers: it also hides those that are telling."""
    everyone, sizes = np.concatenate(groups), np.array([len(each) for each in groups])
    hidden = withheld(sizes)
    hidden |= [is_telling(each, everyone) for each in groups]
    for group in sizes.argsort(kind="stable"):
        if not hidden.any() or not is_telling(everyone[hidden.repeat(sizes)], everyone):
            break
        hidden[group] = sizes[group] > 0
    return hidden


def pool_groups(groups: Factor, hidden: Mask) -> Factor:
    """The hidden groups join `POOL`, which is always the last level and may be empty."""
    kept = ~hidden & (groups.counts > 0) & (np.array(groups.labels) != POOL)
    labels = [label for label, keep in zip(groups.labels, kept, strict=True) if keep]
    return groups.regroup(np.where(kept, kept.cumsum() - 1, len(labels)), [*labels, POOL])


def pool_small_groups(groups: Factor, rows: Mask) -> Factor:
    """A breakdown of these rows in which no group is small. Those in no group are one too."""
    groups = groups.fill_missing(NOT_GIVEN).where(rows)
    return pool_groups(groups, withheld(groups.counts))


def differencing_pair(groups: Factor, other: Factor) -> tuple[int, int] | None:
    """Two of `groups` to merge, if subtracting totals by `other` would isolate under five rows.

    A region less its large site, say, is its small site. Take the groups of both breakdowns as
    nodes, and each row as an edge between its two groups. Whatever totals are added and
    subtracted, the rows that do not cancel contain a cut of this graph. So two groups are at risk
    just when the minimum cut between them, which is the maximum flow, is from one to four.
    """
    counts = cross(groups, other)[1:, 1:]
    smallest_first = [int(g) for g in np.argsort(groups.counts, kind="stable") if counts[g].any()]
    # Paths through one group of `other` bound the flow from below, which settles most tables.
    direct_flows = np.minimum(counts[smallest_first[:1]], counts[smallest_first[1:]]).sum(axis=1)
    if (direct_flows >= SMALLEST_GROUP).all():
        return None
    from scipy import sparse  # Slow to import, and seldom needed.

    edges = sparse.csr_array(counts.astype(np.int32))
    graph = sparse.block_array([[None, edges], [edges.T, None]], format="csr")
    _, component = sparse.csgraph.connected_components(graph)
    tested_from: dict[int, int] = {}
    for group in smallest_first:
        # Any cut of a component parts its smallest group from one of the others.
        source = tested_from.setdefault(component[group], group)
        if source == group:
            continue
        if sparse.csgraph.maximum_flow(graph, source, group).flow_value < SMALLEST_GROUP:
            return source, group
    return None
