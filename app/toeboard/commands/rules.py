"""`toeboard rules`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard import options
from toeboard.terminal import say, say_gate, show, show_json

if TYPE_CHECKING:
    from toeboard.workflows.rules import Rules


@click.command(cls=options.ListingCommand)
@click.argument("files", nargs=-1, type=options.PATH)
@options.codebook_option
@options.drafting_options
@click.option(
    "--support",
    "--min-support",
    type=click.FloatRange(0, 1, min_open=True),
    help="The least share of cases that have both sides: 0.05, or less to suit the log.",
)
@click.option(
    "--confidence",
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help='The least share of the "if" cases that have the "then": 0.5, or less likewise.',
)
@click.option("--lift", type=click.FloatRange(0), default=1.0, help="Lift must be above this.")
@click.option("--max-length", type=click.IntRange(0), default=3, help="Items a rule; 0 for any.")
@click.option("--max-then", type=click.IntRange(1), help='The most items in the "then".')
@click.option("--outcome", multiple=True, metavar="COL[=LEVEL]", help="Only rules that end in it.")
@click.option(
    "--counts",
    multiple=True,
    metavar="COL",
    help='A column that holds numbers of cases; repeatable, and "UB*" stands for several.',
)
@click.option(
    "--z-limit",
    type=click.FloatRange(0, min_open=True),
    help="Drop counts this many standard deviations from their column's mean.",
)
@click.option(
    "--join",
    type=options.PATH,
    help="A look-up table whose columns are added to each case, by its first column.",
)
@click.option("--baskets", is_flag=True, help="The file has no header, and a case's items a line.")
@click.option("--present-only", is_flag=True, help='In a yes/no column, "no" is not an item.')
@options.seed_option
@options.output_options
@options.json_option
def rules(files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Find what is recorded together in a log.

    A record in several FILES counts once. With no file, it runs on a simulated demo.
    """
    options.check_files(files, choices)
    from toeboard.workflows import rules as api

    result = api.rules(files or None, on_checked=say_gate, **choices)
    analysis = result.analysis
    for note in analysis.notes:
        say(note)
    if as_json:
        show_json(result.to_json())
    else:
        _show_summary(result)


def _show_summary(result: "Rules") -> None:
    from toeboard_analysis.logs.rules.wording import finding_card, harm_lines
    from toeboard_analysis.page.text import counted

    analysis, cases = result.analysis, result.analysis.cases
    origin = " (SIMULATED data)" if cases.simulated else ""
    found = counted(len(analysis.findings), "finding")
    opening = [f"{found} in {counted(len(cases.design), cases.noun)}{origin}.", *harm_lines(cases)]
    show(f"\n{textwrap.fill(' '.join(opening), 100)}\n")
    for caution in analysis.cautions:
        show(f"{textwrap.fill(caution, 100)}\n")
    for place, finding in enumerate(analysis.findings, start=1):
        card = finding_card(finding, cases)
        text = " ".join([f"{card.headline}.", *card.lines])
        show(textwrap.fill(text, 100, initial_indent=f"{place}. ", subsequent_indent="   "))
    if analysis.findings:
        searched = counted(len(analysis.rules), "pattern")
        show(f"\nChosen from {searched}. The report says what became of the rest.")
    show(f"\nReport: {result.report}")
