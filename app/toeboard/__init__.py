"""From a safety survey or incident log to checked data, an honestly scored model and a report."""

from importlib import import_module
from typing import TYPE_CHECKING

from toeboard.installed_core import prefer_installed_core

prefer_installed_core()

from toeboard_core.errors import ToeboardError  # noqa: E402

if TYPE_CHECKING:
    from toeboard.workflows.incidents import incidents
    from toeboard.workflows.models import list_models, load, promote, rollback, show_model
    from toeboard.workflows.monitor import monitor
    from toeboard.workflows.prediction import predict
    from toeboard.workflows.report import report
    from toeboard.workflows.rules import rules
    from toeboard.workflows.serving import package, serve
    from toeboard.workflows.studies import study_behaviours, study_personality
    from toeboard.workflows.training import train
    from toeboard.workflows.validation import init, validate
    from toeboard.workflows.waves import compare
    from toeboard_core.codebook import Codebook, load_codebook
    from toeboard_training.estimator import ToeboardClassifier, ToeboardRegressor
    from toeboard_training.sampler import SlimeMouldSampler

# Loaded on first use, so that `toeboard --help` imports no heavy library.
_HOMES = {
    "Codebook": "toeboard_core.codebook",
    "SlimeMouldSampler": "toeboard_training.sampler",
    "ToeboardClassifier": "toeboard_training.estimator",
    "ToeboardRegressor": "toeboard_training.estimator",
    "compare": "toeboard.workflows.waves",
    "incidents": "toeboard.workflows.incidents",
    "init": "toeboard.workflows.validation",
    "list_models": "toeboard.workflows.models",
    "load": "toeboard.workflows.models",
    "load_codebook": "toeboard_core.codebook",
    "monitor": "toeboard.workflows.monitor",
    "package": "toeboard.workflows.serving",
    "predict": "toeboard.workflows.prediction",
    "promote": "toeboard.workflows.models",
    "report": "toeboard.workflows.report",
    "rollback": "toeboard.workflows.models",
    "rules": "toeboard.workflows.rules",
    "serve": "toeboard.workflows.serving",
    "show_model": "toeboard.workflows.models",
    "study_behaviours": "toeboard.workflows.studies",
    "study_personality": "toeboard.workflows.studies",
    "train": "toeboard.workflows.training",
    "validate": "toeboard.workflows.validation",
}

__all__ = [
    "Codebook",
    "SlimeMouldSampler",
    "ToeboardClassifier",
    "ToeboardError",
    "ToeboardRegressor",
    "compare",
    "incidents",
    "init",
    "list_models",
    "load",
    "load_codebook",
    "monitor",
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


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("toeboard")
    if name not in _HOMES:
        raise AttributeError(f"module 'toeboard' has no attribute {name!r}")
    prefer_installed_core()
    return getattr(import_module(_HOMES[name]), name)
