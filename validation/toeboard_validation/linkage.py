"""Which rows belong together, and so must never fall on both sides of a split."""

from collections.abc import Iterable

import numpy as np

from toeboard_core.arrays import Codes


def join_codes(rows: int, links: Iterable[Codes]) -> Codes:
    """Each link gives rows a code, or -1. Rows that share any code end up in one unit."""
    pairs = []
    for codes in links:
        coded = np.flatnonzero(codes >= 0)
        one_of_each = np.zeros(codes.max(initial=0) + 1, dtype=np.intp)
        one_of_each[codes[coded]] = coded
        pairs.append(np.stack([coded, one_of_each[codes[coded]]]))
    return join_pairs(rows, np.concatenate(pairs, axis=1)) if pairs else np.arange(rows)


def join_pairs(rows: int, ends: Codes) -> Codes:
    """The connected components of a graph whose edges are the columns of `ends`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(ends.shape[1], dtype=bool), tuple(ends)), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def join_groups(repeats: Codes, groups: Codes) -> tuple[Codes, bool]:
    """Units that hold each group whole, and whether they hold each repeat whole as well.

    They do not where repeats would chain most groups into one, leaving nothing to test on.
    """
    rows, count = len(groups), int(groups.max(initial=-1)) + 1
    if count < 2:
        return repeats, True
    joined = join_codes(rows, [repeats, groups])
    if len(np.unique(joined[groups >= 0])) >= max(min(count, 3), count / 2):
        return joined, True
    return join_codes(rows, [groups, np.where(groups < 0, repeats, -1)]), False


def count_repeats(codes: Codes) -> int:
    """How many rows repeat an earlier one."""
    coded = codes[codes >= 0]
    return len(coded) - int(np.count_nonzero(np.bincount(coded)))
