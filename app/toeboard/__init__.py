"""From a safety survey or incident log to checked data, an honestly scored model and a report."""

from importlib import import_module
from typing import TYPE_CHECKING

from toeboard_core.errors import ToeboardError

if TYPE_CHECKING:
    from toeboard.api.incidents import incidents
    from toeboard.api.intake import init, validate
    from toeboard.api.models import list_models, load, promote, rollback, show_model
    from toeboard.api.prediction import predict
    from toeboard.api.report import report
    from toeboard.api.rules import rules
    from toeboard.api.serving import package, serve
    from toeboard.api.studies import study_behaviours, study_personality
    from toeboard.api.training import train
    from toeboard.api.waves import compare
    from toeboard_training.sampler import SlimeMouldSampler

# Loaded on first use, so that `toeboard --help` imports no heavy library.
_HOMES = {
    "SlimeMouldSampler": "toeboard_training.sampler",
    "compare": "toeboard.api.waves",
    "incidents": "toeboard.api.incidents",
    "init": "toeboard.api.intake",
    "list_models": "toeboard.api.models",
    "load": "toeboard.api.models",
    "package": "toeboard.api.serving",
    "predict": "toeboard.api.prediction",
    "promote": "toeboard.api.models",
    "report": "toeboard.api.report",
    "rollback": "toeboard.api.models",
    "rules": "toeboard.api.rules",
    "serve": "toeboard.api.serving",
    "show_model": "toeboard.api.models",
    "study_behaviours": "toeboard.api.studies",
    "study_personality": "toeboard.api.studies",
    "train": "toeboard.api.training",
    "validate": "toeboard.api.intake",
}

__all__ = [
    "SlimeMouldSampler",
    "ToeboardError",
    "compare",
    "incidents",
    "init",
    "list_models",
    "load",
    "package",
    "predict",
    "promote",
    "report",
    "rollback",
    "rules",
    "serve",
    "show_model",
    "study_behaviours",
    "study_personality",
    "train",
    "validate",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'toeboard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
