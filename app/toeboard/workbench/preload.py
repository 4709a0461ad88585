"""Imported once by the fork server, so that every process starts with its libraries loaded."""

import gc
import signal
import warnings
from importlib import import_module

_MODULES = (
    "toeboard.workbench.workspace",
    "toeboard_validation.gate.run",
    "toeboard.workflows.report",
    "toeboard.workflows.monitor",
    "toeboard.workflows.waves",
    "toeboard_analysis.page.word",
    "toeboard_registry.runs",
    "xlsxwriter",
)


def _load_word_lists() -> None:
    """They load on first use, which is half of a usual draft's time."""
    from toeboard_core.reading.sheet import Facts
    from toeboard_validation.drafting.questions import guess_question
    from toeboard_validation.drafting.tally import Tally

    for answers in (["Roofer", "Crane driver", "Welder"], ["Under 1 year", "2 years", "3 years"]):
        tally = Tally(dict.fromkeys(answers, 10), rows=30, answered=30, distinct=3)
        guess_question("Your work", tally, Facts(), is_target=False, is_log=False)


# Ctrl-C reaches every process in the terminal, and is the workbench's to handle.
signal.signal(signal.SIGINT, signal.SIG_IGN)
warnings.simplefilter("ignore")
gc.set_threshold(100_000)
for _module in _MODULES:
    import_module(_module)
_load_word_lists()
gc.freeze()
