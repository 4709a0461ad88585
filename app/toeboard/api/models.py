"""Loading models, and the registry."""

from typing import TYPE_CHECKING

from toeboard import settings
from toeboard_registry import versions
from toeboard_registry.store import Store

if TYPE_CHECKING:
    from toeboard_core.predictor import Predictor


def open_store() -> Store:
    return Store(settings.home(), settings.tracking_uri())


def load(model: str | None = None) -> "Predictor":
    """The model `NAME` (its champion), `NAME/3` or `NAME@alias`, ready to `.predict(frame)`."""
    from toeboard_core.predictor import Predictor

    return Predictor.open(versions.resolve(open_store(), model).folder)
