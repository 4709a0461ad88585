"""Recognising the rows a model was fitted on, without keeping any of them.

Three salted sketches of the features, each far too small to hold what it stands for:

- one number for all the rows, which finds them again as a block, in any order;
- 32 bits for each stretch of 16 consecutive rows, which finds what is left of an edited file;
- a bit per pattern of answers, which finds single rows. One stranger in eight matches it too.
  It is not kept when there are so few possible patterns that someone could try them all.

Targets are left out, so a footprint cannot be asked for anyone's outcome, and the rows that it
wrongly drops from a comparison are not chosen by outcome.
"""

import hashlib
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from toeboard_core.stored_model import Manifest
from toeboard_validation.table import Table

FOOTPRINT_FILE = "footprint.json"

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]

_STRETCH = 16
_BITS_PER_PATTERN = 8
_DECOYS_PER_PATTERN = 20
"""Trying every possible pattern must turn up this many false matches for each true one."""
_COMMON = 5
"""A pattern that this many rows share matches whether or not the rows are the same people."""


@dataclass(frozen=True)
class Recognised:
    seen: Mask
    unsure: Mask
    """Not seen as far as can be told, but too like other rows to be sure."""


class Footprint(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    salt: int
    rows: int
    total: int
    stretches: bytes
    patterns: bytes

    @classmethod
    def of(cls, table: Table, manifest: Manifest) -> Self:
        salt = int.from_bytes(hashlib.sha256(table.digest.encode()).digest()[:8])
        rows = _row_hashes(table, manifest, salt)
        stretches = _stretch_hashes(rows)
        starts = np.arange(len(stretches))
        kept = (starts % _STRETCH == 0) | (starts == len(stretches) - 1)
        # In a sorted file a stretch of equal rows says nothing about whose rows they are.
        changes = np.cumsum(rows != np.roll(rows, 1))
        kept &= changes[starts + _STRETCH - 1] - changes[starts] >= _STRETCH // 2
        distinct = len(np.unique(rows))
        bits = np.zeros(distinct * _BITS_PER_PATTERN, dtype=bool)
        bits[rows % np.uint64(len(bits))] = True
        is_wide = _entropy(table, manifest) >= math.log2(len(bits) * _DECOYS_PER_PATTERN)
        return cls(
            salt=salt,
            rows=len(rows),
            total=int(rows.sum()),
            stretches=np.unique(stretches[kept]).astype("<u4").tobytes(),
            patterns=np.packbits(bits).tobytes() if is_wide else b"",
        )

    def recognise(self, table: Table, manifest: Manifest) -> Recognised:
        """`table` is parsed by the model's own codebook."""
        rows = _row_hashes(table, manifest, self.salt)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(rows)])
        blocks = np.flatnonzero(sums[self.rows :] - sums[: -self.rows] == np.uint64(self.total))
        unsure = np.zeros(len(rows), dtype=bool)
        if len(blocks):
            seen = _covered(blocks, self.rows, len(rows))
        else:
            known = np.isin(_stretch_hashes(rows), np.frombuffer(self.stretches, "<u4"))
            seen = _covered(np.flatnonzero(known), _STRETCH, len(rows))
            if self.patterns:
                bits = np.unpackbits(np.frombuffer(self.patterns, np.uint8)).astype(bool)
                matches = bits[rows % np.uint64(len(bits))]
                _, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
                unsure = matches & (counts[which] >= _COMMON)
                seen |= matches & ~unsure
            else:
                unsure = ~seen
        if table.groups is None:
            # A respondent who was submitted twice is seen in both places.
            seen = pd.Series(seen).groupby([table.units, rows]).transform("any").to_numpy()
        return Recognised(seen, unsure & ~seen)


def _mix(hashes: Hashes) -> Hashes:
    """SplitMix64's finaliser. Stored footprints depend on it, so no library's hash will do."""
    hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return hashes ^ (hashes >> np.uint64(31))


def _row_hashes(table: Table, manifest: Manifest, salt: int) -> Hashes:
    hashes = np.full(len(table), salt, np.uint64)
    for name in manifest.encoding.features:
        # Single precision hides last-digit differences between formats; adding 0 turns -0 into 0.
        values = table.values[name].fillna(np.inf).to_numpy(np.float32) + np.float32(0)
        hashes = _mix(hashes + values.view(np.uint32))
    return hashes


def _stretch_hashes(rows: Hashes) -> NDArray[np.uint32]:
    """Of the stretch that starts at each row."""
    count = max(len(rows) - _STRETCH + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for offset in range(_STRETCH):
        hashes = _mix(hashes + rows[offset : offset + count])
    return hashes.astype(np.uint32)


def _covered(starts: NDArray[np.intp], length: int, rows: int) -> Mask:
    edges = np.zeros(rows + 1, dtype=int)
    edges[starts] += 1
    edges[starts + length] -= 1
    return np.cumsum(edges[:-1]) > 0


def _entropy(table: Table, manifest: Manifest) -> float:
    """Bits in a row's features, to someone who knows how common each answer is."""
    columns = (table.values[name] for name in manifest.encoding.features)
    shares = (column.value_counts(normalize=True, dropna=False) for column in columns)
    return float(-sum((share * np.log2(share)).sum() for share in shares))
