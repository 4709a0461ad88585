"""What commands print: results on stdout, progress and messages on stderr."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from toeboard_core.inference.stored_model import TargetCard, TextCard
    from toeboard_validation.dataset import Dataset

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDTH_OF_A_FILE = 200  # Wide enough that a name is not folded, and can be searched for.


def _plain(text: str) -> str:
    """Users' text must not be able to drive the terminal."""
    return _CONTROL_CHARACTERS.sub("?", text)


def say(message: str) -> None:
    click.echo(_plain(message), err=True)


def show(result: str) -> None:
    click.echo(_plain(result))


def show_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def show_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(_plain(str(cell)) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_FILE
    console.print(table)


def show_scores(cards: Mapping[str, "TargetCard"], text: "TextCard | None" = None) -> None:
    from toeboard_core.inference.stored_model import label_caution, verdict_notes

    rows = [_score_cells(name, card) for name, card in cards.items()]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    show_table(headers, [[row[header] for header in headers] for row in rows])
    for note in verdict_notes(cards):
        show(f"\n{note}")
    if "Accuracy" in headers:
        show("\nAccuracy is that of the likeliest class; guessing always names the commonest.")
    if flagging := [
        f'{card.accuracy.label_accuracy:.0%} for "{name}"'
        for name, card in cards.items()
        if card.accuracy and card.accuracy.label_accuracy is not None and not card.triage
    ]:
        rule = "A binary label flags whoever is likelier than usual."
        show(f"{rule} Its own accuracy is {', '.join(flagging)}.")
    if caution := label_caution(cards):
        show(f"\n{caution}")
    for name, card in cards.items():
        if reliance := card.reliance(name):
            show(f"\n{reliance}")
        if card.triage:
            show(f"\n{card.triage.scores(name)}\n{card.triage.advice()}")
    if text:
        show(f"\n{text.caution}")


def _score_cells(name: str, card: "TargetCard") -> dict[str, str]:
    return {
        "Target": name,
        "Score": f"{card.metric.upper()} {card.estimate:.2f}",
        "95% interval": f"{card.low:.2f} to {card.high:.2f}",
        "Accuracy": f"{card.accuracy.accuracy:.0%}" if card.accuracy else "",
        "Guessing": f"{card.accuracy.guess_accuracy:.0%}" if card.accuracy else "",
        "Verdict": "beats the baseline"
        if card.beats_baseline
        else "not shown to beat the baseline",
    }


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields a function taking the stage's name and the share of the whole job that is done."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as progress:
        task = progress.add_task("", total=1)

        def advance(stage: str, share: float) -> None:
            if progress.disable and stage != progress.tasks[task].description:
                say(f"{stage}...")
            progress.update(task, description=stage, completed=share)

        yield advance


def say_gate(result: "Dataset", warnings: Sequence[str] = ()) -> None:
    report = result.report
    opening = f"{report.source}: {report.counts}."
    for line in (opening, *report.problem_lines(), *report.doubt_lines(), *report.notes):
        say(line)
    if report.problems or report.draft or "groups" in report.files:
        say("\n".join(report.file_lines()))
    for warning in warnings:
        say(warning)
