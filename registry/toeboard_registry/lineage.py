"""Where a version came from, and why it is or is not the champion."""

import json
import platform
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from toeboard_core.errors import ModelError
from toeboard_core.stored_model import CODEBOOK_FILE, StoredModel
from toeboard_registry import versions
from toeboard_registry.champion import BY_HAND_TAG
from toeboard_registry.store import Store

DECISION_TAG = "toeboard.decision"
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
    created: datetime
    data_digest: str
    libraries: dict[str, str]
    summary: str
    decision: dict[str, Any]
    """The fields of a `Decision`."""
    by_hand: str | None

    @property
    def codebook_file(self) -> Path:
        return self.version.folder / CODEBOOK_FILE

    def to_json(self) -> dict[str, Any]:
        document = {
            "model": self.version.name,
            "version": self.version.number,
            "champion": versions.CHAMPION in self.version.aliases,
            "aliases": list(self.version.aliases),
            "created": self.created.isoformat(timespec="seconds"),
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
        manifest = self.model.manifest.model_dump(mode="json", exclude={"encoding"})
        return document | manifest | {"simulated": self.model.codebook.simulated}


def library_versions() -> dict[str, str]:
    installed = {name: metadata.version(name) for name in _LIBRARIES}
    return installed | {"python": platform.python_version()}


def lineage_tags(digest: str) -> dict[str, str]:
    return {_DIGEST_TAG: digest, _LIBRARIES_TAG: json.dumps(library_versions())}


def trace(store: Store, entry: versions.Entry) -> Lineage:
    version = versions.locate(store, entry)
    try:
        model, problem = StoredModel.open(versions.fetch(store, entry).folder), None
    except ModelError as error:
        model, problem = None, str(error)
    with store.client() as client:
        record = client.get_model_version(entry.name, str(entry.number))
    return Lineage(
        version,
        model,
        problem,
        datetime.fromtimestamp(record.creation_timestamp / 1000).astimezone(),
        record.tags.get(_DIGEST_TAG, ""),
        json.loads(record.tags.get(_LIBRARIES_TAG, "{}")),
        record.description or "",
        json.loads(record.tags.get(DECISION_TAG, "{}")),
        record.tags.get(BY_HAND_TAG),
    )
