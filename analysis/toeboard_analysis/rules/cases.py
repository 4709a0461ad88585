"""The cases to mine: a row each, or counts expanded to cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.association import by_group
from toeboard_analysis.incidents.fields import (
    MISSING,
    Field,
    field_from,
    field_of,
    find_name,
    outcomes_among,
    variables_without,
)
from toeboard_analysis.rules.counts import Cleaning, clean, count_columns, read_counts
from toeboard_analysis.rules.items import Item, Occurrence
from toeboard_core.errors import DataError
from toeboard_core.spelling import spelling_key
from toeboard_validation.drafting.private import could_identify
from toeboard_validation.table import Table

COUNTED_COLUMN = "behaviour"
FEWEST_CLUSTERS = 20


@dataclass(frozen=True, eq=False)
class Cases:
    name: str
    digest: str
    units: NDArray[np.intp]
    fields: Sequence[Field] = ()
    ticks: Sequence[Occurrence] = ()
    """Items that only count when present: a multi-select's options, a basket's contents."""
    clustered: bool = False
    """Whether the cases of one unit must not be taken as independent."""
    targets: Sequence[str] = ()
    joined: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a key column and a column that was looked up from it."""
    cleaning: Cleaning | None = None
    simulated: bool = False
    notes: Sequence[str] = ()


def cases_of(
    table: Table,
    *,
    ignore: Sequence[str] = (),
    counts: Sequence[str] = (),
    z_limit: float | None = None,
    present_only: bool = False,
    spellings: Callable[[str], pd.Categorical] | None = None,
) -> Cases:
    """`counts` names the columns that hold numbers of cases; `UB*` stands for several.

    `spellings` gives a column's answers as written, so that those an open list pools are items too.
    """
    codebook = table.codebook
    variables, left_out = variables_without(codebook, ignore)
    counted = count_columns(counts, variables)
    if z_limit is not None and not counted:
        raise DataError("Z-score cleaning works on counts; name their columns with --counts.")
    rows, fields, cleaning = np.arange(len(table)), [], None
    if counted:
        numbers = read_counts(table, counted)
        if z_limit is not None:
            numbers, cleaning = clean(numbers, [variable.name for variable in counted], z_limit)
        rows, kinds = np.divmod(np.arange(numbers.size).repeat(numbers.ravel()), len(counted))
        if len(counted) > 1:
            if COUNTED_COLUMN in codebook.variables:
                raise DataError(f'Counts become a column "{COUNTED_COLUMN}"; rename your own.')
            names, words = zip(*((each.name, each.wording) for each in counted), strict=True)
            fields.append(Field(COUNTED_COLUMN, names, words, kinds.astype(np.int32)))
    if not len(rows):
        raise DataError("The counts add up to no cases.")

    ticks: list[Occurrence] = []
    for variable in variables:
        if variable in counted:
            continue
        column, source = field_of(table, variable).take(rows), variable.sources[0]
        if codebook.columns[source].type == "multi":
            option = variable.name.removeprefix(f"{source} [").removesuffix("]")
            ticks.append((Item(source, option, option), np.flatnonzero(column.codes == 1)))
        elif present_only and variable.kind == "binary":
            fields.append(column.keep(np.arange(2) == variable.positive))
        else:
            # An open list's pooled level is not an answer that anyone gave.
            fields.append(column.keep(np.arange(len(column.levels)) != variable.other))
            if spellings and variable.other is not None:
                pooled = np.flatnonzero(column.codes == variable.other)
                ticks += _unlisted(source, pooled, spellings(source)[rows[pooled]])
    site = codebook.column_with_role("group")
    if site and site not in left_out and table.groups is not None:
        fields.append(field_from(site, table.groups).take(rows))

    # One count column only says how often each row occurred, so its rows are not respondents.
    repeats = len(counted) == 1 and len(np.unique(table.units)) == len(table)
    units = np.arange(len(rows)) if repeats else table.units[rows]
    distinct = len(np.unique(units))
    shared = distinct < 0.9 * len(units)
    clustered = shared and (len(counted) > 1 or distinct >= FEWEST_CLUSTERS)
    notes = []
    if shared and not clustered:
        notes.append(
            f"The cases come from only {distinct} groups, so they are tested as independent and "
            "the rules speak for these groups alone."
        )
    return Cases(
        name=codebook.name,
        digest=table.digest,
        units=units,
        fields=fields,
        ticks=ticks,
        clustered=clustered,
        targets=[target.name for target in outcomes_among(variables)],
        cleaning=cleaning,
        simulated=codebook.simulated,
        notes=notes,
    )


def _unlisted(
    column: str, cases: NDArray[np.intp], answers: pd.Categorical
) -> Iterator[Occurrence]:
    groups = by_group(cases, answers.codes + 1, len(answers.categories) + 1)[1:]
    for answer, found in zip(answers.categories, groups, strict=True):
        if len(found) and not could_identify(answer):
            yield Item(column, answer, answer), found


def join(cases: Cases, lookup: pd.DataFrame) -> Cases:
    """Adds the look-up table's other columns to each case, by the field that its first names."""
    by_name = {each.name: each for each in cases.fields}
    key = by_name[find_name(str(lookup.columns[0]), list(by_name))]
    cells = lookup.fillna("").astype(str).map(str.strip).drop_duplicates()
    keys = pd.Index(cells.iloc[:, 0].map(spelling_key))
    if keys.has_duplicates:
        twice = cells.iloc[:, 0][keys.duplicated()].iloc[0]
        raise DataError(f'The look-up table gives "{twice}" two different rows; keep one.')
    places = keys.get_indexer([spelling_key(level) for level in key.levels])
    unmatched = int(key.counts[places == MISSING].sum())
    if unmatched == key.counts.sum():
        raise DataError(f'No answer under "{key.name}" is in the look-up table\'s first column.')
    added = []
    for name, column in cells.iloc[:, 1:].items():
        if name in by_name:
            raise DataError(f'"{name}" is in both the data and the look-up table; rename one.')
        codes, levels = column.where(column != "").factorize(sort=True)
        looked_up = key.regroup(np.append(codes, MISSING)[places], list(levels))
        added.append(replace(looked_up, name=str(name), is_ordered=False))
    gap = f'{unmatched:,} cases have a "{key.name}" that the look-up table lacks.'
    return replace(
        cases,
        fields=[key, *added, *(each for each in cases.fields if each is not key)],
        joined=cases.joined | {(key.name, each.name) for each in added},
        notes=[*cases.notes, gap] if unmatched else cases.notes,
    )
