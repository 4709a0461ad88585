"""Which rows belong together, and so must never fall on both sides of a split."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from toeboard_core.codebook import Codebook

Codes = NDArray[np.intp]

_FEWEST_ITEMS_FOR_A_LINE = 8
_ROWS_COMPARED = 20_000
_RUN = 8
_MOST_COPIES = 4  # More are a design that cycles through its patterns.
_WHOLESALE = 0.2


def join_units(rows: int, links: Iterable[Codes]) -> Codes:
    """Each link gives rows a code, or -1. Rows that share any code end up in one unit."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = []
    for codes in links:
        coded = np.flatnonzero(codes >= 0)
        one_of_each = np.zeros(codes.max(initial=0) + 1, dtype=np.intp)
        one_of_each[codes[coded]] = coded
        pairs.append(np.stack([coded, one_of_each[codes[coded]]]))
    if not pairs:
        return np.arange(rows)
    ends = np.concatenate(pairs, axis=1)
    graph = coo_array((np.ones(ends.shape[1], dtype=bool), tuple(ends)), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def join_groups(repeats: Codes, groups: Codes) -> tuple[Codes, bool]:
    """Units that hold each group whole, and whether they hold each repeat whole as well.

    They do not where repeats would chain most groups into one, leaving nothing to test on.
    """
    rows, count = len(groups), int(groups.max(initial=-1)) + 1
    if count < 2:
        return repeats, True
    joined = join_units(rows, [repeats, groups])
    if len(np.unique(joined[groups >= 0])) >= max(min(count, 3), count / 2):
        return joined, True
    return join_units(rows, [groups, np.where(groups < 0, repeats, -1)]), False


def straight_lined(values: pd.DataFrame, codebook: Codebook) -> NDArray[np.bool_]:
    """Rows that give one answer to every item of the longest run of like questions."""
    batteries: dict[object, list[str]] = {}
    for variable in codebook.variables.values():
        if variable.kind == "ordinal":
            batteries.setdefault(variable.levels, []).append(variable.name)
    items = values[max(batteries.values(), key=len, default=[])].to_numpy()
    if items.shape[1] < _FEWEST_ITEMS_FOR_A_LINE:
        return np.zeros(len(values), dtype=bool)
    is_level = np.fmax.reduce(items, axis=1) == np.fmin.reduce(items, axis=1)
    return np.asarray(is_level & ((~np.isnan(items)).sum(axis=1) >= _FEWEST_ITEMS_FOR_A_LINE))


def duplicate_codes(values: pd.DataFrame, codebook: Codebook) -> Codes:
    """A shared code for rows whose answers match at a length beyond chance, else -1."""
    names = [name for name, variable in codebook.variables.items() if not variable.is_scale]
    patterns = np.zeros(len(values), dtype=np.uint64)
    for place, name in enumerate(names):
        patterns += _hashed(values[name], place)
    rows = np.flatnonzero(pd.Series(patterns).duplicated(keep=False))
    if not len(rows):
        return np.full(len(values), -1, dtype=np.intp)
    links = _copied_runs(patterns), _copied_rows(values[names], codebook, patterns, rows)
    joined = join_units(len(values), links)
    return np.where(np.bincount(joined)[joined] > 1, joined, -1)


def _copied_runs(patterns: NDArray[np.uint64]) -> Codes:
    """Rows that come again in the same order, as when one export holds an earlier one."""
    codes = np.full(len(patterns), -1, dtype=np.intp)
    if len(patterns) < 2 * _RUN:
        return codes
    kinds = pd.factorize(patterns)[0]
    # In a sorted file, a row like the one before it is no surprise.
    surprise = np.log(len(kinds) / np.bincount(kinds))[kinds] * (kinds != np.roll(kinds, 1))
    weights = pd.util.hash_array(np.arange(1, _RUN + 1))
    runs = pd.factorize(sliding_window_view(patterns, _RUN) @ weights)[0]
    copies = np.bincount(runs)[runs]
    is_long = sliding_window_view(surprise, _RUN).sum(axis=1) > np.log(100 * len(kinds) ** 2)
    starts = np.flatnonzero(is_long & (copies > 1) & (copies <= _MOST_COPIES))
    firsts = pd.Series(starts).groupby(runs[starts]).transform("first").to_numpy()
    for offset in range(_RUN):
        codes[starts + offset] = firsts + offset
    return codes


def _copied_rows(
    values: pd.DataFrame, codebook: Codebook, patterns: NDArray[np.uint64], rows: Codes
) -> Codes:
    """Of the rows that match another, those whose match is unlikely by itself.

    It must be unlikely if the questions were independent. They are not, so it must also have no
    near miss: where people agree on everything by chance, others differ in one answer.
    """
    places = {name: place for place, name in enumerate(values)}
    codes, patterns = np.full(len(values), -1, dtype=np.intp), patterns.copy()
    for twin in _twins(values.head(_ROWS_COMPARED)):
        patterns -= _hashed(values[twin], places.pop(twin))
    surprise = np.zeros(len(rows))
    for name in places:
        answers = pd.factorize(values[name])[0]
        counts = np.bincount(answers[answers >= 0])
        # Questions are skipped in runs, so a shared blank is no evidence.
        surprise -= np.append(np.log(counts / counts.sum()), 0)[answers[rows]]
    # Chance may explain one match in a hundred files or, where they abound, one in a hundred.
    is_rare, is_unique = (surprise > np.log(100 * len(values) ** power) for power in (1, 2))
    is_varied = ~straight_lined(values.iloc[rows], codebook)
    beyond_doubt = rows[is_unique & is_varied]
    many = _WHOLESALE * len(values)
    rows = rows[is_rare & is_varied] if is_rare.sum() >= many else beyond_doubt
    for name, place in places.items():
        if not len(rows):
            break
        rest = pd.Series(patterns - _hashed(values[name], place))
        near = rest.isin(rest.iloc[rows]).to_numpy()
        variety = pd.Series(patterns[near]).groupby(rest[near].to_numpy()).nunique()
        rows = rows[variety[rest.iloc[rows]].to_numpy() == 1]
    rows = rows if len(rows) >= many else np.intersect1d(rows, beyond_doubt)
    codes[rows] = pd.factorize(patterns[rows])[0]
    return codes


def _twins(values: pd.DataFrame) -> set[str]:
    """Columns that only restate a neighbour, as a label does its code, and so add no evidence."""
    codes = {
        name: pd.factorize(column, use_na_sentinel=False)[0] for name, column in values.items()
    }
    twins = set()
    for pair in pairwise(codes):
        coarse, fine = sorted(pair, key=lambda name: codes[name].max())
        joint = np.unique(codes[fine] * len(values) + codes[coarse])
        if len(joint) == codes[fine].max() + 1 <= len(values) / 10:
            twins.add(coarse)
    return twins


def _hashed(column: pd.Series, place: int) -> NDArray[np.uint64]:
    """Sums of these stand for whole rows, so leaving a column out is one subtraction."""
    bits = column.to_numpy().view(np.uint64) + np.uint64(place + 1)
    return np.asarray(pd.util.hash_array(bits))


def count_repeats(codes: Codes) -> int:
    """How many rows repeat an earlier one."""
    coded = codes[codes >= 0]
    return len(coded) - int(np.count_nonzero(np.bincount(coded)))
