"""Terms and their TF-IDF weights. A term is a word, its first letters, or a run of words.

Terms are known only by 32-bit hashes. Stored models depend on every detail here.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Mask, Rows, Singles, Texts
from toeboard_core.text.words import WORD, folded

Keys = NDArray[np.uint32]

_PREFIXES = (3, 4, 5)
"""Prefixes do for stemming in any language that inflects at the end."""
_LONGEST_CHARACTER_RUN = 4
_OPENING_WORDS = 40
_MULTIPLIER = np.uint32(0x9E3779B1)
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Words:
    """Every word of some descriptions, in order."""

    rows: Rows
    positions: Rows
    """From the start of its description."""
    keys: Keys
    """A column for the word and for each prefix; 0 where a prefix would repeat a shorter one."""
    stems: Keys
    is_character: Mask

    @classmethod
    def of(cls, descriptions: NDArray[np.object_]) -> Self:
        found = list(map(WORD.findall, descriptions))
        lengths = np.fromiter(map(len, found), np.intp, len(found))
        packed = b"".join(map(_hashes, chain.from_iterable(found)))
        table = np.frombuffer(packed, "<u4").reshape(-1, len(_PREFIXES) + 3)
        rows = np.arange(len(found)).repeat(lengths)
        positions = np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]
        return cls(rows, positions, table[:, :-2], table[:, -2], table[:, -1] == 1)

    def terms(self) -> Iterator[tuple[Rows, Keys]]:
        """For each kind of term, the words at which one ends, and its key."""
        ends, kinds = self.keys.nonzero()
        yield ends, self.keys[ends, kinds]
        ends = np.flatnonzero(self.positions > 0)
        keys = _joined(self.stems[ends - 1], self.stems[ends])
        yield ends, keys
        is_run = self.is_character[ends] & self.is_character[ends - 1]
        for back in range(2, _LONGEST_CHARACTER_RUN):
            is_run &= (self.positions[ends] >= back) & self.is_character[(ends - back).clip(0)]
            ends, keys, is_run = ends[is_run], keys[is_run], is_run[is_run]
            keys = _joined(self.stems[ends - back], keys)
            yield ends, keys


@lru_cache(maxsize=1 << 16)
def _hashes(word: str) -> bytes:
    word = folded(word)
    prefixes = [_hash(word[:size]) if len(word) >= size else 0 for size in _PREFIXES]
    stem = _hash(word[: _PREFIXES[-1]])
    return struct.pack("<6I", _hash(f"{word} "), *prefixes, stem, len(word) == 1)


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


def _joined(first: Keys, second: Keys) -> Keys:
    mixed = first * _MULTIPLIER
    return np.asarray((mixed ^ (mixed >> np.uint32(15))) * _MULTIPLIER + second)


def occurrences(texts: Texts) -> tuple[Rows, Keys, Rows]:
    """Each term's row, key and position. A word is another term in each column."""
    parts = []
    for column, descriptions in enumerate(texts.T):
        words = Words.of(descriptions)
        parts += [
            (words.rows[ends], keys + np.uint32(column), words.positions[ends])
            for ends, keys in words.terms()
        ]
    rows, keys, positions = map(np.concatenate, zip(*parts, strict=True))
    return rows, keys, positions


@dataclass(frozen=True, eq=False)
class TermFrequencies:
    """A sparse matrix of descriptions by terms, in compressed rows."""

    starts: Rows
    terms: NDArray[np.int32]
    """Positions in the vocabulary."""
    whole: Singles
    """Sublinear: the logarithm of one more than the count."""
    opening: Singles
    """The same, with later words fading. A report says first what was being done."""

    @classmethod
    def of(cls, texts: Texts, vocabulary: Keys) -> Self:
        """`vocabulary` is sorted."""
        blocks = range(0, max(len(texts), 1), _ROWS_AT_ONCE)
        parts = [_counted(texts[at : at + _ROWS_AT_ONCE], vocabulary) for at in blocks]
        lengths, terms, whole, opening = map(np.concatenate, zip(*parts, strict=True))
        return cls(np.append(0, lengths.cumsum()), terms, whole, opening)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Rows) -> Self:
        lengths = np.diff(self.starts)[rows]
        starts = np.append(0, lengths.cumsum())
        cells = (self.starts[rows] - starts[:-1]).repeat(lengths)
        cells += np.arange(len(cells))
        return type(self)(starts, self.terms[cells], self.whole[cells], self.opening[cells])

    def weighted(self, scale: Singles, opening: bool) -> Singles:
        """Each cell times its term's `scale`, with every row then of unit length."""
        cells: Singles = (self.opening if opening else self.whole) * scale[self.terms]
        squares = np.add.reduceat(np.append(cells * cells, np.float32(0)), self.starts[:-1])
        cells /= np.sqrt(np.maximum(squares, np.float32(1e-12))).repeat(np.diff(self.starts))
        return cells


def _counted(texts: Texts, vocabulary: Keys) -> tuple[Rows, NDArray[np.int32], Singles, Singles]:
    rows, keys, positions = occurrences(texts)
    terms = np.searchsorted(vocabulary, keys)
    is_known = terms < len(vocabulary)
    is_known[is_known] = vocabulary[terms[is_known]] == keys[is_known]
    size = max(len(vocabulary), 1)
    cells, cell_of = np.unique((rows * size + terms)[is_known], return_inverse=True)
    fading = np.exp(-positions[is_known] / _OPENING_WORDS)
    whole, opening = (np.log1p(np.bincount(cell_of, each)) for each in (None, fading))
    return (
        np.bincount(cells // size, minlength=len(texts)),
        (cells % size).astype(np.int32),
        whole.astype(np.float32),
        opening.astype(np.float32),
    )


def word_keys(description: str, column: int) -> Iterator[int]:
    """The key of each whole word, as it is reached."""
    for word in WORD.finditer(description):
        yield (int.from_bytes(_hashes(word[0])[:4], "little") + column) % 2**32
