"""Items, each held as one bit per case so that counting a combination is an AND and a bit count."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.logs.rules.blocks import Blocks
from toeboard_core.errors import DataError
from toeboard_stats.factor import Factor

WORD = 64
MOST_ITEMS = 5_000


@dataclass(frozen=True)
class Item:
    column: str
    level: str
    label: str
    is_private: bool = False
    """It may be somebody's own words or name, so it is mined but never stored."""

    def __str__(self) -> str:
        return f"{self.column}={self.level}"


Occurrence = tuple[Item, NDArray[np.intp]]
"""An item and the positions of the cases that have it."""


@dataclass(frozen=True, eq=False)
class Items:
    names: tuple[Item, ...]
    bits: NDArray[np.uint64]
    """A row per item. Each block starts on a new word."""
    block_sizes: NDArray[np.intp]
    """A row per set of clusters, as in `Blocks`."""

    @classmethod
    def pack(cls, found: Iterable[Occurrence], blocks: Blocks) -> Self:
        sizes, words = blocks.sizes.ravel(), _words(blocks.sizes).ravel()
        padding = (words.cumsum() - words) * WORD - (sizes.cumsum() - sizes)
        slots = np.empty(sizes.sum(), np.intp)
        slots[blocks.of_case.argsort(kind="stable")] = np.arange(len(slots)) + padding.repeat(sizes)
        names: list[Item] = []
        rows = []
        for item, cases in found:
            if len(names) == MOST_ITEMS:
                raise DataError(f"More than {MOST_ITEMS:,} items reach the support; raise it.")
            present = np.zeros(words.sum() * WORD, bool)
            present[slots[cases]] = True
            names.append(item)
            rows.append(np.packbits(present).view(np.uint64))
        bits = np.array(rows, np.uint64).reshape(len(rows), words.sum())
        return cls(tuple(names), bits, blocks.sizes)

    @property
    def cases(self) -> int:
        return int(self.block_sizes.sum())

    @cached_property
    def _first_words(self) -> NDArray[np.intp]:
        words = _words(self.block_sizes).ravel()
        return np.asarray(words.cumsum() - words)

    def count(self, bits: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The cases in each block, for each row of bits."""
        return np.add.reduceat(np.bitwise_count(bits), self._first_words, axis=1, dtype=np.int32)

    def halves(self) -> Iterator["Items"]:
        side = (np.arange(len(self.block_sizes)) % 2).repeat(_words(self.block_sizes).sum(axis=1))
        for half in (0, 1):
            yield Items(self.names, self.bits.compress(side == half, 1), self.block_sizes[half::2])


def occurrences(fields: Sequence[Factor], fewest_cases: float) -> Iterator[Occurrence]:
    for each in fields:
        for level in np.flatnonzero(each.counts >= max(fewest_cases, 1)):
            item = Item(each.name, each.levels[level], each.labels[level])
            yield item, np.flatnonzero(each.codes == level)


def _words(block_sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    """An empty block gets a word too, as `reduceat` cannot sum nothing."""
    return np.maximum(-(-block_sizes // WORD), 1)
