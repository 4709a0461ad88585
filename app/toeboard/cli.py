"""The `toeboard` command."""

import atexit
import gc
import io
import os
import pkgutil
import signal
import sys
import warnings
from importlib import import_module

import click

from toeboard import commands
from toeboard.terminal import say
from toeboard_core.errors import ToeboardError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="toeboard")
@click.pass_context
def toeboard(context: click.Context) -> None:
    """From a safety survey or incident log to checked data, a model and a report.

    Start with `toeboard train`, which runs on a simulated demo.
    """
    # Searching the libraries' objects for garbage, as they load and again at exit, takes a third
    # of a short command. A server is left alone, as it needs its pauses short.
    if context.invoked_subcommand not in ("serve", "ui"):
        gc.set_threshold(100_000, 50)
        atexit.register(gc.freeze)
        # Our matrices are small, and on a busy machine threads that spin can double a job's time.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class _Terminated(SystemExit):
    """SIGTERM, raised so that unfinished files are removed and the run is closed."""


def _unwind(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise _Terminated(128 + signal.SIGTERM)


def main() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, they would take the code page, which lacks most users' letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for module in pkgutil.iter_modules(commands.__path__):
        command = getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
        toeboard.add_command(command)
    signal.signal(signal.SIGTERM, _unwind)
    try:
        toeboard()
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
        raise  # A container's first process is not ended by a signal that it leaves unhandled.
    except (ToeboardError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
