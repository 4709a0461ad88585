"""Recognising the rows a model was fitted on, without keeping any of them.

Three salted sketches of the features, each far too small to hold what it stands for:

- one number for all the rows, which finds them again as a block, in any order;
- 32 bits for each stretch of 16 consecutive rows, which finds what is left of an edited file;
- a bit per pattern of answers, which finds single rows. One stranger in eight matches it too.

Whatever can tell that one row is new can also hint that one person took part. So the third stays
in the home that trained the model, and is not made where all possible patterns could be tried.
Targets are left out, so the rows that a comparison wrongly drops are not chosen by outcome.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from toeboard_core.arrays import Mask
from toeboard_core.errors import ModelError
from toeboard_registry import versions
from toeboard_registry.store import Store
from toeboard_validation.dataset import Dataset

FOOTPRINT_FILE = "footprint.json"

Hashes = NDArray[np.uint64]

_STRETCH = 16
_BITS_PER_HALF = 4
"""With fewer in a row, a stretch could be guessed from its hash."""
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
    patterns: bytes = b""
    last_day: str = "NaT"

    @classmethod
    def of(cls, dataset: Dataset, features: Sequence[str]) -> Self:
        salt = int.from_bytes(hashlib.sha256(dataset.digest.encode()).digest()[:8])
        rows = _row_hashes(dataset, features, salt)
        halves = [half for half in _halves(features) if _entropy(dataset, half) >= _BITS_PER_HALF]
        hashed = [rows, *(_row_hashes(dataset, half, salt) for half in halves)]
        bits = np.zeros(len(np.unique(rows)) * _BITS_PER_PATTERN, dtype=bool)
        bits[rows % np.uint64(len(bits))] = True
        return cls(
            salt=salt,
            rows=len(rows),
            total=int(rows.sum()),
            stretches=np.unique(np.hstack([*map(_telling, hashed)])).astype("<u4").tobytes(),
            patterns=np.packbits(bits).tobytes() if _is_wide(dataset, features, rows) else b"",
            last_day=str(np.fmax.reduce(_days(dataset))),
        )

    def save(self, store: Store, run_id: str, artifacts: Path) -> None:
        """Whole in the home, and without the single-row test in the folder that goes to MLflow."""
        private = _private_file(store, run_id)
        private.parent.mkdir(parents=True, exist_ok=True)
        private.write_text(self.model_dump_json(), encoding="utf-8")
        shared = self.model_dump_json(exclude={"patterns"})
        (artifacts / FOOTPRINT_FILE).write_text(shared, encoding="utf-8")

    @classmethod
    def open(cls, store: Store, version: versions.Version) -> Self:
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_private_file(store, version.run_id).read_bytes())
        path = versions.fetch(store, version, FOOTPRINT_FILE)
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValueError) as error:
            raise ModelError(f"{path} is missing or damaged.") from error

    def recognise(
        self, dataset: Dataset, features: Sequence[str], earlier: Dataset | None = None
    ) -> Recognised:
        """The tables are parsed by the model's own codebook. `earlier` is a wave before `table`."""
        rows = _row_hashes(dataset, features, self.salt)
        is_wide = _is_wide(dataset, features, rows)
        seen, unsure = self._in_blocks(rows), np.zeros(len(rows), dtype=bool)
        if not seen.any():
            hashed = [rows, *(_row_hashes(dataset, half, self.salt) for half in _halves(features))]
            stored = np.frombuffer(self.stretches, "<u4")
            known = np.isin([*map(_stretch_hashes, hashed)], stored).any(axis=0)
            seen, unsure = _covered(np.flatnonzero(known), _STRETCH, len(rows)), ~unsure
            if self.patterns:
                bits = np.unpackbits(np.frombuffer(self.patterns, np.uint8)).astype(bool)
                unsure = bits[rows % np.uint64(len(bits))]
                _, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
                seen |= unsure & (counts[which] < _COMMON)
            unsure &= ~(_days(dataset) > np.datetime64(self.last_day, "D"))
            if earlier is not None:
                before = _row_hashes(earlier, features, self.salt)
                if self._in_blocks(before).any():
                    unsure &= np.isin(rows, before) if is_wide else _holds_all(rows, before)
        # A respondent who was submitted twice is seen in both places.
        if is_wide:
            seen = np.isin(rows, rows[seen])
        elif dataset.design.groups is None:
            seen = (
                pd.Series(seen).groupby([dataset.design.clusters, rows]).transform("any").to_numpy()
            )
        return Recognised(seen, unsure & ~seen)

    def _in_blocks(self, rows: Hashes) -> Mask:
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(rows)])
        starts = np.flatnonzero(sums[self.rows :] - sums[: -self.rows] == np.uint64(self.total))
        return _covered(starts, self.rows, len(rows))


def _private_file(store: Store, run_id: str) -> Path:
    return store.home / "footprints" / f"{run_id}.json"


def _days(dataset: Dataset) -> NDArray[np.datetime64]:
    return np.asarray(
        ["NaT"] if dataset.design.times is None else dataset.design.times, "datetime64[D]"
    )


def _holds_all(rows: Hashes, others: Hashes) -> bool:
    """As a later export does, which has every earlier row somewhere among the new ones."""
    return not Counter(others.tolist()) - Counter(rows.tolist())


def _mix(hashes: Hashes) -> Hashes:
    """SplitMix64's finaliser. Stored footprints depend on it, so no library's hash will do."""
    hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return hashes ^ (hashes >> np.uint64(31))


def _row_hashes(dataset: Dataset, features: Sequence[str], salt: int) -> Hashes:
    hashes = np.full(len(dataset), salt, np.uint64)
    for name in features:
        # Single precision hides last-digit differences between formats; adding 0 turns -0 into 0.
        values = dataset.values[name].fillna(np.inf).to_numpy(np.float32) + np.float32(0)
        hashes = _mix(hashes + values.view(np.uint32))
    return hashes


def _stretch_hashes(rows: Hashes) -> NDArray[np.uint32]:
    """Of the stretch that starts at each row."""
    count = max(len(rows) - _STRETCH + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for offset in range(_STRETCH):
        hashes = _mix(hashes + rows[offset : offset + count])
    return hashes.astype(np.uint32)


def _telling(rows: Hashes) -> NDArray[np.uint32]:
    """Stretches that cover the rows once. One of equal rows, in a sorted file, tells nothing."""
    stretches = _stretch_hashes(rows)
    starts = np.arange(len(stretches))
    kept = (starts % _STRETCH == 0) | (starts == len(stretches) - 1)
    changes = np.cumsum(rows != np.roll(rows, 1))
    kept &= changes[starts + _STRETCH - 1] - changes[starts] >= _STRETCH // 2
    return stretches.compress(kept)


def _halves(features: Sequence[str]) -> list[Sequence[str]]:
    """When a column is cleaned or recoded, the half without it still knows the rows."""
    return [features[::2], features[1::2]]


def _covered(starts: NDArray[np.intp], length: int, rows: int) -> Mask:
    edges = np.zeros(rows + 1, dtype=int)
    edges[starts] += 1
    edges[starts + length] -= 1
    return np.cumsum(edges[:-1]) > 0


def _is_wide(dataset: Dataset, features: Sequence[str], rows: Hashes) -> bool:
    """Whether far more patterns are likely than occur."""
    patterns = len(np.unique(rows)) * _BITS_PER_PATTERN * _DECOYS_PER_PATTERN
    return _entropy(dataset, features) >= math.log2(patterns)


def _entropy(dataset: Dataset, features: Sequence[str]) -> float:
    """Bits in a row's features, to someone who knows how common each answer is."""
    shares = (dataset.values[name].value_counts(normalize=True, dropna=False) for name in features)
    return float(-sum((share * np.log2(share)).sum() for share in shares))
