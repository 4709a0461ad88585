"""Simulated data sets, so that every command can be tried with no file of your own."""

import tomllib
from importlib.resources import files
from typing import Any

from toeboard_core.codebook import Codebook, parse_codebook


def definition(name: str) -> tuple[Codebook, dict[str, Any]]:
    """A demo's codebook, and the figures that it is simulated from."""
    codebook, figures = (
        (files(__name__) / f"{name}{ending}").read_text(encoding="utf-8")
        for ending in (".toml", ".figures.toml")
    )
    return parse_codebook(codebook), tomllib.loads(figures)
