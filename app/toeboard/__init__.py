"""From a safety survey or incident log to checked data, an honestly scored model and a report."""

from importlib import import_module
from typing import TYPE_CHECKING

from toeboard_core.errors import ToeboardError

if TYPE_CHECKING:
    from toeboard_training.sampler import SlimeMouldSampler

# Loaded on first use, so that `toeboard --help` imports no heavy library.
_HOMES = {
    "SlimeMouldSampler": "toeboard_training.sampler",
}

__all__ = ["SlimeMouldSampler", "ToeboardError"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'toeboard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
