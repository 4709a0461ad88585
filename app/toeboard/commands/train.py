"""`toeboard train`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard import options
from toeboard.startup import start_workers
from toeboard.terminal import progress_bar, say, say_gate, show, show_json, show_scores

if TYPE_CHECKING:
    from toeboard.workflows.training import Training


@click.command(cls=options.ListingCommand)
@click.argument("files", nargs=-1, type=options.PATH)
@options.gate_options
@click.option("--name", help="The model's name, in place of the codebook's or the file's.")
@options.seed_option
@click.option(
    "--trials",
    type=click.IntRange(1, 1000),
    help="Try this many strategies, and do not stop early.",
)
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Search for as long as lets the whole command end in this time.",
)
@click.option("--family", "families", multiple=True, help="Search only these model families.")
@click.option("--nested", is_flag=True, help="Estimate by nested cross-validation (slower).")
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    help="A sentence encoder in ONNX for descriptions, from Hugging Face or a folder.",
)
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    help="With descriptions, the share that must be right of the predictions that need no review.",
)
@options.scheduler_option
@options.word_option
@options.json_option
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
    options.check_files(files, choices, needs_target=True)
    if families:
        choices["families"] = families
    with progress_bar() as progress:
        progress("Starting", 0)
        start_workers(choices["scheduler"])
        from toeboard.workflows import training

        result = training.train(
            files or None,
            budget=budget and budget - (time.monotonic() - started),
            progress=progress,
            on_checked=say_gate,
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


def _show_summary(result: "Training") -> None:
    from toeboard_registry.versions import quoted

    origin = " (SIMULATED data)" if result.simulated else ""
    show(f"\n{result.model}, version {result.version}{origin}\n")
    show_scores(result.targets, result.text)
    show(f"\n{result.validation}\n{result.search}\n{result.reason}")
    show(f"Report: {result.report}")
    if result.miscoded:
        show(f"Codes that are probably wrong: {result.miscoded}")
    if result.champion:
        name = quoted(result.model)
        show(f"Next:   toeboard serve   or   toeboard predict FILE --model {name} -o out.csv")
    else:
        show(f"Next:   toeboard models show {quoted(f'{result.model}/{result.version}')}")
