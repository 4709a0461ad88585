"""Registering a version, and making it the champion when it has earned that.

The files are written first, then the version with its decision, then the alias. Each of the last
two is one transaction, so a crash at any point leaves no version or a whole one.
"""

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from toeboard_core.arrays import Floats
from toeboard_core.errors import DataError, ModelError
from toeboard_core.inference.stored_model import StoredModel
from toeboard_registry import versions
from toeboard_registry.champion import set_champion
from toeboard_registry.decision import Decision, compare_with_champion, undecided
from toeboard_registry.failures import ignoring_races
from toeboard_registry.fingerprint import FINGERPRINT_FILE, Fingerprint, feature_table
from toeboard_registry.labels import label_runs
from toeboard_registry.lineage import lineage_tags
from toeboard_registry.locks import promotion_lock
from toeboard_registry.logged_models import log_model_entry
from toeboard_registry.pyfunc import save_pyfunc
from toeboard_registry.rescoring import rescore
from toeboard_registry.runs import Run
from toeboard_registry.store import Store
from toeboard_validation.dataset import Dataset


@dataclass(frozen=True)
class Published:
    name: str
    version: int
    champion: bool
    reason: str


def publish(
    store: Store, run: Run, model: StoredModel, dataset: Dataset, held_out: Mapping[str, Floats]
) -> Published:
    """`held_out` predicts each row of the dataset without that row, or is NaN there."""
    name = model.codebook.name
    with tempfile.TemporaryDirectory() as scratch:
        _log_model(store, run, model, dataset, Path(scratch))
        number, decision = _decide_and_register(store, run, model, dataset, held_out)
        log_model_entry(run, name, number, Path(scratch, versions.PYFUNC_FOLDER))
    reason = decision.reason
    if decision.against and not decision.promote:
        command = f"toeboard models promote {versions.quoted(f'{name}/{number}')}"
        reason += f" To make it the champion all the same: {command}"
    return Published(name, number, decision.promote, reason)


def _decide_and_register(
    store: Store, run: Run, model: StoredModel, dataset: Dataset, held_out: Mapping[str, Floats]
) -> tuple[int, Decision]:
    name = model.codebook.name
    with store.client() as client, ignoring_races():
        client.create_registered_model(name, tags={versions.MARK_TAG: "true"})
    while True:
        champion = versions.champion_of(store, name)
        decision = _decide(store, champion, model, dataset, held_out)
        with promotion_lock(store, name):
            # If another training has changed the champion meanwhile, compare with the new one.
            if versions.champion_of(store, name) == champion:
                # The model may predate us. MLflow fails the later of two who add a tag at once.
                with store.client() as client:
                    client.set_registered_model_tag(name, versions.MARK_TAG, "true")
                return _register(store, run, model, dataset, decision), decision


def _register(
    store: Store, run: Run, model: StoredModel, dataset: Dataset, decision: Decision
) -> int:
    name = model.codebook.name
    origin = "Trained on simulated data. " if model.codebook.simulated else ""
    with store.client() as client:
        created = client.create_model_version(
            name,
            f"runs:/{run.id}/{versions.PYFUNC_FOLDER}",
            run.id,
            lineage_tags(dataset.digest) | {versions.DECISION_TAG: json.dumps(asdict(decision))},
            description=origin + decision.reason,
        )
    if decision.promote:
        set_champion(store, name, int(created.version))
    label_runs(store, name)
    return int(created.version)


def _log_model(store: Store, run: Run, model: StoredModel, dataset: Dataset, scratch: Path) -> None:
    fingerprint = Fingerprint.of(feature_table(model.manifest, dataset), dataset.digest)
    with store.client() as client:
        save_pyfunc(model, scratch / versions.PYFUNC_FOLDER, run.id)
        fingerprint.save(store, run.id, scratch)
        client.log_artifacts(run.id, str(scratch))
    if store.is_embedded:
        _flush(store.run_folder(run.id))


def _flush(folder: Path) -> None:
    """Syncs the files before their version is recorded, in case the power fails."""
    for path in [folder / FINGERPRINT_FILE, *(folder / versions.STORED_FOLDER).iterdir()]:
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def _decide(
    store: Store,
    champion: versions.Version | None,
    model: StoredModel,
    dataset: Dataset,
    held_out: Mapping[str, Floats],
) -> Decision:
    if not any(card.beats_baseline for card in model.manifest.targets.values()):
        return Decision(False, "No target beats the baseline.")
    if champion is None:
        return Decision(True, "It beat the baseline, and became the champion.")
    try:
        rescored = rescore(store, champion, dataset)
    except (DataError, ModelError) as obstacle:
        return undecided(str(champion), obstacle)
    return compare_with_champion(model, dataset, held_out, rescored, str(champion))
