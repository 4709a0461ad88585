"""`toeboard compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard import options
from toeboard.terminal import say_gate, show, show_json, show_table

if TYPE_CHECKING:
    from toeboard_analysis.waves.changes import Change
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
    from toeboard_analysis.waves.wording import (
        FOR_LOGS,
        caveats,
        headline,
        other_changes,
        score,
        unscored,
    )

    if comparison.simulated:
        show("\nSIMULATED data")
    if comparison.is_log:
        show(f"\n{FOR_LOGS} The command is toeboard monitor.")
    if comparison.outcomes or not comparison.is_log:
        show(f"\n{headline(comparison)}")
    _show_changes("Outcome", comparison.outcomes)
    show(f"\n{other_changes(comparison)}")
    _show_changes("Question", [c for c in comparison.findings if c.section != "target"])
    for line in caveats(comparison):
        show(line)
    if comparison.no_champion:
        show(f"\n{comparison.no_champion}")
    if champion := comparison.champion:
        show(f"\n{champion.reason}")
        scores = [
            (one.target, score(one.metric, one.trained), score(one.metric, one.now))
            for one in champion.targets
        ]
        if scores:
            show_table(("Target", "When trained", "On the new wave"), scores)
        if said := unscored(champion):
            show(said)


def _show_changes(title: str, changes: Sequence["Change"]) -> None:
    from toeboard_analysis.waves.wording import at_a_glance, movement, verdict

    rows = []
    for change in changes[:_MOST_LINES]:
        subject, old, new = at_a_glance(change)
        rows.append((subject, verdict(change), old, new, movement(change)))
    if rows:
        show_table((title, "Verdict", "Old", "New", "Change (95% interval)"), rows)
    if len(changes) > len(rows):
        show(f"The report has {len(changes) - len(rows):,} more.")
