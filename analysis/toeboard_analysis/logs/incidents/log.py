"""The fields that an incident analysis works on, and why any other column was left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from toeboard_analysis.logs.factors import factor_of, outcomes_among, own_variables, site_factor
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.errors import DataError
from toeboard_stats.binning import bin_codes, quantile_edges
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor
from toeboard_stats.redundancy import find_redundancy
from toeboard_validation.dataset import Dataset
from toeboard_validation.leakage import find_leaks

MOST_LEVELS = 50
MOST_FIELDS = 200
# Enough for the days of a month.
MOST_NUMBERS_AS_LEVELS = 31
BANDS = 5
_SERIOUS_LEVEL = re.compile(r"(fatal|death|died|killed)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Log:
    fields: Sequence[Factor]
    """The severity and the site are among them."""
    severity: Factor | None
    site: Factor | None
    serious_level: int
    """The level of severity that findings are about."""
    design: SamplingDesign
    codebook: Codebook
    notes: Sequence[str]

    @property
    def others(self) -> list[Factor]:
        """Those that models use. The site is not one, as they are scored on other sites."""
        return [each for each in self.fields if each not in (self.severity, self.site)]

    def __len__(self) -> int:
        return len(self.design)

    def design_for(self, column: Factor) -> SamplingDesign:
        """A figure about one site needs no allowance for how sites differ."""
        return self.design.by_person if column is self.site else self.design


def log_of(dataset: Dataset) -> Log:
    variables = own_variables(dataset.codebook)
    if len(variables) > MOST_FIELDS:
        raise DataError(
            f"The log has {len(variables)} columns and the limit is {MOST_FIELDS}; declare those "
            "that matter in a codebook."
        )
    notes = []
    outcome = next(iter(outcomes_among(variables)), None)
    name = outcome.name if outcome else ""
    if outcome and outcome.role != "target":
        notes.append(
            f'"{name}" was taken as the severity. Name it with --target to register a model of '
            "it as well."
        )
    whole = [factor_of(dataset, variable) for variable in variables]
    repeats = find_redundancy(whole, prefer=[name]).repeats
    left_out = {repeat: f'repeats "{kept}"' for repeat, kept in repeats.items()}
    if outcome:
        aimed = dataset.codebook.with_columns({outcome.sources[0]: {"role": "target"}})
        leaks = find_leaks(dataset.values, aimed, headers=True)
        left_out |= {each.feature.name: each.cause for each in leaks}
        later = [v.name for v in variables if v.role == "consequence" and v is not outcome]
        left_out |= dict.fromkeys(later, "is a consequence")
    fields = {}
    for variable, column in zip(variables, whole, strict=True):
        if np.count_nonzero(column.counts) < 2:
            left_out[column.name] = "never varies"
        elif column.name not in left_out:
            fields[column.name] = _manageable(column.keep(column.counts > 0), variable)
    if left_out:
        reasons = (f'"{column}" {why}' for column, why in left_out.items())
        notes.append(f"Left out: {'; '.join(reasons)}.")
    if len(fields) < 2:
        raise DataError(" ".join(["The analysis needs two or more columns that vary.", *notes]))

    severity, site = fields.get(name), site_factor(dataset)
    site = site.pool(MOST_LEVELS) if site and len(site.levels) > 1 else None
    return Log(
        codebook=dataset.codebook,
        fields=[*fields.values(), *filter(None, [site])],
        severity=severity,
        site=site,
        serious_level=_serious_level(severity, outcome) if severity and outcome else MISSING,
        design=dataset.design,
        notes=notes,
    )


def _manageable(column: Factor, variable: Variable) -> Factor:
    """Many-valued numbers become bands of like size, and a long tail of levels is pooled."""
    if variable.is_categorical or len(column.levels) <= MOST_NUMBERS_AS_LEVELS:
        return column.pool(MOST_LEVELS)
    # The outer bands are open, since the least and the greatest are each one case's answer.
    edges = quantile_edges(column.codes[column.codes != MISSING].astype(np.float64), BANDS)
    bands = bin_codes(np.arange(len(column.levels), dtype=np.float64), edges)
    starts = [column.levels[int(level)] for level in edges]
    names = [f"under {starts[0]}", *(f"{a} to under {b}" for a, b in pairwise(starts))]
    return replace(column.regroup(bands, [*names, f"{starts[-1]} or more"]), is_ordered=True)


def _serious_level(severity: Factor, variable: Variable) -> int:
    for level, label in enumerate(severity.labels):
        if _SERIOUS_LEVEL.match(label):
            return level
    if variable.kind == "binary":
        return variable.positive
    return len(severity.levels) - 1 if severity.is_ordered else int(severity.counts.argmin())
