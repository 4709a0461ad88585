"""A log seen as categories, which is how both rules and incident analysis read it."""

from collections.abc import Sequence

import numpy as np

from toeboard_analysis.personal import relabelled
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.codebook.column import NO_YES
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_core.languages import pattern, plain, words
from toeboard_stats.factor import (
    MISSING,
    Factor,
    factor_from,
)
from toeboard_validation.dataset import Dataset
from toeboard_validation.pseudonyms import shows_names


def factor_of(dataset: Dataset, variable: Variable) -> Factor:
    """Each distinct number is a level, in rising order."""
    values = dataset.values[variable.name]
    if variable.is_categorical:
        codes = values.fillna(MISSING).to_numpy(np.int32)
        levels = tuple(map(str, variable.levels))
        return Factor(variable.name, levels, variable.labels, codes, variable.kind == "ordinal")
    codes, numbers = values.factorize(sort=True)
    levels = tuple(f"{number:.15g}" for number in numbers)
    return Factor(variable.name, levels, levels, codes.astype(np.int32))


def own_variables(codebook: Codebook) -> list[Variable]:
    """Those that are the file's own columns."""
    return [each for each in codebook.variables.values() if not each.is_scale]


def is_vague(label: str) -> bool:
    """A catch-all level or a stand-in for no answer, which tells a reader nothing to act on."""
    return bool(
        pattern("answers.other", "answers.catch_all").match(plain(label))
    ) or is_placeholder(label)


def is_placeholder(label: str) -> bool:
    said = plain(label)
    return not said or said in words("answers.skipped") or said in words("answers.no_opinion")


def spoken(column: str, label: str) -> str:
    """A code, a yes or a no means nothing without its column."""
    speaks = any(map(str.isalpha, label)) and label.lower() not in NO_YES
    return label if speaks else f"{column} {label}"


def shown_count(count: int | None) -> str:
    is_hidden = count is None or 0 < count < SMALLEST_GROUP
    return f"under {SMALLEST_GROUP}" if is_hidden else f"{count:,}"


def find_name(wanted: str, names: Sequence[str], what: str = "column") -> str:
    """The name that the user means, whatever its case and spacing."""
    for name in names:
        if spelling_key(name) == spelling_key(wanted):
            return name
    known = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise DataError(f'There is no {what} "{wanted}" to use; choose from: {known}.')


def site_factor(dataset: Dataset) -> Factor | None:
    """The group column, unless it is private."""
    name = dataset.codebook.column_with_role("group")
    if not name or dataset.design.groups is None or dataset.codebook.columns[name].private:
        return None
    site = factor_from(name, dataset.design.groups)
    is_shown = shows_names(name, site.labels, False, dataset.codebook.columns[name].trusted)
    return site if is_shown else relabelled(site, dataset.pseudonyms(site.labels))
