"""How a long job tells its caller where it has got to."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Hears the name of a stage, and the share of the whole job that is done."""


def silent(stage: str, share: float) -> None:
    """The progress of a caller who wants none."""
