"""A variable: one column of a parsed table."""

from dataclasses import dataclass
from typing import Literal

Level = str | int | float
Kind = Literal["binary", "ordinal", "nominal", "numeric"]
VariableRole = Literal["feature", "target", "consequence", "item"]


@dataclass(frozen=True)
class Variable:
    """What models and reports see, after cut-points, multi-select flags and scale scores.

    Its parsed value is the position of the answer in `levels`, or the number itself for a
    numeric variable, and NaN for a missing answer.
    """

    name: str
    kind: Kind
    role: VariableRole
    """An `item` is kept from the models because it shares answers with a target."""
    wording: str
    sources: tuple[str, ...]
    """The codebook's columns that it is made from."""
    levels: tuple[Level, ...] = ()
    labels: tuple[str, ...] = ()
    positive: int = 1
    """For a binary variable, the position of the level that scores and labels are about."""
    is_scale: bool = False
    other: int | None = None
    """For an open list, the position of the level that pools its rare and unlisted answers."""
    bounds: tuple[float, float] | None = None
    """For a numeric variable, the lowest and highest values it can take, where they are known."""
    is_background: bool = False
    """A feature that management cannot change, such as age: adjusted for, never a priority."""

    @property
    def is_categorical(self) -> bool:
        return self.kind != "numeric"

    @property
    def width(self) -> int:
        """How many numbers a prediction of it takes: a probability per level, or one value."""
        return len(self.levels) if self.is_categorical else 1
