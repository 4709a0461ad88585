from pathlib import Path

import click

from toeboard import options
from toeboard.terminal import say, show_json


@click.command()
@click.argument("file", type=options.PATH)
@click.option("-m", "--model", help="NAME (its champion), NAME/3 or NAME@alias.")
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.FILE,
    help="The .csv or .xlsx file to write.",
)
@click.option(
    "--readable",
    is_flag=True,
    help="Write it for people: questions as headings, rounded chances, and the model's warnings.",
)
@options.file_options
@options.json_option
def predict(
    file: Path,
    model: str | None,
    output: Path,
    readable: bool,
    as_json: bool,
    **reading: str | None,
) -> None:
    """Predict every row of a file.

    A row that cannot be scored keeps its place, with the reason in the column `problem`.
    """
    from toeboard.workflows import prediction

    done = prediction.predict(file, output, model, readable=readable, **reading)
    scored = done.rows - done.unscored
    say(f"{done.model}/{done.version} scored {scored:,} of {done.rows:,} rows: {output}")
    if done.first_problem:
        say(f'The column "problem" says why the others were not. The first:\n{done.first_problem}')
    for warning in done.warnings:
        say(warning)
    if as_json:
        show_json(
            {
                "model": done.model,
                "version": done.version,
                "output": str(output),
                "rows": {"read": done.rows, "scored": scored, "unscored": done.unscored},
                "warnings": done.warnings,
            }
        )
    if not scored:
        raise SystemExit(1)
