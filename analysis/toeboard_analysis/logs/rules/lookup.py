"""A look-up table's columns added to the cases, as paper 002 adds accident types and laws."""

from dataclasses import replace

import numpy as np
import pandas as pd

from toeboard_analysis.logs.factors import find_name
from toeboard_analysis.logs.rules.cases import Cases, answering
from toeboard_analysis.personal import personal_kind
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_stats.factor import MISSING
from toeboard_validation.drafting.private import could_identify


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
    added, notes = [], list(cases.notes)
    if unmatched:
        notes.append(f'{unmatched:,} cases have a "{key.name}" that the look-up table lacks.')
    for name, column in cells.iloc[:, 1:].items():
        if name in by_name:
            raise DataError(f'"{name}" is in both the data and the look-up table; rename one.')
        if kind := personal_kind(str(name), pd.Categorical(column)):
            notes.append(f'Set aside ({kind}): "{name}" of the look-up table.')
            continue
        codes, levels = column.where(column != "").factorize(sort=True)
        looked_up = key.regroup(np.append(codes, MISSING)[places], list(levels))
        looked_up = looked_up.keep(~np.array(list(map(could_identify, looked_up.levels)), bool))
        added.append(replace(looked_up, name=str(name), is_ordered=False))
    return replace(
        cases,
        fields=[key, *added, *(each for each in cases.fields if each is not key)],
        answered={**cases.answered, **answering(added)},
        joined=cases.joined | {(key.name, each.name) for each in added},
        notes=notes,
    )
