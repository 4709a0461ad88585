"""Salted hashes of rows, and of windows of consecutive rows. Stored fingerprints depend on them."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from toeboard_core.arrays import Floats, Texts

Hashes = NDArray[np.uint64]

WINDOW = 16
HALVES = (slice(0, None, 2), slice(1, None, 2))
"""Of the columns. When one is cleaned or recoded, the half without it still matches."""


def with_descriptions(values: Floats, texts: Texts) -> Floats:
    """A description is two short hashes, one for each half of the row."""
    columns = []
    for column in texts.T:
        digests = [hashlib.blake2s(text.encode(errors="replace")).digest() for text in column]
        columns += [[int.from_bytes(one[at : at + 3]) for one in digests] for at in (0, 3)]
    return np.column_stack([values, *columns]) if columns else values


def row_hashes(features: ArrayLike, salt: int) -> Hashes:
    # Single precision hides last-digit differences between formats; adding 0 turns -0 into 0.
    values = np.asarray(features, np.float32, order="F") + np.float32(0)
    values[np.isnan(values)] = np.inf
    hashes = np.full(len(values), salt, np.uint64)
    for column in values.T:
        hashes = _mix(hashes + column.view(np.uint32))
    return hashes


def window_hashes(rows: Hashes) -> NDArray[np.uint32]:
    """Of the window that starts at each row."""
    count = max(len(rows) - WINDOW + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for offset in range(WINDOW):
        hashes = _mix(hashes + rows[offset : offset + count])
    return hashes.astype(np.uint32)


def covering_windows(rows: Hashes) -> NDArray[np.uint32]:
    """Windows that cover the rows once, without those of mostly equal rows, which anyone has."""
    windows = window_hashes(rows)
    starts = np.arange(len(windows))
    kept = (starts % WINDOW == 0) | (starts == len(windows) - 1)
    changes = np.cumsum(rows != np.roll(rows, 1))
    kept &= changes[starts + WINDOW - 1] - changes[starts] >= WINDOW // 2
    return windows.compress(kept)


def _mix(hashes: Hashes) -> Hashes:
    """SplitMix64's finaliser. A library's hash might change."""
    hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return hashes ^ (hashes >> np.uint64(31))
