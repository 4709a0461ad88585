"""`toeboard init`."""

from pathlib import Path
from typing import Any

import click

from toeboard import options
from toeboard.terminal import say, show, show_json


@click.command(cls=options.ListingCommand)
@click.argument("files", nargs=-1, required=True, type=options.PATH)
@options.target_option
@click.option(
    "-o",
    "--output",
    type=options.FILE,
    help="Where to write it.  [default: the file's name with .toml, here]",
)
@click.option("--name", help="The model's name, in place of the file's.")
@options.drafting_options
@options.json_option
def init(
    files: tuple[Path, ...],
    target: tuple[str, ...],
    output: Path | None,
    name: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Draft a codebook for you to read and correct.

    Several FILES are pooled. An existing codebook is never overwritten.
    """
    from toeboard.workflows import validation

    output = output or Path(f"{files[0].stem}.toml")
    report = validation.init(files, output, target=target, name=name, **reading)
    for note in (*report.doubt_lines(), *report.notes):
        say(note)
    if report.problems:
        say("\n".join(["To mend, in the file or in the codebook:", *report.problem_lines()]))
    if as_json:
        show_json({"codebook": str(output)} | report.to_json())
        return
    step = "Read it through" if target else 'Set role = "target" on what you want to predict'
    data = " ".join(f'"{file}"' for file in files)
    data += "".join(f' --{key} "{reading[key]}"' for key in ("sheet", "encoding") if reading[key])
    show(f'Wrote {output}. {step}, then:\n  toeboard train {data} --codebook "{output}"')
