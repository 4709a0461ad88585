"""Where a version came from, and why it is or is not the champion."""

import json
import platform
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from toeboard_core.errors import ModelError
from toeboard_core.inference.stored_model import CODEBOOK_FILE, StoredModel
from toeboard_registry import versions
from toeboard_registry.store import Store

_DIGEST_TAG, _LIBRARIES_TAG = "toeboard.data_digest", "toeboard.libraries"
_LIBRARIES = (
    "toeboard",
    "catboost",
    "great-expectations",
    "imbalanced-learn",
    "mlflow",
    "numpy",
    "onnx",
    "onnxruntime",
    "optuna",
    "pandas",
    "scikit-learn",
    "scipy",
)


@dataclass(frozen=True)
class Lineage:
    version: versions.Version
    model: StoredModel | None
    problem: str | None
    """Why there is no `model`."""

    @property
    def data_digest(self) -> str:
        return self.version.tags.get(_DIGEST_TAG, "")

    @property
    def libraries(self) -> dict[str, str]:
        return dict(json.loads(self.version.tags.get(_LIBRARIES_TAG, "{}")))

    @property
    def decision(self) -> dict[str, Any]:
        """The fields of a `Decision`."""
        return dict(json.loads(self.version.tags.get(versions.DECISION_TAG, "{}")))

    @property
    def by_hand(self) -> str | None:
        return self.version.tags.get(versions.BY_HAND_TAG)

    @property
    def codebook_file(self) -> Path:
        return self.version.folder / CODEBOOK_FILE

    def to_json(self) -> dict[str, Any]:
        document = {
            "model": self.version.name,
            "version": self.version.number,
            "champion": versions.CHAMPION in self.version.aliases,
            "aliases": list(self.version.aliases),
            "created": self.version.created.isoformat(timespec="seconds"),
            "run_id": self.version.run_id,
            "data_digest": self.data_digest,
            "codebook": str(self.codebook_file),
            "libraries": self.libraries,
            "decision": self.decision,
            "by_hand": self.by_hand,
            "problem": self.problem,
        }
        if self.model is None:
            return document
        manifest = self.model.manifest.model_dump(mode="json", exclude={"encoding", "intervals"})
        return document | manifest | {"simulated": self.model.codebook.simulated}


@cache
def library_versions() -> dict[str, str]:
    installed = {name: metadata.version(name) for name in _LIBRARIES}
    return installed | {"python": platform.python_version()}


def lineage_tags(digest: str) -> dict[str, str]:
    return {_DIGEST_TAG: digest, _LIBRARIES_TAG: json.dumps(library_versions())}


def trace(store: Store, version: versions.Version) -> Lineage:
    try:
        return Lineage(version, StoredModel.open(versions.fetch(store, version)), None)
    except ModelError as error:
        return Lineage(version, None, str(error))
