"""What the gate found: the counts, each problem with its cause and remedy, and any refusal."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from toeboard_core.errors import DataError


@dataclass(frozen=True)
class Problem:
    cause: str
    remedy: str
    column: str | None = None
    row: int | None = None
    """The number a spreadsheet shows; None for a problem of the whole file or column."""
    file: str | None = None

    @property
    def message(self) -> str:
        return f"{self.cause}; {self.remedy}"

    def __str__(self) -> str:
        row = None if self.row is None else f"row {self.row}"
        source = " ".join(filter(None, [self.file, row]))
        place = ", ".join(filter(None, [source, self.column and f'"{self.column}"']))
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True, eq=False)
class GateReport:
    source: str
    read: int = 0
    quarantined: int = 0
    problems: Sequence[Problem] = ()
    """Those that refuse the data come first. A long list is cut short; `unlisted` is the rest."""
    unlisted: int = 0
    notes: Sequence[str] = ()
    refused: bool = False
    set_aside: pd.DataFrame | None = field(default=None, repr=False)
    """The bad rows as they were written, for the user to mend. It goes nowhere else."""

    @property
    def accepted(self) -> int:
        return self.read - self.quarantined

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "passed": not self.refused,
            "rows": {"read": self.read, "accepted": self.accepted, "quarantined": self.quarantined},
            "problems": [asdict(one) | {"message": one.message} for one in self.problems],
            "problems_unlisted": self.unlisted,
            "notes": list(self.notes),
        }


class Refused(DataError):
    """The gate stopped the data."""

    def __init__(self, report: GateReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        shown = self.report.problems[:8]
        more = len(self.report.problems) - len(shown) + self.report.unlisted
        lines = [f"{self.report.source} was refused.", *(f"  {problem}" for problem in shown)]
        return "\n".join(lines + ([f"  ... and {more:,} more"] if more else []))
