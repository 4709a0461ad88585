"""`toeboard validate`."""

import sys
from pathlib import Path

import click

from toeboard.terminal import json_option, say, show, show_json

_PROBLEMS_SHOWN = 25


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--codebook", type=click.Path(path_type=Path), help="Left out, one is drafted.")
@click.option("--target", multiple=True, metavar="COL", help="A column to predict; repeatable.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option(
    "--max-bad-share",
    type=click.FloatRange(0, 1),
    default=0.05,
    show_default=True,
    help="The share of rows that the gate may set aside.",
)
@json_option
def validate(
    files: tuple[Path, ...],
    codebook: Path | None,
    target: tuple[str, ...],
    sheet: str | None,
    max_bad_share: float,
    as_json: bool,
) -> None:
    """Run the gate: check every answer against the codebook, and the survey's quality.

    Several FILES are pooled. The exit status is 1 if the data is refused.
    """
    from toeboard.api import intake

    result = intake.validate(
        files, codebook, targets=target, sheet=sheet, max_bad_share=max_bad_share
    )
    report = result.report
    for note in report.notes:
        say(note)
    problems = list(report.problem_lines(_PROBLEMS_SHOWN))
    if as_json:
        show_json(result.to_json())
    elif result.quality:
        flags = [f"  {flag}" for flag in result.quality.flags]
        quality = ["Survey quality:", *flags] if flags else []
        verdict = f"Passed. {report.source}: {report.counts}."
        show("\n".join([verdict, *problems, *quality, *report.file_lines()]))
    if not result.passed:
        say("\n".join([f"The gate refused {report.source}.", *problems, *report.file_lines()]))
        sys.exit(1)
