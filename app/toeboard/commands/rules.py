"""`toeboard rules`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard.commands.report import output_options
from toeboard.terminal import json_option, say, show, show_json, show_table

if TYPE_CHECKING:
    from toeboard.api.rules import Rules

_SHOWN_RULES = 10


@click.command(context_settings={"show_default": True})
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--codebook", type=click.Path(path_type=Path), help="Describes the columns.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option(
    "--support",
    "--min-support",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.05,
    help="The least share of cases that have both sides.",
)
@click.option(
    "--confidence",
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.5,
    help='The least share of the "if" cases that have the "then".',
)
@click.option("--lift", type=click.FloatRange(0), default=1.0, help="Lift must be above this.")
@click.option("--max-length", type=click.IntRange(0), default=3, help="Items a rule; 0 for any.")
@click.option("--max-then", type=click.IntRange(1), help='The most items in the "then".')
@click.option("--outcome", multiple=True, metavar="COL[=LEVEL]", help="Only rules that end in it.")
@click.option("--ignore", multiple=True, metavar="COL", help="Leave a column out; repeatable.")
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
    type=click.Path(path_type=Path),
    help="A look-up table whose columns are added to each case, by its first column.",
)
@click.option("--baskets", is_flag=True, help="FILE has no header, and a case's items a line.")
@click.option("--present-only", is_flag=True, help='In a yes/no column, "no" is not an item.')
@click.option("--seed", type=click.IntRange(0), default=0, help="For the split halves.")
@output_options
@json_option
def rules(file: Path | None, as_json: bool, **choices: Any) -> None:
    """Find what is recorded together in a log.

    With no FILE, it runs on a simulated demo.
    """
    if not file and choices["codebook"]:
        raise click.UsageError("Give the data file that the codebook describes.")
    if not file:
        say("No file given: using the demo, a SIMULATED survey.")
    from toeboard.api import rules as api
    from toeboard.api.intake import say_gate

    result = api.rules(file, on_checked=say_gate, **choices)
    analysis = result.analysis
    for note in analysis.notes:
        say(note)
    if as_json:
        show_json(result.to_json())
    else:
        _show_summary(result)


def _show_summary(result: "Rules") -> None:
    analysis = result.analysis
    origin = " (SIMULATED data)" if analysis.cases.simulated else ""
    standing = sum(rule.stands for rule in analysis.rules)
    show(
        f"\n{len(analysis.rules):,} rules in {len(analysis.cases.units):,} cases{origin}; "
        f"{standing:,} stand up to the checks.\n"
    )
    rows = [
        (
            " and ".join(map(str, rule.given)),
            " and ".join(map(str, rule.then)),
            f"{rule.count:,}",
            f"{rule.confidence:.1%}",
            f"{rule.lift:.2f}",
        )
        for rule in analysis.leading(_SHOWN_RULES)
    ]
    if rows:
        show_table(("If", "Then", "Cases", "Confidence", "Lift"), rows)
    show(f"\nReport: {result.report}")
