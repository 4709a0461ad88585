"""The arguments and options that several commands share."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from toeboard import settings
from toeboard.terminal import say, show_json
from toeboard_core.errors import ToeboardError
from toeboard_registry.folders import require_writable

Callback = Callable[..., None]

PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


class ListingCommand(click.Command):
    """Takes `--target A B` for `--target A --target B`, which click has no way to declare."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {
            flag
            for option in self.params
            if isinstance(option, click.Option) and (option.metavar or "").endswith("...")
            for flag in option.opts
        }
        words: list[str] = []
        listing = None
        for word in args:
            if words[-1:] and words[-1] in lists:
                listing = words[-1]
            elif "=" in word and word.partition("=")[0] in lists:
                listing = word.partition("=")[0]
            elif listing and not word.startswith("-") and not _is_file(word):
                words.append(listing)
            else:
                listing = None
            words.append(word)
        return super().parse_args(ctx, words)


def _is_file(word: str) -> bool:
    try:
        return Path(word).is_file()
    except OSError:  # A question can be too long for a file's name.
        return False


def together(*options: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    """One decorator for several options, which help lists in this order."""
    return lambda command: functools.reduce(lambda made, add: add(made), options[::-1], command)


def json_option(command: Callback) -> Callback:
    """With `--json` there is one document on stdout even when the command fails."""

    @functools.wraps(command)
    def reporting(**choices: Any) -> None:
        with _errors_as_json(choices["as_json"]):
            command(**choices)

    flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
    return flag(reporting)


@contextmanager
def _errors_as_json(as_json: bool) -> Iterator[None]:
    try:
        yield
    except (ToeboardError, OSError) as error:
        if as_json:
            details = error.details() if isinstance(error, ToeboardError) else {}
            show_json({"error": str(error)} | details)
        raise


def writes_to_home(command: Callback) -> Callback:
    """Stops at a read-only home before any data is read. The gate's page always goes there."""

    @functools.wraps(command)
    def checking(**choices: Any) -> None:
        with _errors_as_json(choices.get("as_json", False)):
            require_writable(settings.home_for_reading())
        command(**choices)

    return checking


codebook_option = click.option("--codebook", type=PATH, help="Left out, one is drafted.")
target_option = click.option(
    "--target", multiple=True, metavar="COL...", help="The outcomes: one column or several."
)
file_options = together(
    click.option(
        "--sheet", help='The sheet of a workbook, by name or number. "*" pools like sheets.'
    ),
    click.option("--encoding", help="Of a text file, such as gbk. Left out, it is detected."),
)
drafting_options = together(
    file_options,
    click.option(
        "--features",
        multiple=True,
        metavar="COL...",
        help='Use only these columns. Patterns such as "safe*" work.',
    ),
    click.option("--ignore", multiple=True, metavar="COL...", help="Leave these columns out."),
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="For every random choice."
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")

gate_options = together(
    writes_to_home,
    codebook_option,
    target_option,
    drafting_options,
    click.option(
        "--max-bad-share",
        type=click.FloatRange(0, 1),
        default=0.05,
        help="The share of rows that the gate may set aside.",
    ),
)
output_options = together(
    writes_to_home,
    click.option(
        "-o", "--output", type=FILE, metavar="OUT.html", help="By default in the home folder."
    ),
    click.option("--workbook", type=FILE, metavar="OUT.xlsx", help="Also write the tables."),
    click.option("--figures", type=PATH, metavar="FOLDER", help="Also write the figures as SVG."),
)
word_option = click.option(
    "--word",
    type=FILE,
    metavar="OUT.docx",
    help="Also write a publication pack: methods, participant flow, tables and figures.",
)


def check_files(files: object, choices: Mapping[str, Any], needs_target: bool = False) -> None:
    """For the commands that run on a demo when they are given no file."""
    if files and needs_target and not (choices["codebook"] or choices["target"]):
        raise click.UsageError("Say what to predict, with --target COL or --codebook FILE.")
    if not files and choices["codebook"]:
        raise click.UsageError("Give the data file that the codebook describes.")
    if not files:
        say("No file given: using the demo, whose data is SIMULATED.")
