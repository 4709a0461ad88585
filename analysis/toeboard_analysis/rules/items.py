"""Items, each held as one bit per case so that counting a combination is an AND and a bit count."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.incidents.fields import Field
from toeboard_core.errors import DataError

WORD = 64
MOST_BLOCKS = 64
MOST_ITEMS = 5_000


@dataclass(frozen=True)
class Item:
    column: str
    level: str
    label: str

    def __str__(self) -> str:
        return f"{self.column}={self.level}"


Occurrence = tuple[Item, NDArray[np.intp]]
"""An item and the positions of the cases that have it."""


@dataclass(frozen=True, eq=False)
class Items:
    """Cases are dealt into blocks, a unit never split, so that any count comes block by block.

    The blocks give the split halves, and the spread between respondents when cases are clustered.
    """

    names: tuple[Item, ...]
    bits: NDArray[np.uint64]
    """A row per item. Each block starts on a new word."""
    block_sizes: NDArray[np.intp]
    clustered: bool

    @classmethod
    def pack(
        cls, found: Iterable[Occurrence], units: NDArray[np.intp], clustered: bool, seed: int
    ) -> Self:
        distinct, unit_of = np.unique(units, return_inverse=True)
        blocks = min(len(distinct), MOST_BLOCKS if clustered else 2)
        block_of = (np.random.default_rng(seed).permutation(len(distinct)) % blocks)[unit_of]
        sizes = np.bincount(block_of)
        edges = _word_edges(sizes)
        padding = edges[:-1] * WORD - (np.cumsum(sizes) - sizes)
        slots = np.empty(len(units), np.intp)
        slots[np.argsort(block_of, kind="stable")] = np.arange(len(units)) + padding.repeat(sizes)
        names: list[Item] = []
        rows = []
        for item, cases in found:
            if len(names) == MOST_ITEMS:
                raise DataError(f"More than {MOST_ITEMS:,} items reach the support; raise it.")
            present = np.zeros(edges[-1] * WORD, bool)
            present[slots[cases]] = True
            names.append(item)
            rows.append(np.packbits(present).view(np.uint64))
        bits = np.array(rows, np.uint64).reshape(len(rows), edges[-1])
        return cls(tuple(names), bits, sizes, clustered)

    @property
    def cases(self) -> int:
        return int(self.block_sizes.sum())

    def count(self, bits: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The cases in each block, for each row of bits."""
        starts = _word_edges(self.block_sizes)[:-1]
        return np.add.reduceat(np.bitwise_count(bits), starts, axis=1, dtype=np.int32)

    def halves(self) -> tuple[Self, Self]:
        middle = len(self.block_sizes) // 2
        word = _word_edges(self.block_sizes)[middle]
        return (
            replace(self, bits=self.bits[:, :word], block_sizes=self.block_sizes[:middle]),
            replace(self, bits=self.bits[:, word:], block_sizes=self.block_sizes[middle:]),
        )


def occurrences(fields: Sequence[Field], fewest_cases: float) -> Iterator[Occurrence]:
    for each in fields:
        for level in np.flatnonzero(each.counts >= max(fewest_cases, 1)):
            item = Item(each.name, each.levels[level], each.labels[level])
            yield item, np.flatnonzero(each.codes == level)


def _word_edges(block_sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.append(0, np.cumsum(-(-block_sizes // WORD)))
