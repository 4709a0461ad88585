"""What a user may tell the monitor. Any column that is not named is looked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.logs.periods import Unit

PER_HOURS = 200_000


@dataclass(frozen=True)
class Choices:
    kind: str | None = None
    by: str | None = None
    severity: str | None = None
    serious: Sequence[str] = ()
    date: str | None = None
    status: str | None = None
    closed_as: Sequence[str] = ()
    """The statuses of an item that needs no more work."""
    closed_date: str | None = None
    due_date: str | None = None
    owner: str | None = None
    ignore: Sequence[str] = ()
    as_of: np.datetime64 | None = None
    period: Unit | None = None
    per: int = PER_HOURS
