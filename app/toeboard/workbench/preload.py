"""Imported once by the fork server, so that every process starts with its libraries loaded."""

import gc
import signal
import warnings
from importlib import import_module

_MODULES = (
    "toeboard.workbench.drafts",
    "toeboard.workbench.analyses",
    "toeboard.workbench.models",
    "toeboard_validation.gate.run",
    "toeboard.workflows.report",
    "toeboard.workflows.monitor",
    "toeboard.workflows.waves",
    "toeboard_analysis.page.word",
    "toeboard_registry.runs",
)

# Ctrl-C reaches every process in the terminal, and is the workbench's to handle.
signal.signal(signal.SIGINT, signal.SIG_IGN)
warnings.simplefilter("ignore")
gc.set_threshold(100_000)
for _module in _MODULES:
    import_module(_module)
gc.freeze()
