"""Resubmissions: rows that are far closer to each other than strangers would be.

Close pairs are found by multi-pass sorted neighbourhood (Hernández and Stolfo, 1995). Each is then
tested against the chance that a stranger would differ in so few answers.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Floats
from toeboard_core.codebook import Codebook
from toeboard_validation.linkage import join_codes, join_pairs

Answers = NDArray[np.unsignedinteger]
"""A code for each answer, and 0 for none."""

_FEWEST_ITEMS_FOR_A_LINE = 8
_MOST_COLUMNS, _MOST_DIFFERENCES = 64, 3
_PASSES, _ROWS_SORTED_AT_FIRST = 32, 800_000
_SCREENING_COLUMNS = 3
_NEIGHBOUR = 12
"""The nearest pattern that is surely a stranger's. Nearer ones may be the same person's."""
_FIRST_REFERENCE, _MOST_COMPARISONS = 256, 2e9
_FALSE_DISCOVERY_RATE, _FALSE_ALARM_RATE = 0.5, 1e-4
_RUN = 8
_MOST_COPIES_OF_A_RUN = 4  # More are a design that cycles through its patterns.


@dataclass(frozen=True, eq=False)
class _Patterns:
    """The distinct rows."""

    answers: Answers
    columns: Answers
    """The same, transposed."""
    counts: Codes
    shares: list[Floats]
    """Per column and code, the chance that a stranger gives it too."""

    def matches(self, answers: Answers) -> Floats:
        return np.array([shares[answers[:, at]] for at, shares in enumerate(self.shares)]).T


def duplicate_codes(
    values: pd.DataFrame, codebook: Codebook, rate: float = _FALSE_DISCOVERY_RATE
) -> Codes:
    """A shared code for the rows of one resubmitted response, else -1.

    `rate` is the share of the pairs that may be strangers.
    """
    variables = [one for one in codebook.variables.values() if not one.is_scale]
    if len(values) < 2 or not variables:
        return np.full(len(values), -1, dtype=np.intp)
    columns = [_coded(values[one.name].to_numpy(), one.is_categorical) for one in variables]
    shares = [_shares(column) for column in columns]
    # Columns that nearly everyone answers alike tell least, so they are the first to be left out.
    is_dull = [each[1:] @ each[1:] > 0.8 for each in shares]
    kept = np.lexsort((np.random.default_rng(0).random(len(shares)), is_dull))[:_MOST_COLUMNS]
    by_column = np.array([columns[at] for at in kept])
    answers = by_column.T.copy()
    hashes = _row_hashes(answers)
    pattern_of_row = pd.factorize(hashes)[0]
    counts = np.bincount(pattern_of_row)
    examples = np.empty(len(counts), dtype=np.intp)
    examples[pattern_of_row] = np.arange(len(values))
    if len(counts) < len(values):
        answers, by_column = answers.take(examples, axis=0), by_column.take(examples, axis=1)
    patterns = _Patterns(answers, by_column, counts, [shares[at] for at in kept])

    # A large table gets every pass only if the first few find something.
    for passes in sorted({min(-(-_ROWS_SORTED_AT_FIRST // len(counts)), _PASSES), _PASSES}):
        pairs = _beyond_chance(patterns, _close_pairs(patterns, passes), rate)
        is_line = straight_lined(values.iloc[examples[pairs.ravel()]], codebook)
        pairs = pairs[:, ~is_line.reshape(2, -1).any(axis=0)]
        if not pairs.size:
            break
    families = np.full(len(counts), -1)
    if pairs.size:
        families[pairs] = join_pairs(len(counts), pairs)[pairs]
    links = [families[pattern_of_row], _copied_runs(hashes, pattern_of_row)]
    joined = join_codes(len(values), [link for link in links if link.max() >= 0])
    return np.where(np.bincount(joined)[joined] > 1, joined, -1)


def on_one_day(codes: Codes, seconds: Floats) -> Codes:
    """Like records of events on different days are separate events, as at one building."""
    days = pd.factorize(seconds // 86_400, use_na_sentinel=False)[0]
    split = pd.factorize(codes * (days.max(initial=0) + 1) + days)[0]
    return np.where((codes >= 0) & (np.bincount(split)[split] > 1), split, -1)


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


def _coded(values: Floats, is_categorical: bool) -> Answers:
    if is_categorical:
        codes = np.fmax(values, -1, dtype=np.float32) + 1
    else:
        found = pd.factorize(values)[0]
        codes = np.where(found < 0, 0, found % np.iinfo(np.uint16).max + 1)
    return codes.astype(np.min_scalar_type(int(codes.max())))


def _shares(column: Answers) -> Floats:
    """Questions are skipped in runs, so a shared blank is no evidence."""
    counts = np.bincount(column)[1:]
    return np.append(1.0, counts / max(counts.sum(), 1))


def _row_hashes(answers: Answers) -> NDArray[np.uint64]:
    cells = answers.view(np.uint8)
    words = np.pad(cells, ((0, 0), (0, -cells.shape[1] % 8))).view(np.uint64)
    hashes = np.zeros(len(answers), dtype=np.uint64)
    for word in words.T:
        hashes = pd.util.hash_array(hashes + word)
    return hashes


def _differences(first: Answers, second: Answers) -> NDArray[np.uint8]:
    return np.asarray(np.einsum("...i->...", (first != second).view(np.uint8)))


def _close_pairs(patterns: _Patterns, passes: int) -> Codes:
    """Two rows of patterns. One that several people gave is paired with itself."""
    answers, rng = patterns.answers, np.random.default_rng(0)
    count, width = answers.shape
    # No pair that differs in more would pass, even if the questions were independent.
    typical = patterns.matches(answers[rng.integers(count, size=min(count, _FIRST_REFERENCE))])
    chances = np.median(_chance_of_few_differences(typical, width), axis=0) * count
    most = int(np.searchsorted(chances, _FALSE_DISCOVERY_RATE)) - 1
    most = min(most, max(width // 4, 2), _MOST_DIFFERENCES + width // 16)
    found = [np.flatnonzero(patterns.counts > 1) * (count + 1)]
    for _ in range(passes if most > 0 else 0):
        found.append(_close_neighbours(patterns, rng.permutation(width), most))
    if not answers.all():
        # A form given up part of the way, and the one that has the same answers and more.
        answered = np.array([np.count_nonzero(column) for column in patterns.columns])
        found.append(_close_neighbours(patterns, np.argsort(-answered, kind="stable"), 0, True))
    return np.array(np.divmod(pd.unique(np.concatenate(found)), count))


def _close_neighbours(
    patterns: _Patterns, columns: Codes, most: int, skips_blanks: bool = False
) -> Codes:
    """Patterns that are next in order of these columns and differ in `most`, a number a pair."""

    def differences(first: Answers, second: Answers) -> NDArray[np.uint8]:
        return _differences(first, second * (first > 0) if skips_blanks else second)

    order = _sorting(patterns, columns)
    # The columns that the sorting reaches last rule out most pairs, at little cost.
    apart = np.zeros(len(order) - 1, dtype=np.uint8)
    for at in columns[-most - _SCREENING_COLUMNS :].tolist():
        column = patterns.columns[at].take(order)[:, None]
        apart += differences(column[:-1], column[1:])
    places = np.flatnonzero(apart <= most)
    ends = np.array([order[places], order[places + 1]])
    ends = np.sort(ends[:, differences(*patterns.answers.take(ends, axis=0)) <= most], axis=0)
    return np.asarray(ends[0] * len(order) + ends[1])


def _sorting(patterns: _Patterns, columns: Codes) -> Codes:
    """An order in which rows that agree on the first few of these columns come together."""
    count = len(patterns.answers)
    keys, span, bits = np.zeros(count, dtype=np.int64), 1, count.bit_length()
    for at in columns.tolist():
        if (levels := len(patterns.shares[at])) * span <= 2 ** (63 - bits):
            span *= levels
            keys *= levels
            keys += patterns.columns[at]
    # With its row in a key's last bits, a plain sort does the work of a slower argsort.
    keys <<= bits
    keys |= np.arange(count)
    keys.sort()
    keys &= 2**bits - 1
    return keys


def _chance_of_few_differences(matches: Floats, most: int) -> Floats:
    """Per row, the chance of at most 0, 1, 2... differences, were the questions independent."""
    chances = np.zeros((most + 1, len(matches)))
    chances[0] = 1
    for match in matches.T:
        differing = chances[:-1] * (1 - match)
        chances *= match
        chances[1:] += differing
    return chances.cumsum(axis=0).T.clip(1e-300, 1 - 1e-9)


def _beyond_chance(patterns: _Patterns, pairs: Codes, rate: float) -> Codes:
    """A sample of the patterns clears most pairs, and ever larger ones judge the rest."""
    count, width = patterns.answers.shape
    order = np.random.default_rng(0).permutation(count)
    size = _FIRST_REFERENCE
    while pairs.size:
        reference = order[:size]
        pairs = pairs[:, _discoveries(patterns, pairs, _p_values(patterns, pairs, reference), rate)]
        size *= 8
        if len(reference) == count or pairs.size * min(size, count) * width > _MOST_COMPARISONS:
            break
    return pairs


def _p_values(patterns: _Patterns, pairs: Codes, reference: Codes) -> Floats:
    """How many strangers as close as this each pair should expect, on the questions both answered.

    Questions are not independent. So a pattern's chances are raised to the power that makes
    them right about how many strangers lie within its `_NEIGHBOUR`th nearest.
    """
    others = patterns.answers[reference].T.copy()
    own, partners = pairs.ravel(), pairs[::-1].ravel()
    logs = np.empty(len(own))
    step = max(1, 1_000_000 // len(reference))
    for part in (slice(start, start + step) for start in range(0, len(own), step)):
        partner = patterns.answers[partners[part]]
        answers = patterns.answers[own[part]] * (partner > 0)
        distances = _distances(answers, others)
        radius = _nth_smallest(distances, min(_NEIGHBOUR, len(reference) // 7))
        # Everyone is within a radius of all the answers, which says nothing of their dependence.
        radius = np.minimum(radius, np.count_nonzero(answers, axis=1).clip(1) - 1)
        within = _count_within(distances, radius).clip(1) / len(reference)
        apart = _differences(answers, partner * (answers > 0))
        chances = _chance_of_few_differences(
            patterns.matches(answers), int(np.max([apart, radius]))
        )
        rows = np.arange(len(answers))
        close, near = np.log(chances[rows, apart]), np.log(chances[rows, radius])
        logs[part] = close * np.minimum(np.log(within) / near, 1)
    return np.asarray(np.exp(logs.reshape(2, -1).mean(axis=0)) * patterns.counts.sum())


def _distances(answers: Answers, others: Answers) -> NDArray[np.uint8]:
    """Others by rows: how many of a row's answers the other does not share."""
    columns = answers.T.copy()
    shared = np.zeros((others.shape[1], len(answers)), dtype=np.uint8)
    for given, theirs in zip(columns, others, strict=True):
        codes, places = np.unique(theirs, return_inverse=True)
        shared += ((codes[:, None] == given) & (given > 0)).view(np.uint8)[places]
    return np.asarray(np.count_nonzero(columns, axis=0).astype(np.uint8) - shared)


def _count_within(distances: NDArray[np.uint8], radius: NDArray[np.integer]) -> Codes:
    return np.asarray((distances <= radius.astype(np.uint8)).sum(axis=0, dtype=np.int32))


def _nth_smallest(distances: NDArray[np.uint8], rank: int) -> Codes:
    """Of each column. Bisection is several times quicker than a sort."""
    radius = np.zeros(distances.shape[1], dtype=np.intp)
    for bit in reversed(range(int(distances.max()).bit_length())):
        radius += 2**bit * (_count_within(distances, radius + 2**bit - 1) <= rank)
    return radius


def _discoveries(
    patterns: _Patterns, pairs: Codes, p_values: Floats, rate: float
) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's step-up test, if there are more close pairs than chance explains."""
    from scipy.special import pdtrc

    order = np.argsort(p_values)
    # A pattern's many partners are one coincidence, so each pattern counts once.
    is_first = ~pd.Index(pairs[0, order]).duplicated()
    observed, expected = is_first.cumsum(), p_values[order] * len(patterns.counts) / 2
    passes = expected <= rate * observed
    if not (passes & (pdtrc(observed - 1, expected) < _FALSE_ALARM_RATE)).any():
        return np.zeros(len(p_values), dtype=bool)
    return np.asarray(p_values <= p_values[order][passes].max())


def _copied_runs(patterns: NDArray[np.uint64], kinds: Codes) -> Codes:
    """Rows that come again in the same order, as when one export holds an earlier one."""
    codes = np.full(len(patterns), -1, dtype=np.intp)
    if len(patterns) < 2 * _RUN or kinds.max() >= len(kinds) - _RUN:
        return codes
    # In a sorted file, a row like the one before it is no surprise.
    surprise = np.log(len(kinds) / np.bincount(kinds))[kinds] * (kinds != np.roll(kinds, 1))
    weights = pd.util.hash_array(np.arange(1, _RUN + 1))
    runs = pd.factorize(sliding_window_view(patterns, _RUN) @ weights)[0]
    copies = np.bincount(runs)[runs]
    is_long = sliding_window_view(surprise, _RUN).sum(axis=1) > np.log(100 * len(kinds) ** 2)
    starts = np.flatnonzero(is_long & (copies > 1) & (copies <= _MOST_COPIES_OF_A_RUN))
    firsts = pd.Series(starts).groupby(runs[starts]).transform("first").to_numpy()
    for offset in range(_RUN):
        codes[starts + offset] = firsts + offset
    return codes
