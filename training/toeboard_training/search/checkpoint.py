"""Keeps finished trials on disk, so that a search that was stopped resumes where it was.

The search is deterministic, so resuming is running it again: a trial that is here costs nothing.
"""

import hashlib
import shutil
import uuid
import zipfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

import numpy as np

from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation
from toeboard_training.strategy import Strategy


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @classmethod
    def under(cls, root: Path, validation: CrossValidation, seed: int) -> Self:
        """Its name changes with anything that could change a trial's result."""
        data = validation.data
        libraries = [version(name) for name in ("toeboard", "numpy", "scikit-learn", "catboost")]
        digest = hashlib.sha256(repr((seed, libraries, data.features, data.targets)).encode())
        splits = [rows for fold in validation.folds for rows in (fold.train, fold.test)]
        weights = [] if data.weights is None else [data.weights]
        for array in (data.answers, data.outcomes, *weights, *splits):
            digest.update(array.tobytes())
        return cls(root / digest.hexdigest()[:20])

    def load(self, strategy: Strategy) -> Evaluation | None:
        try:
            with np.load(self._path(strategy)) as saved:
                return Evaluation(strategy, saved["deviations"], float(saved["seconds"]))
        except (OSError, EOFError, zipfile.BadZipFile):
            return None

    def save(self, evaluation: Evaluation) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            with partial.open("wb") as file:
                np.savez(file, deviations=evaluation.deviations, seconds=evaluation.seconds)
            partial.replace(self._path(evaluation.strategy))
        except (FileNotFoundError, PermissionError):
            # The same training in another process has cleared up or, on Windows, has the file open.
            return

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, strategy: Strategy) -> Path:
        return self.folder / f"{hashlib.sha256(repr(strategy).encode()).hexdigest()[:20]}.npz"
