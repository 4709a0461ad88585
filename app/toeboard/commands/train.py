"""`toeboard train`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard.terminal import json_option, progress_bar, say, show, show_json, show_table

if TYPE_CHECKING:
    from toeboard.api.training import Training
    from toeboard_validation.intake import Checked


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--codebook", type=click.Path(path_type=Path), help="Describes the columns.")
@click.option("--target", multiple=True, metavar="COL", help="A column to predict; repeatable.")
@click.option("--name", help="The model's name, in place of the codebook's or the file's.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
@click.option("--trials", type=click.IntRange(1, 1000), help="How many strategies to try.")
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Search for as long as lets the whole command end in this time.",
)
@click.option("--family", "families", multiple=True, help="Search only these model families.")
@click.option("--nested", is_flag=True, help="Estimate by nested cross-validation (slower).")
@click.option(
    "--max-bad-share",
    type=click.FloatRange(0, 1),
    default=0.05,
    show_default=True,
    help="The share of rows that the gate may set aside.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
@json_option
def train(
    files: tuple[Path, ...],
    budget: float | None,
    families: tuple[str, ...],
    as_json: bool,
    **choices: Any,
) -> None:
    """Check the data, tune a model and register it.

    Several FILES are pooled. With none, it trains on a simulated demo survey.
    """
    started = time.monotonic()
    if files and not (choices["codebook"] or choices["target"]):
        raise click.UsageError("Say what to predict, with --target COL or --codebook FILE.")
    if not files and choices["codebook"]:
        raise click.UsageError("Give the data file that the codebook describes.")
    if not files:
        say("No file given: training on the demo, a SIMULATED survey.")
    if families:
        choices["families"] = families
    with progress_bar() as progress:
        progress("Starting", 0)
        from toeboard.api import training

        result = training.train(
            files or None,
            budget=budget and budget - (time.monotonic() - started),
            progress=progress,
            on_checked=_say_before_search,
            **choices,
        )
    if result.resumed_trials:
        say(f"Resumed an earlier search: {result.resumed_trials} trials were already done.")
    if budget and (spent := time.monotonic() - started) > 1.1 * budget:
        say(f"The budget was too short for this data: it took {spent:.0f} s.")
    if as_json:
        show_json(result.to_json())
    else:
        _show_summary(result)


def _say_before_search(checked: "Checked", warnings: Sequence[str]) -> None:
    from toeboard.api.intake import say_gate

    say_gate(checked)
    for warning in warnings:
        say(warning)


def _show_summary(result: "Training") -> None:
    origin = " (SIMULATED data)" if result.simulated else ""
    show(f"\n{result.model}, version {result.version}{origin}\n")
    rows = [
        (
            name,
            f"{card.metric.upper()} {card.estimate:.2f}",
            f"{card.low:.2f} to {card.high:.2f}",
            "beats the baseline" if card.beats_baseline else "not shown to beat the baseline",
        )
        for name, card in result.targets.items()
    ]
    show_table(("Target", "Score", "95% interval", "Verdict"), rows)
    show(f"\n{result.validation}\n{result.reason}")
    show(f"Report: {result.report}")
    if result.champion:
        show(
            f"Next:   toeboard serve   or   toeboard predict FILE --model {result.model} -o out.csv"
        )
    else:
        show(f"Next:   toeboard models show {result.model}/{result.version}")
