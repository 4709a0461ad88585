"""The `Dataset`: what the gate hands to training and to every analysis."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Mask, Texts
from toeboard_core.codebook import Codebook
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.derivation import Derivation
from toeboard_core.codebook.parsing import TableParser
from toeboard_core.errors import DataError
from toeboard_core.reading.sheet import Sheet
from toeboard_stats.design import SamplingDesign
from toeboard_validation.descriptions import read_descriptions
from toeboard_validation.gate.report import GateReport
from toeboard_validation.pool import Pool
from toeboard_validation.pseudonyms import pseudonyms, secret_of


@dataclass(frozen=True, eq=False)
class Cells:
    """The files as they were written. They stay in memory, and nothing may store them."""

    sheets: Sequence[Sheet]
    accepted: Mask


@dataclass(frozen=True, eq=False)
class Dataset:
    codebook: Codebook
    values: pd.DataFrame = field(repr=False)
    """A float column per `codebook.variables` entry, indexed from 0."""
    design: SamplingDesign = field(repr=False)
    report: GateReport = field(default=GateReport("the data"), repr=False)
    texts: Mapping[str, NDArray[np.object_]] = field(default_factory=dict, repr=False)
    """Written descriptions, by column: the answers that have no number."""
    cells: Cells | None = field(default=None, repr=False)
    """None for rows that came from no file, or that are only part of one."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, codebook: Codebook) -> Self:
        """Parses answers that are known to be clean and independent, without the gate."""
        parsed = TableParser(codebook, codebook.variables, codebook.text_features).parse_frame(
            frame
        )
        if parsed.bad_answers:
            bad = parsed.bad_answers[0]
            raise DataError(f'"{bad.column}": an answer {bad.error}')
        values = pd.DataFrame(parsed.values, columns=list(codebook.variables))
        texts = dict(zip(codebook.text_features, parsed.texts.T, strict=True))
        return cls(codebook, values, SamplingDesign.independent(len(frame)), texts=texts)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def notes(self) -> list[str]:
        return list(self.report.notes)

    @cached_property
    def digest(self) -> str:
        """The same for the same answers in the same order, whatever file they came from."""
        values = np.ascontiguousarray(self.values.fillna(np.inf).to_numpy())
        digest = hashlib.sha256(values.tobytes())
        for column in self.texts.values():
            digest.update("\0".join(column).encode(errors="replace"))
        return digest.hexdigest()

    def pseudonyms(self, names: Sequence[str]) -> list[str]:
        secret = secret_of(self.cells.sheets) if self.cells else self.digest.encode()
        return pseudonyms(names, secret)

    def descriptions(self, names: Sequence[str]) -> Texts:
        """A column for each of these text features."""
        columns = np.array([self.texts[name] for name in names], dtype=object)
        return columns.reshape(len(names), len(self)).T

    def take(self, rows: NDArray[Any]) -> Self:
        """The rows at these positions, or under this mask."""
        return replace(
            self,
            values=self.values.iloc[rows].reset_index(drop=True),
            design=self.design.take(rows),
            texts={name: column[rows] for name, column in self.texts.items()},
            cells=None,
        )

    def spellings(self, name: str) -> pd.Categorical:
        """A column's answers as written, rare ones included: for the terminal, never to store."""
        return Pool(self._cells.sheets, self.codebook).labels(name)[self._cells.accepted]

    def identities_beside(self, later: "Dataset") -> tuple[Codes, Codes]:
        """A number for each row's id, alike in both, and -1 where there is none."""
        pool = Pool([*self._cells.sheets, *later._cells.sheets], later.codebook)
        name = pool.codebook.column_with_role("id")
        codes = pool.identities(name) if name else np.full(len(pool), -1)
        first, second = np.split(codes, [len(self._cells.accepted)])
        return first[self._cells.accepted], second[later._cells.accepted]

    def under(self, codebook: Codebook) -> Self | None:
        """The same rows as another codebook reads them; None if they lack one of its columns."""
        # A header that was renamed since is known only to the newer codebook.
        renamed = {
            name: {"headers": (*one.headers, *own.headers)}
            for name, one in codebook.columns.items()
            if (own := self.codebook.columns.get(name)) and own.headers != one.headers
        }
        pool = Pool(self._cells.sheets, codebook.with_columns(renamed) if renamed else codebook)
        derivation = Derivation(codebook, list(codebook.variables.values()))
        if not all(map(pool.has, [*derivation.columns, *codebook.text_features])):
            return None
        answers = np.empty((len(self), len(derivation.columns)), order="F")
        for at, name in enumerate(derivation.columns):
            parser = AnswerParser(codebook.columns[name])
            read = pool.read(name)[self._cells.accepted]
            answers[:, at] = np.where((read < parser.low) | (read > parser.high), np.nan, read)
        values = pd.DataFrame(derivation.apply(answers), columns=list(codebook.variables))
        texts = read_descriptions(pool, self._cells.accepted)
        return replace(self, codebook=codebook, values=values, texts=texts)

    @property
    def _cells(self) -> Cells:
        if self.cells is None:
            raise ValueError("Only a whole Dataset from the gate has its files' cells.")
        return self.cells
