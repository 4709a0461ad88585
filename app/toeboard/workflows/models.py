"""Loading models, and the registry."""

from typing import TYPE_CHECKING

from toeboard import settings
from toeboard_registry import champion, versions
from toeboard_registry.store import Store

if TYPE_CHECKING:
    from toeboard_core.inference.predictor import Predictor
    from toeboard_registry.lineage import Lineage


def open_store() -> Store:
    return Store(settings.home_for_reading(), settings.tracking_uri(), settings.artifact_root())


def load(model: str | None = None) -> "Predictor":
    """The model `NAME` (its champion), `NAME/3` or `NAME@alias`, ready to `.predict(frame)`."""
    from toeboard_core.inference.predictor import Predictor

    return Predictor.open(versions.resolve(open_store(), model).folder)


def list_models(name: str | None = None) -> list["Lineage"]:
    """Every version, or every version of one model."""
    from toeboard_registry.lineage import trace

    store = _tidied_store()
    if name:
        name = versions.find(store, name, or_latest=True).name
    return [trace(store, each) for each in versions.listed(store) if not name or each.name == name]


def show_model(model: str | None = None) -> "Lineage":
    """A version's origin and verdict. `NAME` alone is its champion, or else its latest."""
    from toeboard_registry.lineage import trace

    store = _tidied_store()
    return trace(store, versions.find(store, model, or_latest=True))


def promote(model: str) -> versions.Version:
    """Makes `NAME/3` the champion, whatever the comparison said."""
    return champion.promote(open_store(), model)


def rollback(name: str | None = None) -> versions.Version:
    """Goes back to the champion before the present one."""
    return champion.rollback(open_store(), name)


def _tidied_store() -> Store:
    from toeboard_registry.liveness import tidy

    store = open_store()
    tidy(store)
    return store
