"""The checked table: what the gate hands to training and analysis."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.parsing import TableParser


@dataclass(frozen=True, eq=False)
class Table:
    """Holds no identifier, free text or undeclared column."""

    codebook: Codebook
    values: pd.DataFrame
    """A float column per `codebook.variables` entry, indexed from 0."""
    units: NDArray[np.intp]
    """Rows with one number here (a group, a repeated id, a duplicate) are never split apart."""
    groups: pd.Categorical | None = None
    times: NDArray[np.datetime64] | None = None
    people: NDArray[np.intp] | None = None
    """Like `units`, but joining only repeated ids and duplicates."""
    duplicates: NDArray[np.intp] | None = None
    """A shared number for the rows of one resubmitted response, else -1."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, codebook: Codebook) -> Self:
        """Parses answers that are known to be clean, each row a unit of its own."""
        parsed = TableParser(codebook, codebook.variables).parse_frame(frame)
        if parsed.bad_answers:
            bad = parsed.bad_answers[0]
            raise DataError(f'"{bad.column}": an answer {bad.error}')
        values = pd.DataFrame(parsed.values, columns=list(codebook.variables))
        return cls(codebook, values, np.arange(len(frame)))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: NDArray[Any]) -> Self:
        """The rows at these positions, or under this mask."""
        return replace(
            self,
            values=self.values.iloc[rows].reset_index(drop=True),
            units=self.units[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            people=None if self.people is None else self.people[rows],
            duplicates=None if self.duplicates is None else self.duplicates[rows],
        )

    @cached_property
    def digest(self) -> str:
        """The same for the same answers in the same order, whatever file they came from."""
        values = np.ascontiguousarray(self.values.fillna(np.inf).to_numpy())
        return hashlib.sha256(values.tobytes()).hexdigest()
