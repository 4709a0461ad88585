from pathlib import Path

import click

from toeboard import options
from toeboard.terminal import say, show, show_json


@click.command()
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    help="NAME, NAME/3 or NAME@alias; may be repeated. Default: every champion.",
)
@click.option(
    "-o",
    "--output",
    type=options.FILE,
    help="Also export it as one .bento file, for `bentoml import` elsewhere.",
)
@options.json_option
def package(models: tuple[str, ...], output: Path | None, as_json: bool) -> None:
    """Build a Bento: the service and its models, without your data."""
    from toeboard.workflows import serving

    bento = serving.package(models, output)
    say(f"Packaged {', '.join(bento.models)} in {bento.file or bento.folder}")
    say(f"Serve it with: bentoml serve {bento.tag} --do-not-track")
    if as_json:
        file = bento.file and str(bento.file)
        show_json(
            {"tag": bento.tag, "path": str(bento.folder), "models": bento.models, "file": file}
        )
    else:
        show(bento.tag)
