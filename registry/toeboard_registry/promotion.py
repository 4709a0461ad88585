"""Registering a version, and making it the champion when it has earned that."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard_core.parsing import Floats
from toeboard_core.stored_model import StoredModel
from toeboard_registry import versions
from toeboard_registry.pyfunc import save_pyfunc
from toeboard_registry.runs import Run, unless_it_exists
from toeboard_registry.store import Store

if TYPE_CHECKING:
    from toeboard_validation.intake import Checked


@dataclass(frozen=True)
class Published:
    name: str
    version: int
    champion: bool
    reason: str


def publish(
    store: Store, run: Run, model: StoredModel, checked: "Checked", held_out: Mapping[str, Floats]
) -> Published:
    name = model.codebook.name
    with store.client() as client, tempfile.TemporaryDirectory() as scratch:
        save_pyfunc(model, Path(scratch, versions.PYFUNC_FOLDER), run.id)
        client.log_artifacts(run.id, scratch)
        with unless_it_exists():
            client.create_registered_model(name, {versions.MARK_TAG: "true"})
        useful = any(card.beats_baseline for card in model.manifest.targets.values())
        wins = useful and versions.champion_of(store, name) is None
        reason = "It is the first to beat the baseline." if wins else "It was not promoted."
        created = client.create_model_version(name, f"runs:/{run.id}/model", run.id)
        if wins:
            client.set_registered_model_alias(name, versions.CHAMPION, created.version)
    return Published(name, int(created.version), wins, reason)
