"""The gate, as every command that takes data calls it."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from toeboard.terminal import say
from toeboard_core.codebook import Codebook, load_codebook
from toeboard_validation.intake import Checked, check

PathLike = str | os.PathLike[str]
Data = PathLike | Sequence[PathLike] | pd.DataFrame


def checked(
    data: Data,
    codebook: PathLike | Codebook | None = None,
    *,
    targets: str | Sequence[str] = (),
    sheet: str | None = None,
    name: str | None = None,
    for_training: bool = True,
    max_bad_share: float = 0.05,
) -> Checked:
    if isinstance(data, str | os.PathLike):
        data = [data]
    return check(
        data if isinstance(data, pd.DataFrame) else [Path(path) for path in data],
        load_codebook(Path(codebook)) if isinstance(codebook, str | os.PathLike) else codebook,
        targets=[targets] if isinstance(targets, str) else targets,
        sheet=sheet,
        name=name,
        for_training=for_training,
        max_bad_share=max_bad_share,
    )


def say_gate(result: Checked) -> None:
    for line in [*result.notes, *result.report.problems[:8]]:
        say(str(line))
