"""A log seen as categories, which is how both rules and incident analysis read it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.association import cross_table
from toeboard_analysis.personal import group_labels
from toeboard_core.codebook import Codebook
from toeboard_core.column import NO_YES
from toeboard_core.errors import DataError
from toeboard_core.spelling import spelling_key
from toeboard_core.variable import Variable
from toeboard_validation.table import Table

Codes = NDArray[np.int32]
MISSING = -1
SAMPLE_CASES = 20_000
THE_REST = "(the rest)"
_VAGUE = re.compile(r"\(?(others?|the rest|unknown|unspecified|not (known|stated)|n/a)\)?")
_SEVERITY_HEADER = re.compile(r"severity|degree of injury|^fatal(ity)?$")


@dataclass(frozen=True, eq=False)
class Field:
    """One column of a log."""

    name: str
    levels: tuple[str, ...]
    """As the file spells them."""
    labels: tuple[str, ...]
    codes: Codes
    """Each case's position in `levels`, or `MISSING`."""
    is_ordered: bool = False

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, codes=self.codes[rows])

    def regroup(self, groups: Sequence[int] | NDArray[Any], names: Sequence[str]) -> Self:
        """Level i becomes `names[groups[i]]`, or a missing answer where that is `MISSING`."""
        codes = np.append(groups, MISSING).astype(np.int32)[self.codes]
        return replace(self, levels=tuple(names), labels=tuple(names), codes=codes)

    def keep(self, wanted: NDArray[np.bool_]) -> Self:
        """Answers at any other level become missing."""
        kept = np.flatnonzero(wanted)
        groups = np.where(wanted, np.cumsum(wanted) - 1, MISSING)
        narrowed = self.regroup(groups, [self.levels[level] for level in kept])
        return replace(narrowed, labels=tuple(self.labels[level] for level in kept))

    def pool(self, most: int, fewest: int = 1) -> Self:
        """At most this many levels: the commonest, then the rest. None has under `fewest` cases."""
        sizes = self.counts
        if np.count_nonzero(sizes) <= most and (sizes[sizes > 0] >= fewest).all():
            return self.keep(sizes > 0)
        nameable = np.where(np.array(self.labels) == THE_REST, 0, sizes)
        order = np.argsort(-nameable, kind="stable")
        named = min(most - 1, int(np.count_nonzero(nameable >= fewest)))
        if named and sizes[order[named:]].sum() < fewest:
            named -= 1
        kept = np.sort(order[:named])
        groups = np.full(len(self.levels), named)
        groups[kept] = np.arange(named)
        pooled = self.regroup(groups, [*(self.labels[level] for level in kept), THE_REST])
        return replace(pooled, is_ordered=False)


def field_of(table: Table, variable: Variable) -> Field:
    """Each distinct number is a level, since logs hold codes more often than measurements."""
    values = table.values[variable.name]
    if variable.is_categorical:
        codes = values.fillna(MISSING).to_numpy(np.int32)
        levels = tuple(map(str, variable.levels))
        return Field(variable.name, levels, variable.labels, codes, variable.kind == "ordinal")
    codes, numbers = values.factorize(sort=True)
    levels = tuple(f"{number:.15g}" for number in numbers)
    return Field(variable.name, levels, levels, codes.astype(np.int32))


def variables_without(codebook: Codebook, ignore: Sequence[str]) -> tuple[list[Variable], set[str]]:
    """The variables that are the file's own columns, less those named; and the names as found."""
    left_out = {find_name(name, list(codebook.columns)) for name in ignore}
    own = [each for each in codebook.variables.values() if not each.is_scale]
    return [each for each in own if each.sources[0] not in left_out], left_out


def field_from(name: str, answers: pd.Categorical) -> Field:
    levels = tuple(map(str, answers.categories))
    return Field(name, levels, levels, np.asarray(answers.codes, np.int32))


def sampled(fields: Sequence[Field]) -> list[Field]:
    """Few enough cases to cross every pair of fields quickly."""
    cases = len(fields[0].codes) if fields else 0
    rows = np.random.default_rng(0).choice(cases, min(cases, SAMPLE_CASES), replace=False)
    return [each.take(rows) for each in fields]


def cross(first: Field, second: Field) -> NDArray[np.intp]:
    """Cases at each pair of levels. The first row and column count the missing answers."""
    shape = len(first.levels) + 1, len(second.levels) + 1
    return cross_table(first.codes + 1, second.codes + 1, shape).astype(np.intp)


def is_vague(label: str) -> bool:
    """A catch-all level, which tells a reader nothing to act on."""
    return bool(_VAGUE.fullmatch(spelling_key(label)))


def spoken(column: str, label: str) -> str:
    """A code, a yes or a no means nothing without its column."""
    speaks = any(map(str.isalpha, label)) and label.lower() not in NO_YES
    return label if speaks else f"{column} {label}"


def outcomes_among(variables: Sequence[Variable]) -> list[Variable]:
    """The targets; failing those, any column whose header says that it is the severity."""
    targets = [each for each in variables if each.role == "target"]
    return targets or [v for v in variables if _SEVERITY_HEADER.search(spelling_key(v.name))]


def find_name(wanted: str, names: Sequence[str], what: str = "column") -> str:
    """The name that the user means, whatever its case and spacing."""
    for name in names:
        if spelling_key(name) == spelling_key(wanted):
            return name
    known = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise DataError(f'There is no {what} "{wanted}" to use; choose from: {known}.')


def site_field(table: Table, left_out: set[str]) -> Field | None:
    """The group column, unless it is left out or private."""
    name = table.codebook.column_with_role("group")
    if not name or name in left_out or table.groups is None or table.codebook.columns[name].private:
        return None
    site = field_from(name, table.groups)
    return replace(site, labels=tuple(group_labels(name, site.labels, is_private=False)))
