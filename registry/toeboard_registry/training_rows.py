"""Whether the rows that a model predicts are ones that it was fitted on."""

from contextlib import suppress

import numpy as np

from toeboard_core.codebook.parsing import Parsed
from toeboard_core.errors import ModelError
from toeboard_registry.fingerprint import Fingerprint
from toeboard_registry.row_hashes import Hashes, with_descriptions
from toeboard_registry.store import Store
from toeboard_registry.versions import Version

_FLATTERY = "Predictions for such rows look more accurate than those for new rows will be."


class TrainingRows:
    """Takes a file a block at a time, and keeps only hashes."""

    def __init__(self, store: Store, version: Version) -> None:
        self._fingerprint: Fingerprint | None = None
        with suppress(ModelError, OSError):
            self._fingerprint = Fingerprint.open(store, version)
        self._hashes: list[Hashes] = []
        self._rows = 0

    def add(self, parsed: Parsed) -> None:
        self._rows += len(parsed.values)
        if self._fingerprint:
            hashes = self._fingerprint.hashes(with_descriptions(parsed.values, parsed.texts))
            # Training set these rows aside too.
            self._hashes.append(np.delete(hashes, [bad.position for bad in parsed.bad_answers], 1))

    def warnings(self) -> list[str]:
        if not self._fingerprint:
            return [f"Whether the model learnt from any of these rows cannot be told. {_FLATTERY}"]
        overlap = self._fingerprint.overlap(np.hstack(self._hashes))
        if not overlap.rows:
            return []
        if not overlap.is_exact:  # Different people may give the same answers.
            return [
                f"About {overlap.rows:,} of these {self._rows:,} rows have the same answers as "
                f"rows that the model learnt from, and may be those rows. {_FLATTERY}"
            ]
        count = f"all {self._rows:,} of these"
        if overlap.rows < self._rows:
            count = f"{overlap.rows:,} of these {self._rows:,}"
        return [f"The model learnt from {count} rows. {_FLATTERY}"]
