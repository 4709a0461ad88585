"""A table's descriptions, and which of them are near-duplicates."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Mask, Rows, Texts
from toeboard_core.codebook.descriptions import MAX_DESCRIPTION, DescriptionParser
from toeboard_core.text.terms import Words
from toeboard_validation.linkage import join_pairs
from toeboard_validation.pool import Pool

_HASHES, _BAND = 64, 2
_SIMILARITIES = (0.5, 0.75, 1.0)
"""Jaccard, of pairs of words."""
# A larger family is a form of words, which new reports will use too.
_LARGEST_FAMILY, _LARGEST_SHARE = 10, 0.05
_ROWS_AT_ONCE = 2000


def read_descriptions(pool: Pool, accepted: Mask) -> dict[str, NDArray[np.object_]]:
    """By text feature. One that is too long is cut, so that its row is not lost."""
    found = {}
    for name in filter(pool.has, pool.codebook.text_features):
        parse = DescriptionParser(pool.codebook.columns[name]).parse
        cells = pool.written(name, np.flatnonzero(accepted))
        found[name] = np.array([parse(cell[:MAX_DESCRIPTION]) for cell in cells], dtype=object)
    return found


def length_notes(texts: Mapping[str, NDArray[np.object_]]) -> list[str]:
    return [
        f'Descriptions in "{name}" of which only the first {MAX_DESCRIPTION:,} characters are '
        f"read: {count:,}."
        for name, column in texts.items()
        if (count := sum(len(text) == MAX_DESCRIPTION for text in column))
    ]


def near_duplicate_codes(texts: Texts) -> Codes:
    """A shared code for the rows that tell one story, else -1. By MinHash (Broder, 1997)."""
    joined = np.array([" ".join(row) for row in texts], dtype=object)
    blocks = np.array_split(joined, len(joined) // _ROWS_AT_ONCE + 1)
    signatures = np.vstack([_signatures(block) for block in blocks])
    codes = np.full(len(texts), -1)
    rows = np.flatnonzero(signatures.any(axis=1))
    largest = max(_LARGEST_FAMILY, _LARGEST_SHARE * len(texts))
    for similarity in _SIMILARITIES:
        if not len(rows):
            break
        families = join_pairs(len(rows), _similar_pairs(signatures[rows], similarity))
        sizes = np.bincount(families)[families]
        is_copy = (sizes > 1) & (sizes <= largest)
        codes[rows[is_copy]] = codes.max() + 1 + families[is_copy]
        rows = rows[sizes > largest]
    return codes


def _signatures(descriptions: NDArray[np.object_]) -> NDArray[np.uint32]:
    """Zeros for a row with no word."""
    words = Words.of(descriptions)
    signatures = np.zeros((len(descriptions), _HASHES), dtype=np.uint32)
    if len(firsts := np.flatnonzero(words.positions == 0)):
        keys = words.keys[:, 0].astype(np.uint64)
        # Two characters say little, so where those are the words a shingle is four.
        shingles = keys.copy()
        for back in range(1, 4):
            is_reached = (words.positions >= back) & (words.is_character | (back == 1))
            shingles = np.where(is_reached, shingles * 1_000_003 + np.roll(keys, back), shingles)
        odd = np.random.default_rng(0).integers(2**63, size=_HASHES, dtype=np.uint64) * 2 + 1
        for at, multiplier in enumerate(odd):
            least = np.minimum.reduceat(shingles * multiplier, firsts)
            signatures[words.rows[firsts], at] = least >> 32
    return signatures


def _similar_pairs(signatures: NDArray[np.uint32], similarity: float) -> Rows:
    """Each row is compared with the last before it that shares a band, or the whole signature."""
    pairs = []
    bands = np.ascontiguousarray(signatures).view(f"u{4 * _BAND}").T
    for band in [*bands, bands.sum(axis=0)]:
        order = np.argsort(band, kind="stable")
        ends = np.stack([order[:-1], order[1:]])[:, np.diff(band[order]) == 0]
        pairs.append(ends[:, np.equal(*signatures[ends]).mean(axis=1) >= similarity])
    return np.hstack(pairs)
