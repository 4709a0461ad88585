"""`toeboard validate`."""

import sys
from pathlib import Path
from typing import Any

import click

from toeboard import options
from toeboard.terminal import say, show, show_json

_PROBLEMS_SHOWN = 25


@click.command(cls=options.ListingCommand)
@click.argument("files", nargs=-1, required=True, type=options.PATH)
@options.gate_options
@options.json_option
def validate(files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Run the gate: check every answer against the codebook, and the survey's quality.

    Several FILES are pooled. The exit status is 1 if the data is refused.
    """
    from toeboard.workflows import validation

    result = validation.validate(files, **choices)
    report = result.report
    for note in (*report.doubt_lines(), *report.notes):
        say(note)
    problems = list(report.problem_lines(_PROBLEMS_SHOWN))
    if as_json:
        show_json(result.to_json())
    elif result.quality:
        flags = [f"  {flag}" for flag in result.quality.flags]
        quality = [f"{result.quality.kind.capitalize()} quality:", *flags] if flags else []
        verdict = f"Passed. {report.source}: {report.counts}."
        show("\n".join([verdict, *problems, *quality, *report.file_lines()]))
    if not result.passed:
        say("\n".join([f"The gate refused {report.source}.", *problems, *report.file_lines()]))
        sys.exit(1)
