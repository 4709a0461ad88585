"""What the gate found: the counts, each problem with its cause and remedy, and any refusal."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from toeboard_core.arrays import Rows
from toeboard_core.errors import DataError
from toeboard_core.listing import shortened
from toeboard_core.problem import Problem
from toeboard_validation.drafting.doubts import Doubt, Explained, doubt_lines, doubts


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
    simulated: bool = False
    set_aside: pd.DataFrame | None = field(default=None, repr=False)
    """The bad rows as they were written, for the user to mend. It goes nowhere else."""
    set_aside_rows: Rows = field(default_factory=lambda: np.empty(0, np.intp), repr=False)
    """Their positions among the rows read."""
    draft: str | None = field(default=None, repr=False)
    """The commented text of the codebook, if it was drafted."""
    guesses: Sequence[Explained] = field(default=(), repr=False)
    """For a drafted codebook, each entry with its reason."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """Where the page, the set-aside rows and a drafted codebook were saved."""
    duplicates: int = 0
    """Accepted rows that resubmit an earlier one."""
    suites: Mapping[str, object] = field(default_factory=dict, repr=False)
    """Great Expectations' suites and results, by file name."""
    repeated: int = 0
    """Rows that are left out because another of the files has the same response."""
    title: str | None = None
    """What a page calls the data: its files, and the sheets that were read."""
    group_key: pd.DataFrame | None = field(default=None, repr=False)
    """Where the groups' names are hidden, a row of each. Like `set_aside`, it stays at home."""

    @property
    def artifacts(self) -> dict[str, str]:
        """Files for the MLflow run, by name. None holds a cell's value."""
        unquoted = [replace(problem, answer=None) for problem in self.problems]
        documents = {**self.suites, "summary.json": replace(self, problems=unquoted).to_json()}
        return {
            f"gate/{file}": json.dumps(document, indent=1, default=lambda number: number.item())
            for file, document in documents.items()
        }

    @property
    def accepted(self) -> int:
        return self.read - self.quarantined - self.repeated

    @property
    def doubts(self) -> list[Doubt]:
        """The draft's guesses that deserve a look, the weightiest first."""
        return doubts(self.guesses)

    def doubt_lines(self) -> list[str]:
        lines = doubt_lines(self.doubts)
        return ["Check these guesses:", *(f"  {line}" for line in lines)] if lines else []

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "passed": not self.refused,
            "rows": {"read": self.read, "accepted": self.accepted, "quarantined": self.quarantined}
            | ({"repeated": self.repeated} if self.repeated else {}),
            "problems": [one.to_json() for one in self.problems],
            "problems_unlisted": self.unlisted,
            "notes": list(self.notes),
            "doubts": [one.to_json() for one in self.doubts],
            "guesses": [one.to_json() for one in self.guesses],
            "files": {kind: str(path) for kind, path in self.files.items()},
        }

    @property
    def counts(self) -> str:
        said = (
            f"{self.read:,} rows read, {self.accepted:,} accepted, {self.quarantined:,} set aside"
        )
        return said + f", {self.repeated:,} already in another file" * bool(self.repeated)

    def problem_lines(self, most: int = 8) -> Iterator[str]:
        if lines := [str(problem) for problem in self.problems]:
            yield from ("  " + shortened(lines, most, "\n  ", self.unlisted)).split("\n")

    def file_lines(self) -> Iterator[str]:
        titles = {
            "codebook": "Drafted codebook",
            "set_aside": "Rows to mend",
            "groups": "Key to the hidden groups",
            "page": "Gate's page",
        }
        yield from (f"{titles[kind]}: {path}" for kind, path in self.files.items())


class Refused(DataError):
    """The gate stopped the data."""

    def __init__(self, report: GateReport) -> None:
        super().__init__(report)
        self.report = report

    def details(self) -> dict[str, object]:
        return self.report.to_json()

    def __str__(self) -> str:
        report = self.report
        lines = [f"The gate refused {report.source}.", *report.problem_lines()]
        return "\n".join([*lines, *report.file_lines()])
