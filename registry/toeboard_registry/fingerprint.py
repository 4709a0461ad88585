"""The training-row fingerprint: which rows a model was fitted on, without keeping any of them.

It holds salted hashes of windows of consecutive training rows. A row in a window that matches was
seen. The others are new if the matches add up to the whole training set, or if the windows are
single rows; otherwise nothing can be told about them.

Windows of 16 rows go to MLflow. Windows of one row (a Bloom filter) can hint that one person took
part, so they stay in the home that trained the model, and are not made where every possible row
could be tried. Targets are left out, so a false match never depends on the outcome.
"""

import hashlib
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import bdtrc, pdtrc

from toeboard_core.arrays import Mask
from toeboard_core.errors import ModelError
from toeboard_core.inference.stored_model import Manifest
from toeboard_registry import versions
from toeboard_registry.store import Store
from toeboard_validation.dataset import Dataset

FINGERPRINT_FILE = "footprint.json"

Hashes = NDArray[np.uint64]

_WINDOW = 16
_MIN_BITS_PER_HALF = 4
"""With less entropy in half a row, a window could be guessed from its hash."""
_BLOOM_BITS_PER_ROW = 8
"""With one hash function, this gives 12% false positives."""
_MIN_FALSE_POSITIVES = 20
"""Trying every possible row must give this many false positives for each training row."""
_COMMON = 5
"""Answers that this many rows share match whether or not the rows are the same people."""
_BY_CHANCE = 1e-3
"""Matches that false positives would give more often than this are not counted."""


@dataclass(frozen=True)
class Matches:
    seen: Mask
    unsure: Mask
    """Neither matched nor shown to be new."""


@dataclass(frozen=True)
class Overlap:
    rows: int
    is_exact: bool


class Fingerprint(BaseModel):
    """Its methods take the `feature_table` of rows that the model's codebook has parsed."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    salt: int
    rows: int
    windows: bytes = Field(alias="stretches")
    single_rows: bytes = Field(b"", alias="patterns")

    @classmethod
    def of(cls, features: pd.DataFrame, data_digest: str) -> Self:
        salt = int.from_bytes(hashlib.sha256(data_digest.encode()).digest()[:8])
        halves = [half for half in _halves(features) if _entropy(half) >= _MIN_BITS_PER_HALF]
        windows = [_stored_windows(_row_hashes(part, salt)) for part in (features, *halves)]
        rows = _row_hashes(features, salt)
        bits = np.zeros(len(np.unique(rows)) * _BLOOM_BITS_PER_ROW, dtype=bool)
        bits[rows % np.uint64(len(bits))] = True
        return cls(
            salt=salt,
            rows=len(rows),
            stretches=np.unique(np.hstack(windows)).astype("<u4").tobytes(),
            patterns=np.packbits(bits).tobytes() if has_distinctive_rows(features) else b"",
        )

    def save(self, store: Store, run_id: str, artifacts: Path) -> None:
        """Whole in the home, and without the single rows in the folder that goes to MLflow."""
        private = _private_file(store, run_id)
        private.parent.mkdir(parents=True, exist_ok=True)
        private.write_text(self.model_dump_json(by_alias=True), encoding="utf-8")
        shared = self.model_dump_json(by_alias=True, exclude={"single_rows"})
        (artifacts / FINGERPRINT_FILE).write_text(shared, encoding="utf-8")

    @classmethod
    def open(cls, store: Store, version: versions.Version) -> Self:
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_private_file(store, version.run_id).read_bytes())
        path = versions.fetch(store, version, FINGERPRINT_FILE)
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValueError) as error:
            raise ModelError(f"{path} is missing or damaged.") from error

    def match(self, features: pd.DataFrame) -> Matches:
        rows = _row_hashes(features, self.salt)
        seen, training_rows_found = self._in_windows(features)
        if training_rows_found >= self.rows:
            unsure = np.zeros(len(rows), dtype=bool)
        elif self.single_rows:
            unsure = self._bits[rows % np.uint64(len(self._bits))]
            _, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
            seen |= unsure & (counts[which] < _COMMON)
        else:
            unsure = ~seen
        if has_distinctive_rows(features):
            # A training row that comes a second time is seen in both places.
            seen = np.isin(rows, rows[seen])
        return Matches(seen, unsure & ~seen)

    def overlap(self, features: pd.DataFrame) -> Overlap:
        """How many are training rows. Unlike `match`, it allows for false positives."""
        seen, training_rows_found = self._in_windows(features)
        if training_rows_found >= self.rows:
            return Overlap(int(self.match(features).seen.sum()), is_exact=True)
        tried, stored = 3 * len(features), len(self.windows) // 4
        if seen.any() and pdtrc(seen.sum() // _WINDOW - 1, tried * stored / 2**32) > _BY_CHANCE:
            seen[:] = False
        count, rest = int(seen.sum()), _row_hashes(features[~seen], self.salt)
        distinct = np.unique(rest)
        if self.single_rows and len(distinct):
            hits = int(self._bits[distinct % np.uint64(len(self._bits))].sum())
            chance = self._bits.mean()
            if hits and bdtrc(hits - 1, len(distinct), chance) < _BY_CHANCE:
                count += round(len(rest) * (hits / len(distinct) - chance) / (1 - chance))
        return Overlap(count, is_exact=bool(seen.all()))

    @property
    def _bits(self) -> Mask:
        return np.unpackbits(np.frombuffer(self.single_rows, np.uint8)).astype(bool)

    def _in_windows(self, features: pd.DataFrame) -> tuple[Mask, int]:
        """The rows in matching windows, and their number if a repeated window counts once."""
        stored = np.frombuffer(self.windows, "<u4")
        seen, first_seen = np.zeros((2, len(features)), dtype=bool)
        for part in (features, *_halves(features)):
            windows = pd.Series(_window_hashes(_row_hashes(part, self.salt)))
            matching = windows[windows.isin(stored)]
            seen[_rows_from(matching.index)] = True
            first_seen[_rows_from(matching.drop_duplicates().index)] = True
        return seen, int(first_seen.sum())


def feature_table(manifest: Manifest, dataset: Dataset) -> pd.DataFrame:
    """A model's features. A description is two short hashes, one for each half of the row."""
    table = dataset.values[list(manifest.encoding.features)]
    for name in manifest.text_columns:
        digests = [
            hashlib.blake2s(text.encode(errors="replace")).digest() for text in dataset.texts[name]
        ]
        halves = [[int.from_bytes(one[at : at + 3]) for one in digests] for at in (0, 3)]
        table = pd.concat([table, pd.DataFrame(np.transpose(halves), dtype=float)], axis=1)
    return table


def has_distinctive_rows(features: pd.DataFrame) -> bool:
    """Whether far more rows are likely than occur, so that equal rows are the same respondent."""
    distinct = len(np.unique(_row_hashes(features, salt=0)))
    return _entropy(features) >= math.log2(distinct * _BLOOM_BITS_PER_ROW * _MIN_FALSE_POSITIVES)


def _private_file(store: Store, run_id: str) -> Path:
    return store.home / "footprints" / f"{run_id}.json"


def _halves(features: pd.DataFrame) -> list[pd.DataFrame]:
    """When a column is cleaned or recoded, the half without it still matches."""
    return [features.iloc[:, ::2], features.iloc[:, 1::2]]


def _mix(hashes: Hashes) -> Hashes:
    """SplitMix64's finaliser. Stored fingerprints depend on it, so no library's hash will do."""
    hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return hashes ^ (hashes >> np.uint64(31))


def _row_hashes(features: pd.DataFrame, salt: int) -> Hashes:
    hashes = np.full(len(features), salt, np.uint64)
    for _, column in features.items():
        # Single precision hides last-digit differences between formats; adding 0 turns -0 into 0.
        values = column.fillna(np.inf).to_numpy(np.float32) + np.float32(0)
        hashes = _mix(hashes + values.view(np.uint32))
    return hashes


def _window_hashes(rows: Hashes) -> NDArray[np.uint32]:
    """Of the window that starts at each row."""
    count = max(len(rows) - _WINDOW + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for offset in range(_WINDOW):
        hashes = _mix(hashes + rows[offset : offset + count])
    return hashes.astype(np.uint32)


def _stored_windows(rows: Hashes) -> NDArray[np.uint32]:
    """Windows that cover the rows once, without those of mostly equal rows, which anyone has."""
    windows = _window_hashes(rows)
    starts = np.arange(len(windows))
    kept = (starts % _WINDOW == 0) | (starts == len(windows) - 1)
    changes = np.cumsum(rows != np.roll(rows, 1))
    kept &= changes[starts + _WINDOW - 1] - changes[starts] >= _WINDOW // 2
    return windows.compress(kept)


def _rows_from(starts: pd.Index) -> NDArray[np.intp]:
    """The positions in the windows that start at these rows."""
    return np.asarray(starts, np.intp)[:, None] + np.arange(_WINDOW)


def _entropy(features: pd.DataFrame) -> float:
    """Bits in a row, to someone who knows how common each answer is."""
    shares = (column.value_counts(normalize=True, dropna=False) for _, column in features.items())
    return float(-sum((share * np.log2(share)).sum() for share in shares))
