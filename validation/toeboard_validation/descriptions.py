"""A table's descriptions, and which of them are near-duplicates."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Mask, Rows, Texts
from toeboard_core.codebook.descriptions import MAX_DESCRIPTION, DescriptionParser
from toeboard_core.text.terms import Words
from toeboard_core.text.words import WORD
from toeboard_validation.linkage import join_codes, join_pairs
from toeboard_validation.pool import Pool

_HASHES, _BAND = 64, 2
_SIMILARITIES = (0.5, 0.75, 1.0)
"""Jaccard, of pairs of words."""
# A larger family is split by a stricter similarity, as it may be a chain of different reports.
_LARGEST_FAMILY, _LARGEST_SHARE = 10, 0.05
# Beyond, a family is the wording of the form itself.
_LARGEST_STOCK_SHARE = 2 / 3
# With fewer, as in "see attached", a recurring description is an answer like any other.
_FEWEST_STOCK_WORDS = 3
# With fewer rows that say anything else, it is the wording of the form, and tells none apart.
_FEWEST_OTHERS = 20
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_ROWS_AT_ONCE = 2000


def read_descriptions(pool: Pool, accepted: Mask) -> dict[str, NDArray[np.object_]]:
    """By text feature. One that is too long is cut, so that its row is not lost."""
    found = {}
    for name in filter(pool.has, pool.codebook.text_features):
        parse = DescriptionParser(pool.codebook.columns[name]).parse
        cells = pool.written(name, np.flatnonzero(accepted))
        found[name] = np.array([parse(cell[:MAX_DESCRIPTION]) for cell in cells], dtype=object)
    return found


def description_notes(texts: Mapping[str, NDArray[np.object_]], copies: Codes) -> Iterator[str]:
    for name, column in texts.items():
        if count := sum(len(text) == MAX_DESCRIPTION for text in column):
            yield (
                f'Descriptions in "{name}" of which only the first {MAX_DESCRIPTION:,} characters '
                f"are read: {count:,}."
            )
        if count := int((column == "").sum()):
            yield f'Rows with no description in "{name}": {count:,} of {len(column):,}.'
    if (is_surplus := surplus_copies(copies)).any():
        stock = np.unique(copies[is_surplus])
        yield (
            f"Stock descriptions: {len(stock):,}, filling {np.isin(copies, stock).sum():,} of "
            f"{len(copies):,} rows. So that they do not dominate, the model is fitted and scored "
            f"on {_LARGEST_FAMILY} rows of each, and {is_surplus.sum():,} are left out."
        )


def copy_codes(texts: Texts) -> Codes:
    """A shared code for the rows with one description, but for case, marks and numbers; else -1."""
    letters = [_NOT_LETTERS.sub(" ", " ".join(row)).strip().casefold() for row in texts]
    codes, distinct = pd.factorize(np.array(letters, dtype=object))
    counts = np.bincount(codes)
    is_copied = (counts > 1) & (counts <= max(len(codes) - _FEWEST_OTHERS, _LARGEST_FAMILY))
    is_copied[is_copied] = [
        len(WORD.findall(text)) >= _FEWEST_STOCK_WORDS for text in distinct[is_copied]
    ]
    return np.where(is_copied[codes], codes, -1)


def surplus_copies(copies: Codes) -> Mask:
    """All but a random few rows of each description that fills much of the file."""
    shuffled = pd.Series(copies).sample(frac=1, random_state=0)
    number = shuffled.groupby(shuffled).cumcount().sort_index().to_numpy()
    is_stock = family_sizes(copies) > _largest_family(len(copies))
    return np.asarray(is_stock & (number >= _LARGEST_FAMILY))


def family_sizes(codes: Codes) -> Rows:
    """How many rows have each row's code, itself included."""
    return np.where(codes < 0, 1, np.bincount(codes + 1)[codes + 1])


def _largest_family(rows: int) -> float:
    return max(_LARGEST_FAMILY, _LARGEST_SHARE * rows)


def near_duplicate_codes(texts: Texts) -> Codes:
    """A shared code for the rows that tell one story, else -1. By MinHash (Broder, 1997)."""
    joined = np.array([" ".join(row) for row in texts], dtype=object)
    blocks = np.array_split(joined, len(joined) // _ROWS_AT_ONCE + 1)
    signatures = np.vstack([_signatures(block) for block in blocks])
    codes = np.full(len(texts), -1)
    rows = np.flatnonzero(signatures.any(axis=1))
    largest, copies = _largest_family(len(texts)), copy_codes(texts)
    for similarity in _SIMILARITIES:
        if not len(rows):
            break
        families = join_pairs(len(rows), _similar_pairs(signatures[rows], similarity))
        sizes = np.bincount(families)[families]
        is_whole = sizes <= largest
        if similarity > _SIMILARITIES[0]:
            is_stock = _are_tight(signatures[rows], families)
            is_stock &= sizes <= _LARGEST_STOCK_SHARE * len(texts)
            is_stock[is_stock] = [
                len(WORD.findall(text)) >= _FEWEST_STOCK_WORDS for text in joined[rows[is_stock]]
            ]
            is_whole |= is_stock
        is_copy = (sizes > 1) & is_whole
        codes[rows[is_copy]] = codes.max() + 1 + families[is_copy]
        rows = rows[~is_whole]
    # Copies of a stock description belong together, however many they are.
    is_stock = family_sizes(copies) > largest
    is_stock[rows] |= copies[rows] >= 0
    if not is_stock.any():
        return codes
    joint = join_codes(len(texts), [codes, np.where(is_stock, copies, -1)])
    return np.where(family_sizes(joint) > 1, joint, -1)


def _are_tight(signatures: NDArray[np.uint32], families: Codes) -> Mask:
    """Whether each row's family is all near its first member, and so no chain."""
    firsts = np.unique(families, return_index=True)[1]
    is_far = (signatures == signatures[firsts[families]]).mean(axis=1) < _SIMILARITIES[0]
    return np.asarray(np.bincount(families, is_far)[families] == 0)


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
