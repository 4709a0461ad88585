"""`toeboard compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard import options
from toeboard.terminal import say_gate, show, show_json, show_table

if TYPE_CHECKING:
    from toeboard_analysis.waves.comparison import Comparison

_MOST_LINES = 15


@click.command(cls=options.ListingCommand)
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@options.gate_options
@click.option(
    "--old-codebook", type=options.PATH, help="For OLD, if its answers were coded differently."
)
@click.option("--model", metavar="M", help="Score this version in place of the champion.")
@options.output_options
@options.json_option
def compare(old: Path, new: Path, as_json: bool, **choices: Any) -> None:
    """Say what changed between two waves of a survey, and whether to retrain."""
    from toeboard.workflows import waves

    result = waves.compare(old, new, on_checked=say_gate, **choices)
    if as_json:
        show_json(result.to_json())
    else:
        _show_summary(result.comparison)
        show(f"\nReport: {result.page}")


def _show_summary(comparison: "Comparison") -> None:
    from toeboard_analysis.waves.wording import caveats, figure, headline, label, movement, score

    show(f"\n{headline(comparison)}{' (SIMULATED data)' * comparison.simulated}")
    if found := comparison.findings[:_MOST_LINES]:
        rows = [
            (label(c), figure(c.old, c.answer), figure(c.new, c.answer), movement(c)) for c in found
        ]
        show_table(("Question", "Old", "New", "Change (95% interval)"), rows)
    for line in caveats(comparison):
        show(line)
    if champion := comparison.champion:
        show(f"\n{champion.reason}")
        scores = [
            (one.target, score(one.metric, one.trained), score(one.metric, one.now))
            for one in champion.targets
        ]
        if scores:
            show_table(("Target", "When trained", "On the new wave"), scores)
