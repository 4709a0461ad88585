"""`toeboard study`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard.options import json_option, output_options
from toeboard.terminal import progress_bar, say, show, show_json, show_table

if TYPE_CHECKING:
    from toeboard.api.studies import Study
    from toeboard_validation.intake import Checked

_PATH = click.Path(path_type=Path)


@click.group(context_settings={"show_default": True})
def study() -> None:
    """Run a paper's full comparison of models."""


def _common_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("files", nargs=-1, type=_PATH),
        click.option("--codebook", type=_PATH, help="Describes the columns."),
        click.option("--target", multiple=True, metavar="COL", help="One to predict; repeatable."),
        click.option("--sheet", help="The sheet of a workbook."),
        click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0),
        click.option("--folds", type=click.IntRange(2, 500), default=6, help="To validate on."),
        click.option(
            "--max-bad-share",
            type=click.FloatRange(0, 1),
            default=0.05,
            help="The share of rows that the gate may set aside.",
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster."),
    ]
    command = output_options(json_option(command))
    for option in reversed(options):
        command = option(command)
    return command


@study.command()
@_common_options
@click.option("--leave-one-out", is_flag=True, help="A fold per respondent or group (slow).")
@click.option(
    "--splits",
    type=click.IntRange(0, 100),
    default=10,
    help="How often to split the rows to compare the tuners; 0 leaves them out.",
)
@click.option("--trials", type=click.IntRange(5, 200), default=12, help="Each tuner's budget.")
def behaviours(**choices: Any) -> None:
    """Compare 64 strategies and five tuners, and vote on the features.

    Several FILES are pooled. With none, it runs on a simulated demo survey.
    """
    _conduct("study_behaviours", **choices)


@study.command()
@_common_options
def personality(**choices: Any) -> None:
    """Compare a network with four other families, on scale scores.

    Several FILES are pooled. With none, it runs on a simulated demo survey.
    """
    _conduct("study_personality", **choices)


def _conduct(function: str, files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    if files and not (choices["codebook"] or choices["target"]):
        raise click.UsageError("Say what to predict, with --target COL or --codebook FILE.")
    if not files and choices["codebook"]:
        raise click.UsageError("Give the data file that the codebook describes.")
    if not files:
        say("No file given: studying the demo, a SIMULATED survey.")
    with progress_bar() as progress:
        progress("Starting", 0)
        from toeboard.api import studies

        conduct = getattr(studies, function)
        result = conduct(files or None, progress=progress, on_checked=_say_checks, **choices)
    if as_json:
        show_json(result.to_json())
    else:
        _show_summary(result)


def _say_checks(checked: "Checked", warnings: Sequence[str]) -> None:
    from toeboard.api.intake import say_gate

    say_gate(checked)
    for warning in warnings:
        say(warning)


def _show_summary(result: "Study") -> None:
    from toeboard_analysis.studies.wording import verdict

    show("\nSIMULATED data\n" if result.simulated else "")
    rows = [
        (
            name,
            f"{score['naive']:.2f}",
            f"{score['metric'].upper()} {score['estimate']:.2f}",
            f"{score['low']:.2f} to {score['high']:.2f}",
            verdict(score["beats_baseline"]),
        )
        for name, score in result.results["targets"].items()
    ]
    show_table(("Target", "Naive", "Corrected", "95% interval", "Verdict"), rows)
    show("\n".join(["", *result.findings, "", f"Report: {result.report}"]))
