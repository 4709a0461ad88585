"""`toeboard report`."""

from pathlib import Path
from typing import Any

import click

from toeboard import options
from toeboard.terminal import say_gate, show, show_json


@click.command(cls=options.ListingCommand)
@click.argument("files", nargs=-1, type=options.PATH)
@options.gate_options
@click.option("--by", metavar="COL", help="Break scores down by this column.")
@click.option("--model", metavar="M", help="Add the card of NAME, NAME/3 or NAME@alias.")
@options.output_options
@options.word_option
@click.option(
    "--scores", type=options.FILE, metavar="OUT.csv", help="Also write each row's scale scores."
)
@options.json_option
def report(files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Write a page of priorities, effects and survey quality.

    It needs no model. Several FILES are pooled. With none, it reports on a simulated demo survey.
    """
    options.check_files(files, choices)
    from toeboard.workflows import report as api
    from toeboard_analysis.survey.sections.summary import in_brief

    result = api.report(files or None, on_checked=say_gate, **choices)
    if as_json:
        show_json(result.to_json())
        return
    show("\n".join(in_brief(result.findings)))
    show(f"\nReport: {result.page}")
    for export in ("workbook", "figures", "word", "scores"):
        if choices[export]:
            show(f"{export.capitalize()}: {choices[export]}")
