"""What a caller can choose about a training."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path

from toeboard_core.errors import ToeboardError
from toeboard_training.families import FAMILIES
from toeboard_training.portfolio import DEFAULT_FAMILIES, PORTFOLIO
from toeboard_training.strategy import Strategy
from toeboard_training.text.hub import EncoderFiles

MAX_TRIALS = 1000
PRECISION = 0.9


def _is_whole(number: object, low: int, high: int) -> bool:
    return isinstance(number, Integral) and low <= int(number) <= high


@dataclass(frozen=True)
class Options:
    seed: int = 0
    trials: int | None = None
    """By default the search goes on while it improves, or until the deadline if there is one."""
    deadline: float | None = None
    """The `time.monotonic()` by which to be done."""
    families: Sequence[str] = DEFAULT_FAMILIES
    nested: bool = False
    """Estimate by repeating the whole search inside outer folds."""
    scheduler: str | None = None
    checkpoints: Path | None = None
    study_storage: str | None = field(default=None, repr=False)
    portfolio: Sequence[Strategy] = PORTFOLIO
    encoder: EncoderFiles | None = None
    precision: float = PRECISION
    """The share that must be right among the predictions that need no review."""

    def __post_init__(self) -> None:
        if not _is_whole(self.seed, 0, 2**31 - 1):
            raise ToeboardError(f"The seed must be a whole number between 0 and {2**31 - 1}.")
        if self.trials is not None and not _is_whole(self.trials, 1, MAX_TRIALS):
            raise ToeboardError(
                f"The number of trials must be whole, and between 1 and {MAX_TRIALS}."
            )
        if not 0 < self.precision < 1:
            raise ToeboardError("The precision is a share between 0 and 1, such as 0.9.")
        storable = [name for name, family in FAMILIES.items() if not family.keeps_rows]
        if not self.families or not set(self.families) <= set(storable):
            raise ToeboardError(f"Choose the model families from: {', '.join(storable)}.")

    @property
    def seconds_left(self) -> float:
        return float("inf") if self.deadline is None else self.deadline - time.monotonic()
