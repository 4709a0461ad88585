"""The fields that an incident analysis works on, and why any other column was left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from toeboard_analysis.logs.bands import band_starts, banded, needs_bands
from toeboard_analysis.logs.drift import Drift, drift_of
from toeboard_analysis.logs.factors import factor_of, is_vague, own_variables, site_factor
from toeboard_analysis.logs.overview import Overview, overview_of
from toeboard_analysis.logs.restatement import is_asked_only_of
from toeboard_analysis.logs.seriousness import Severity
from toeboard_analysis.logs.subjects import (
    Subject,
    Subjects,
    declared_subjects,
    find_subjects,
    is_coded,
)
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.errors import DataError
from toeboard_core.languages import mentions
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor
from toeboard_stats.redundancy import find_redundancy
from toeboard_validation.dataset import Dataset
from toeboard_validation.leakage import find_leaks

MOST_LEVELS = 50
MOST_FIELDS = 200
# A nominal target with more classes than this says what happened, and not how bad it was.
MOST_GRADES = 12
FOCUS_CLASSES = 8
_DIED = "someone died"
_WHAT_HAPPENED = Subject.EVENT, Subject.HARM, Subject.CIRCUMSTANCE
_BARRED = {
    Subject.BOOKKEEPING: "says how the record was filed or handled",
    Subject.RESTATEMENT: "restates whether anyone was hurt",
}


@dataclass(frozen=True, eq=False)
class Outcome:
    """What findings are about."""

    words: str
    """Such as: Injury is 1 or more."""
    flags: Floats
    """By record: 1, 0, or NaN if that is not known."""


@dataclass(frozen=True, eq=False)
class Log:
    fields: Sequence[Factor]
    """The severity and the site are among them."""
    severity: Factor | None
    site: Factor | None
    outcomes: Sequence[Outcome]
    """Being serious; or, for a target that is no severity, each of its commonest classes."""
    overview: Overview
    subjects: Subjects
    barred: Mapping[str, str]
    """Columns that may not explain the severity, and why."""
    design: SamplingDesign
    codebook: Codebook
    notes: Sequence[str]

    @property
    def others(self) -> list[Factor]:
        """Those that models use. The site is not one, as they are scored on other sites."""
        return [each for each in self.fields if each not in (self.severity, self.site)]

    @cached_property
    def describing(self) -> list[Factor]:
        """Those that say what happened: in words, or in codes if the log has no such words."""
        is_worded = any(each is not self.severity for each in self._about(Subject.EVENT))
        codes = () if is_worded else (Subject.CODE, Subject.NUMBER)
        return self._about(*_WHAT_HAPPENED, *codes) or list(self.fields)

    def _about(self, *subjects: Subject) -> list[Factor]:
        return [each for each in self.fields if self.subjects[each.name] in subjects]

    @cached_property
    def drift(self) -> Drift | None:
        """Of the first outcome."""
        first = next(iter(self.outcomes), None)
        return drift_of(first.words, first.flags, self.design.times) if first else None

    def __len__(self) -> int:
        return len(self.design)

    @property
    def numbered_areas(self) -> list[str]:
        """Such as district 12, which few readers can place and none manages."""
        areas = (each for each in self.others if mentions(each.name, "headers.territory"))
        return [each.name for each in areas if is_coded(each.labels)]

    def design_for(self, column: Factor) -> SamplingDesign:
        """A figure about one site needs no allowance for how sites differ."""
        return self.design.by_person if column is self.site else self.design


def log_of(
    dataset: Dataset,
    *,
    kind: str | None = None,
    severity: str | None = None,
    serious: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Log:
    """Finds the kind, the severity and its serious levels where they are not named."""
    variables = own_variables(dataset.codebook)
    if len(variables) > MOST_FIELDS:
        raise DataError(
            f"The log has {len(variables)} columns and the limit is {MOST_FIELDS}; declare those "
            "that matter in a codebook."
        )
    target = next((each for each in variables if each.role == "target"), None)
    is_class = bool(target and target.kind == "nominal" and len(target.levels) > MOST_GRADES)
    graded = _with_role(dataset, target, "feature") if target and is_class else dataset
    overview = overview_of(graded, kind=kind, severity=severity, serious=serious, ignore=ignore)
    grading = overview.severity and overview.severity.by_level
    name = target.name if target and is_class else grading.column.name if grading else ""
    name = name or (target.name if target else "")

    whole = [factor_of(dataset, variable) for variable in variables]
    redundancy = find_redundancy(whole, prefer=[name])
    subjects = find_subjects(declared_subjects(dataset, grading), whole, redundancy)
    left_out = {repeat: f'repeats "{kept}"' for repeat, kept in redundancy.repeats.items()}
    barred = {column: why for s, why in _BARRED.items() for column in subjects.columns(s)}
    if outcome := dataset.codebook.variables.get(name):
        barred |= _outcomes_beside(outcome, dataset, overview)
    barred.pop(name, None)
    left_out |= barred
    fields = {}
    for variable, column in zip(variables, whole, strict=True):
        if np.count_nonzero(column.counts) < 2:
            left_out[column.name] = "never varies"
        elif column.name not in left_out:
            is_graded = grading.graded if grading and grading.column.name == column.name else True
            fields[column.name] = _manageable(
                column.keep((column.counts > 0) & is_graded), variable
            )
    died = overview.severity.died if overview.severity else None
    if died is not None and grading and grading.column.name == name and name in fields:
        fields[name] = _with_the_dead(fields[name], died)
    notes = list(_notes(outcome, left_out))
    if len(fields) < (1 if overview.course else 2):
        raise DataError(" ".join(["The analysis needs two or more columns that vary.", *notes]))

    site = site_factor(dataset)
    site = site.pool(MOST_LEVELS) if site and len(site.levels) > 1 else None
    return Log(
        fields=[*fields.values(), *filter(None, [site])],
        severity=fields.get(name),
        site=site,
        outcomes=_outcomes(fields.get(name), overview.severity),
        overview=overview,
        subjects=subjects,
        barred=barred,
        design=dataset.design,
        codebook=dataset.codebook,
        notes=notes,
    )


def _with_role(dataset: Dataset, variable: Variable, role: str) -> Dataset:
    return replace(
        dataset, codebook=dataset.codebook.with_columns({variable.sources[0]: {"role": role}})
    )


def _outcomes_beside(outcome: Variable, dataset: Dataset, overview: Overview) -> dict[str, str]:
    """Columns that give the outcome away, or come of it."""
    aimed = _with_role(dataset, outcome, "target").codebook
    values, grading = dataset.values, overview.severity and overview.severity.by_level
    found = {}
    if grading and grading.column.name == outcome.name:
        is_graded = ~np.isnan(grading.flags)
        values, is_serious = values[is_graded], grading.flags[is_graded] == 1
        for each in aimed.features:
            is_doubted = not each.is_scale and not aimed.columns[each.sources[0]].trusted
            if is_doubted and is_asked_only_of(values[each.name].notna().to_numpy(), is_serious):
                found[each.name] = "is filled in almost only for serious records"
    found |= {leak.feature.name: leak.cause for leak in find_leaks(values, aimed, headers=True)}
    later = [v.name for v in own_variables(dataset.codebook) if v.role == "consequence"]
    later += [overview.deaths.column] if overview.deaths else []
    return found | dict.fromkeys(later, "is a consequence")


def _notes(outcome: Variable | None, left_out: Mapping[str, str]) -> Iterator[str]:
    if outcome and outcome.role != "target":
        yield (
            f'"{outcome.name}" was taken as the severity. Make it the target to train a model '
            "of it."
        )
    by_reason: dict[str, list[str]] = {}
    for column, why in left_out.items():
        by_reason.setdefault(why, []).append(f'"{column}"')
    if by_reason:
        reasons = (
            f"{columns[0]} {why}" if len(columns) == 1 else f"each of {', '.join(columns)} {why}"
            for why, columns in by_reason.items()
        )
        yield f"Left out: {'; '.join(reasons)}."


def _outcomes(column: Factor | None, grading: Severity | None) -> list[Outcome]:
    if column is None:
        return []
    if grading and grading.column.name == column.name:
        return [Outcome(grading.clause, grading.flags)]
    commonest = np.argsort(-column.counts, kind="stable")[:FOCUS_CLASSES]
    return [
        Outcome(
            f"{column.name} is “{column.labels[level]}”",
            np.where(column.codes == MISSING, np.nan, column.codes == level),
        )
        for level in commonest
        if column.counts[level] >= SMALLEST_GROUP and not is_vague(column.labels[level])
    ]


def _manageable(column: Factor, variable: Variable) -> Factor:
    """Many-valued numbers become bands of like size, and a long tail of levels is pooled."""
    if variable.is_categorical or not needs_bands(column):
        return column.pool(MOST_LEVELS)
    return banded(column, band_starts(column))


def _with_the_dead(severity: Factor, died: Mask) -> Factor:
    """A death that another column records is the gravest level, whatever this one says."""
    codes = np.where(died, len(severity.levels), severity.codes)
    levels, labels = (*severity.levels, _DIED), (*severity.labels, _DIED)
    graded = replace(severity, levels=levels, labels=labels, codes=codes)
    return graded.keep(graded.counts > 0)
