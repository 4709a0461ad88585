"""`toeboard study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard import options
from toeboard.startup import start_workers
from toeboard.terminal import progress_bar, say_gate, show, show_json, show_table

if TYPE_CHECKING:
    from toeboard.workflows.studies import Study


@click.group()
def study() -> None:
    """Run a paper's full comparison of models."""


_common_options = options.together(
    click.argument("files", nargs=-1, type=options.PATH),
    options.gate_options,
    options.seed_option,
    click.option("--folds", type=click.IntRange(2, 500), default=6, help="To validate on."),
    options.scheduler_option,
    options.output_options,
    options.word_option,
    options.json_option,
)


@study.command(cls=options.ListingCommand)
@_common_options
@click.option(
    "--as-published", is_flag=True, help="Do not reweight after SMOTE, and repeat the vote."
)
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


@study.command(cls=options.ListingCommand)
@_common_options
def personality(**choices: Any) -> None:
    """Compare a network with four other families, on scale scores.

    Several FILES are pooled. With none, it runs on a simulated demo survey.
    """
    _conduct("study_personality", **choices)


def _conduct(function: str, files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    options.check_files(files, choices, needs_target=True)
    with progress_bar() as progress:
        progress("Starting", 0)
        start_workers(choices["scheduler"])
        from toeboard.workflows import studies

        conduct = getattr(studies, function)
        result = conduct(files or None, progress=progress, on_checked=say_gate, **choices)
    if as_json:
        show_json(result.to_json())
        return
    _show_summary(result)
    if choices["word"]:
        show(f"Word: {choices['word']}")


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
