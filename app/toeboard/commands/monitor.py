"""`toeboard monitor`."""

import textwrap
from pathlib import Path
from typing import Any

import click

from toeboard import options
from toeboard.terminal import say, say_gate, show, show_json


@click.command(cls=options.ListingCommand)
@click.argument("files", nargs=-1, type=options.PATH)
@click.option("--kind", metavar="COL", help="What happened.")
@click.option("--by", metavar="COL", help="The sites, firms or packages to compare.")
@click.option("--hours", type=options.PATH, metavar="FILE", help="Hours by site and month.")
@click.option(
    "--per", type=click.IntRange(1), default=200_000, help="Rates are per this many hours."
)
@click.option(
    "--as-of", metavar="DATE", help="Review the log as it stood then, such as 2024-03-31."
)
@click.option(
    "--period",
    type=click.Choice(["week", "month", "quarter", "year"]),
    help="By default months, or weeks for a short log.",
)
@click.option("--severity", metavar="COL", help="How bad it was.")
@click.option(
    "--serious", multiple=True, metavar="LEVEL...", help="The serious levels; 3+ is 3 or more."
)
@click.option("--date", metavar="COL", help="When it happened or was raised.")
@click.option("--status", metavar="COL", help="Whether it is open.")
@click.option(
    "--closed-as", multiple=True, metavar="LEVEL...", help="The statuses that mean closed."
)
@click.option("--closed-date", metavar="COL", help="When it was closed.")
@click.option("--due-date", metavar="COL", help="When it is due.")
@click.option("--owner", metavar="COL", help="Who must close it. People are never named.")
@options.codebook_option
@options.drafting_options
@options.output_options
@options.json_option
def monitor(files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Review a log: which way it is going, where, and what is left open.

    Several FILES are pooled, and a record in more than one counts once. Columns that you do not
    name are looked for. With no file, it runs on a simulated demo.
    """
    options.check_files(files, choices)
    from toeboard.workflows import monitor as api
    from toeboard_analysis.logs.spellings import in_pairs

    result = api.monitor(files or None, on_checked=say_gate, **choices)
    if as_json:
        for caution in result.summary["cautions"]:
            say(caution)
        show_json(result.to_json())
        return
    document = result.document
    show(f"\n{document.title}{' (SIMULATED data)' * document.simulated}: {document.subtitle}\n")
    for place, finding in enumerate(result.findings, start=1):
        show(textwrap.fill(finding, 100, initial_indent=f"{place}. ", subsequent_indent="   "))
    for caution in result.summary["cautions"]:
        show(f"\n{caution}")
    if result.merging_codebook:
        show(f"To merge what is counted apart, run again with --codebook {result.merging_codebook}")
    if rare := [each for each in result.respellings if not each.is_listed]:
        show(f"\nRare spellings to mend in the file, which the page omits: {in_pairs(rare)}.")
    show(f"\nReport: {result.report}")
