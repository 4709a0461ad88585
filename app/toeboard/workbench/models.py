"""A project's model versions, and the two other sites that the workbench starts on demand."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from toeboard.workbench.processes import Task, Tell
from toeboard.workflows import models
from toeboard_core.inference.readable import label_warning
from toeboard_core.inference.stored_model import StoredModel
from toeboard_registry import versions
from toeboard_registry.champion import former_champions

_FACTS = ("simulated", "version", "champion", "created", "by_hand", "problem", "rows", "validation")


def registered_names() -> set[str]:
    return {version.name for version in versions.listed(models.open_store())}


def listed(name: str) -> list[dict[str, Any]]:
    """The newest first."""
    if name not in registered_names():
        return []
    found, former = [], former_champions(models.open_store(), name)
    for lineage in reversed(models.list_models(name)):
        facts, model = lineage.to_json(), lineage.model
        about = {
            "decision": lineage.version.description,
            "promoted": lineage.decision.get("promote", False),
            "rolls_back_to": former[-1].number if former and facts["champion"] else None,
            "targets": [_target(model, one) for one in model.manifest.targets] if model else [],
        }
        found.append({key: facts.get(key) for key in _FACTS} | about)
    return found


def _target(model: StoredModel, name: str) -> dict[str, Any]:
    card, target = model.manifest.targets[name], model.codebook.variables[name]
    scores = {"metric", "estimate", "low", "high", "beats_baseline", "accuracy"}
    return card.model_dump(include=scores) | {
        "name": name,
        "wording": target.wording,
        "caution": card.reliance(name),
        "label_warning": label_warning(target, card),
    }


def promote(name: str, number: int) -> None:
    models.promote(f"{name}/{number}")


def roll_back(name: str, champion: int) -> None:
    """From the champion that the user saw, so that a second click does not go further back."""
    models.rollback(f"{name}/{champion}")


def run_address(name: str, number: int) -> tuple[str | None, str]:
    """A team's MLflow server, if there is one, and the run's place in the UI."""
    store = models.open_store()
    run_id = versions.find(store, f"{name}/{number}").run_id
    with store.client() as client:
        experiment = client.get_run(run_id).info.experiment_id
    server = str(store).rstrip("/") if store.is_server else None
    return server, f"/#/experiments/{experiment}/runs/{run_id}"


def serve_mlflow(tell: Tell) -> None:
    from toeboard_registry.ui import serve_ui

    serve_ui(models.open_store(), "127.0.0.1", 0, tell)


def serve_form(tell: Tell, name: str, number: int, scratch: Path) -> None:
    """The prediction page, for this version alone."""
    from toeboard_serving.listing import LISTING_FILE, ListedModel, write_listing
    from toeboard_serving.server import run_server

    version = versions.resolve(models.open_store(), f"{name}/{number}")
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        listing = Path(folder) / LISTING_FILE
        write_listing(listing, [ListedModel(name, number, version.folder)])
        run_server(listing, "127.0.0.1", 0, None, tell)


class Sites:
    """Servers on loopback that last as long as the workbench, or until newer ones need the room."""

    def __init__(self, most: int) -> None:
        self._running: dict[tuple[object, ...], tuple[Task[None], str]] = {}
        self._most, self._lock = most, threading.Lock()

    def address(self, serve: Callable[..., None], *arguments: object) -> str:
        key = serve, *arguments
        with self._lock:
            site = self._running.pop(key, None)
            if site is None or not site[0].is_alive:
                task = Task[None](serve, *arguments)
                site = task, task.news()
            self._running[key] = site
            if len(self._running) > self._most:
                self._running.pop(next(iter(self._running)))[0].stop()
        return site[1]
