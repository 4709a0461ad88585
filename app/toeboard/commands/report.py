"""`toeboard report`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from toeboard.terminal import json_option, say, show, show_json

_PATH = click.Path(path_type=Path)


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Where a page and its exports go: `output`, `workbook` and `figures`."""
    for names, metavar, text in (
        (["--figures"], "FOLDER", "Also write each figure as an SVG file."),
        (["--workbook"], "OUT.xlsx", "Also write the tables to a workbook."),
        (["-o", "--output"], "OUT.html", "The page; by default under the home folder."),
    ):
        command = click.option(*names, type=_PATH, metavar=metavar, help=text)(command)
    return command


@click.command()
@click.argument("files", nargs=-1, type=_PATH)
@click.option("--codebook", type=_PATH, help="Describes the columns.")
@click.option("--target", multiple=True, metavar="COL", help="An outcome to explain; repeatable.")
@click.option("--by", metavar="COL", help="Break scores down by this column.")
@click.option("--model", metavar="M", help="Add the card of NAME, NAME/3 or NAME@alias.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option(
    "--max-bad-share",
    type=click.FloatRange(0, 1),
    default=0.05,
    show_default=True,
    help="The share of rows that the gate may set aside.",
)
@output_options
@json_option
def report(files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Write a page of survey quality, drivers and priorities.

    It needs no model. Several FILES are pooled. With none, it reports on a simulated demo survey.
    """
    if not files and choices["codebook"]:
        raise click.UsageError("Give the data file that the codebook describes.")
    if not files:
        say("No file given: reporting on the demo, a SIMULATED survey.")
    from toeboard.api import report as api
    from toeboard.api.intake import say_gate
    from toeboard_analysis.survey.sections.summary import in_brief

    result = api.report(files or None, on_checked=say_gate, **choices)
    if as_json:
        show_json(result.to_json())
        return
    show("\n".join(in_brief(result.findings)))
    show(f"\nReport: {result.page}")
    for export in ("workbook", "figures"):
        if choices[export]:
            show(f"{export.capitalize()}: {choices[export]}")
