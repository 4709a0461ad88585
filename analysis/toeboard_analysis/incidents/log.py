"""The fields that an incident analysis works on, and why any other column was left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import tomlkit
from numpy.typing import NDArray

from toeboard_analysis.incidents.fields import MISSING, Field, field_of, variables_without
from toeboard_analysis.incidents.spellings import Respelling, suggest_respellings
from toeboard_analysis.incidents.ties import find_ties
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.variable import Variable
from toeboard_validation.table import Table

MOST_LEVELS = 50
MOST_FIELDS = 200
BANDS = 5
_SEVERITY_HEADER = re.compile(r"severity|degree of injury|^fatal(ity)?$", re.IGNORECASE)
_GRAVE_LEVEL = re.compile(r"(fatal|death|died|killed)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Log:
    fields: Sequence[Field]
    """The severity is among them."""
    severity: Field | None
    grave_level: int
    """The level of severity that findings are about."""
    units: NDArray[np.intp]
    times: NDArray[np.datetime64] | None
    respellings: Sequence[Respelling]
    codebook: Codebook
    """The log's own, ignoring the columns that were left out."""
    notes: Sequence[str]

    @property
    def suggested_aliases(self) -> str:
        """As TOML for the codebook."""
        columns: dict[str, dict[str, dict[str, list[str]]]] = {}
        for each in self.respellings:
            aliases = columns.setdefault(each.column, {"aliases": {}})["aliases"]
            aliases.setdefault(each.standard, []).append(each.spelling)
        return tomlkit.dumps({"columns": columns}) if columns else ""

    @property
    def others(self) -> list[Field]:
        return [each for each in self.fields if each is not self.severity]


def log_of(table: Table, ignore: Sequence[str] = ()) -> Log:
    variables, ignored = variables_without(table.codebook, ignore)
    if len(variables) > MOST_FIELDS:
        raise DataError(
            f"The log has {len(variables)} columns and the limit is {MOST_FIELDS}; declare those "
            "that matter in a codebook."
        )
    notes = []
    whole = {variable.name: field_of(table, variable) for variable in variables}
    outcome = next((each for each in variables if each.role == "target"), None)
    if outcome is None:
        outcome = next((each for each in variables if _SEVERITY_HEADER.search(each.name)), None)
        if outcome:
            notes.append(
                f'"{outcome.name}" was taken as the severity. Name it with --target to register a '
                "model of it as well."
            )
    name = outcome.name if outcome else ""

    ties = find_ties(list(whole.values()), prefer=[name])
    left_out = {twin: f'repeats "{kept}"' for twin, kept in ties.twins.items()}
    for pair in ties.fixes:
        if name in pair:
            left_out.setdefault(pair[pair[0] == name], f'restates "{name}"')
    fields = {}
    for variable in variables:
        column = whole[variable.name].keep(whole[variable.name].counts > 0)
        if len(column.levels) < 2:
            left_out.setdefault(column.name, "never varies")
        elif _numbers_the_rows(table, variable):
            left_out.setdefault(column.name, "looks like a record number")
        elif column.name not in left_out:
            fields[column.name] = _manageable(column, variable)
    if left_out:
        reasons = (f'"{column}" {why}' for column, why in left_out.items())
        notes.append(f"Left out: {'; '.join(reasons)}.")
    if len(fields) < 2:
        raise DataError(" ".join(["The analysis needs two or more columns that vary.", *notes]))

    severity = fields.get(name)
    return Log(
        fields=list(fields.values()),
        severity=severity,
        grave_level=_grave_level(severity, outcome) if severity and outcome else MISSING,
        units=table.units,
        times=table.times,
        respellings=suggest_respellings([whole[kept] for kept in fields]),
        codebook=_ignoring(table.codebook, ignored | left_out.keys()),
        notes=notes,
    )


def _ignoring(codebook: Codebook, names: set[str]) -> Codebook:
    described = codebook.model_dump(exclude_defaults=True)
    for name in names & codebook.columns.keys():
        if codebook.columns[name].role != "target":
            described["columns"][name] = {"role": "ignore"}
    scales = codebook.scales.items()
    described["scales"] = {name: scale for name, scale in scales if names.isdisjoint(scale.items)}
    return Codebook.model_validate(described)


def _numbers_the_rows(table: Table, variable: Variable) -> bool:
    """Whole numbers that hardly ever repeat, and that mostly rise or fall down the file."""
    numbers = table.values[variable.name].dropna()
    if variable.is_categorical or len(numbers) < 100 or (numbers % 1).any():
        return False
    trend = np.corrcoef(numbers.rank(), numbers.index)[0, 1]
    return bool(numbers.nunique() > 0.95 * len(numbers) and abs(trend) > 0.5)


def _manageable(column: Field, variable: Variable) -> Field:
    """Many-valued numbers become bands of like size, and a long tail of levels is pooled."""
    if variable.is_categorical or len(column.levels) <= MOST_LEVELS * 2 // 3:
        return column.pool(MOST_LEVELS)
    midpoints = (column.counts.cumsum() - column.counts / 2) / column.counts.sum()
    _, first, bands = np.unique(midpoints * BANDS // 1, return_index=True, return_inverse=True)
    # The outer bands are open, since the least and the greatest are each one case's answer.
    starts = [column.levels[level] for level in first[1:]]
    names = [f"under {starts[0]}", *(f"{a} to under {b}" for a, b in pairwise(starts))]
    return replace(column.regroup(bands, [*names, f"{starts[-1]} or more"]), is_ordered=True)


def _grave_level(severity: Field, variable: Variable) -> int:
    for level, label in enumerate(severity.labels):
        if _GRAVE_LEVEL.match(label):
            return level
    if variable.kind == "binary":
        return variable.positive
    return len(severity.levels) - 1 if severity.is_ordered else int(severity.counts.argmin())
