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
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field

from toeboard_core.arrays import Mask
from toeboard_core.errors import ModelError
from toeboard_core.inference.stored_model import Manifest
from toeboard_registry import versions
from toeboard_registry.row_hashes import (
    HALVES,
    WINDOW,
    Hashes,
    covering_windows,
    row_hashes,
    window_hashes,
    with_descriptions,
)
from toeboard_registry.store import Store

if TYPE_CHECKING:
    from toeboard_validation.dataset import Dataset

FINGERPRINT_FILE = "footprint.json"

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
_LARGEST_PATTERN = 0.02
_REPEAT_MARGIN, _UNSEEN_REPEATS = 1.15, 3
"""New rows may repeat more than the training rows did, even if none did (the rule of three)."""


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
    repeated: int | None = None
    """How many training rows have the same answers as another."""

    @classmethod
    def of(cls, features: pd.DataFrame, data_digest: str) -> Self:
        salt = int.from_bytes(hashlib.sha256(data_digest.encode()).digest()[:8])
        halves = (features.iloc[:, half] for half in HALVES)
        parts = [features, *(half for half in halves if _entropy(half) >= _MIN_BITS_PER_HALF)]
        windows = [covering_windows(row_hashes(part, salt)) for part in parts]
        rows = row_hashes(features, salt)
        bits = np.zeros(len(np.unique(rows)) * _BLOOM_BITS_PER_ROW, dtype=bool)
        bits[rows % np.uint64(len(bits))] = True
        return cls(
            salt=salt,
            rows=len(rows),
            repeated=int(pd.Index(rows).duplicated(keep=False).sum()),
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
        hashes = self.hashes(features)
        rows, (seen, training_rows_found) = hashes[0], self._in_windows(hashes)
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

    def hashes(self, features: ArrayLike) -> Hashes:
        """Three for each row: of all its columns, and of each half."""
        table = np.asarray(features)
        return np.array([row_hashes(table[:, part], self.salt) for part in (slice(None), *HALVES)])

    def overlap(self, hashes: Hashes) -> Overlap:
        """How many are training rows. Unlike `match`, it allows for matches by chance."""
        rows, (seen, training_rows_found) = hashes[0], self._in_windows(hashes)
        if training_rows_found >= self.rows:
            repeats = np.isin(rows, rows[seen]) if self.single_rows else seen
            return Overlap(int(repeats.sum()), is_exact=True)
        stored = len(self.windows) // 4
        if not _is_beyond_chance(int(seen.sum()) // WINDOW, hashes.size, stored / 2**32):
            seen[:] = False
        count, rest = int(seen.sum()), rows[~seen]
        if self.single_rows:
            count += self._excess_matches(rest)
        return Overlap(count, is_exact=bool(seen.all()))

    def _excess_matches(self, rows: Hashes) -> int:
        """A new row equals a training row as often as those equal each other (Good and Turing)."""
        bits = self._bits
        repeated = self.repeated
        if repeated is None:  # Not stored, but at most two for each row that adds no pattern.
            repeated = min(2 * (self.rows - len(bits) // _BLOOM_BITS_PER_ROW), self.rows)
        misses = (1 - float(bits.mean())) * (1 - repeated / self.rows)
        novelty = (self.rows - repeated) / (self.rows + _UNSEEN_REPEATS)
        most_by_chance = 1 - (1 - float(bits.mean())) * novelty**_REPEAT_MARGIN
        is_hit = bits[rows % np.uint64(len(bits))]
        # Equal rows match or miss together, so no one pattern may decide it.
        copy = pd.Series(rows).groupby(rows).cumcount().to_numpy()
        counted = is_hit[copy < _LARGEST_PATTERN * len(rows)]
        tries = len(pd.unique(rows))
        if not tries or not _is_beyond_chance(round(counted.mean() * tries), tries, most_by_chance):
            return 0
        return max(round(len(rows) - int((~is_hit).sum()) / misses), 0)

    @property
    def _bits(self) -> Mask:
        return np.unpackbits(np.frombuffer(self.single_rows, np.uint8)).astype(bool)

    def _in_windows(self, hashes: Hashes) -> tuple[Mask, int]:
        """The rows in matching windows, and their number if a repeated window counts once."""
        stored = np.frombuffer(self.windows, "<u4")
        seen, first_seen = np.zeros((2, hashes.shape[1]), dtype=bool)
        for windows in map(window_hashes, hashes):
            starts = np.flatnonzero(pd.Index(windows).isin(stored))
            firsts = starts[np.unique(windows[starts], return_index=True)[1]]
            seen[starts[:, None] + np.arange(WINDOW)] = True
            first_seen[firsts[:, None] + np.arange(WINDOW)] = True
        return seen, int(first_seen.sum())


def feature_table(manifest: Manifest, dataset: "Dataset") -> pd.DataFrame:
    values = dataset.values[list(manifest.encoding.features)].to_numpy(float)
    return pd.DataFrame(with_descriptions(values, dataset.descriptions(manifest.text_columns)))


def has_distinctive_rows(features: pd.DataFrame) -> bool:
    """Whether far more rows are likely than occur, so that equal rows are the same respondent."""
    distinct = len(np.unique(row_hashes(features, salt=0)))
    return _entropy(features) >= math.log2(distinct * _BLOOM_BITS_PER_ROW * _MIN_FALSE_POSITIVES)


def _private_file(store: Store, run_id: str) -> Path:
    return store.home / "footprints" / f"{run_id}.json"


def _is_beyond_chance(hits: int, tries: int, chance: float) -> bool:
    """By Chernoff's bound on the binomial tail, which spares a prediction SciPy's start-up."""
    if hits <= tries * chance:
        return False
    counts = ((hits, tries * chance), (tries - hits, tries * (1 - chance)))
    return sum(n * math.log(n / expected) for n, expected in counts if n) > -math.log(_BY_CHANCE)


def _entropy(features: pd.DataFrame) -> float:
    """Bits in a row, to someone who knows how common each answer is."""
    shares = (column.value_counts(normalize=True, dropna=False) for _, column in features.items())
    return float(-sum((share * np.log2(share)).sum() for share in shares))
