"""What each column of a log is about, so that a finding links different things.

The answers decide where they can: a code has no words, a finer place fixes a coarser one, and a
form governs which columns are filled in. Header words decide the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from toeboard_analysis.logs.columns import THINGS
from toeboard_analysis.logs.factors import factor_of, own_variables
from toeboard_analysis.logs.restatement import restates_harm
from toeboard_analysis.logs.seriousness import Severity
from toeboard_core.codebook import Column, Variable
from toeboard_core.languages import asks_for, mentions
from toeboard_stats.contingency import chi_square
from toeboard_stats.factor import Factor, cross, sampled
from toeboard_stats.redundancy import FEWEST_ERRORS, Redundancy
from toeboard_validation.dataset import Dataset

MOST_FORMS = 8
# A form governs a column when it goes this strongly with the column's being blank.
GOVERNING_V, FEWEST_GOVERNED = 0.4, 2


class Subject(Enum):
    WHERE = auto()
    """A site, a firm or a place."""
    CIRCUMSTANCE = auto()
    """Who, at what work, and when."""
    EVENT = auto()
    """What happened or was found. Any column that is nothing else."""
    HARM = auto()
    """The injury, and what came of it."""
    CODE = auto()
    """Codes with no words to say what they mean."""
    NUMBER = auto()
    """Numbers that may be quantities, and may be codes."""
    BOOKKEEPING = auto()
    """How the record was filed and handled."""
    RESTATEMENT = auto()
    """Whether anyone was hurt, said again, as by filing it as an accident or a near miss."""
    PRIVATE = auto()
    """Numbered, as its answers may be names."""


ABOUT_THE_RECORD = Subject.BOOKKEEPING, Subject.RESTATEMENT


@dataclass(frozen=True, eq=False)
class Subjects:
    of_column: Mapping[str, Subject]
    form: Factor | None = None
    """Where one log holds several kinds of record, such as safety notices and snags: which."""

    def __getitem__(self, column: str) -> Subject:
        return self.of_column.get(column, Subject.EVENT)

    def columns(self, *subjects: Subject) -> list[str]:
        return [name for name, each in self.of_column.items() if each in subjects]


def has_words(label: str) -> bool:
    """Unlike "9" and "MN0502"."""
    return not any(map(str.isdigit, label)) or sum(map(str.isalpha, label)) > 2


def is_coded(labels: Sequence[str]) -> bool:
    return bool(np.mean([*map(has_words, labels)]) <= 0.5)


def declared_subjects(dataset: Dataset, severity: Severity | None) -> dict[str, Subject]:
    """From each column on its own, and against the harm done."""
    codebook, variables = dataset.codebook, own_variables(dataset.codebook)
    subjects = {v.sources[0]: _subject(v, codebook.columns[v.sources[0]]) for v in variables}
    harms = [severity.flags] if severity else []
    for variable in variables:
        if subjects[variable.sources[0]] is Subject.HARM and variable.kind != "nominal":
            values = dataset.values[variable.name]
            harms.append((values > values.min()).where(values.notna()).to_numpy(np.float64))
    for variable in variables:
        name = variable.sources[0]
        if severity and variable.name == severity.column.name:
            is_kind = subjects[name] is Subject.EVENT and len(severity.column.levels) > MOST_FORMS
            subjects[name] = Subject.EVENT if is_kind else Subject.HARM
        elif (
            subjects[name] is not Subject.HARM
            and variable.is_categorical
            and variable.role == "feature"
            and not codebook.columns[name].trusted
            and any(restates_harm(factor_of(dataset, variable), each) for each in harms)
        ):
            subjects[name] = Subject.RESTATEMENT
    for name, column in codebook.columns.items():
        if column.private:
            subjects[name] = Subject.PRIVATE
        elif column.role == "group":
            subjects[name] = Subject.WHERE
    # A multi-select's options are about what it is about.
    return subjects | {each.name: subjects[each.sources[0]] for each in variables}


def find_subjects(
    declared: Mapping[str, Subject], fields: Sequence[Factor], redundancy: Redundancy
) -> Subjects:
    subjects = {each.name: Subject.EVENT for each in fields} | dict(declared)
    for finer, coarser in sorted(redundancy.fixes):
        is_unknown = subjects[finer] in (Subject.EVENT, Subject.CODE, Subject.NUMBER)
        if is_unknown and declared.get(coarser) is Subject.WHERE:
            subjects[finer] = Subject.WHERE
    groupings = {
        coarser
        for finer, coarser in redundancy.fixes
        if subjects[finer] is Subject.EVENT and (coarser, finer) not in redundancy.fixes
    }
    forms = [each for each in fields if each.name in groupings and _is_form(each, fields)]
    subjects |= {each.name: Subject.BOOKKEEPING for each in forms}
    return Subjects(subjects, next(iter(forms), None))


def _subject(variable: Variable, column: Column) -> Subject:
    header = f"{variable.sources[0]} {variable.wording}"
    if not column.trusted and _is_bookkeeping(variable, header):
        return Subject.BOOKKEEPING
    if variable.role == "consequence":
        return Subject.HARM
    if not mentions(header, "headers.cause"):
        if mentions(header, "headers.harm", "headers.body"):
            return Subject.HARM
        if mentions(header, *THINGS, "headers.address", "headers.territory"):
            return Subject.WHERE
        if variable.is_background or mentions(
            header, "headers.trade", "headers.background", "headers.period"
        ):
            return Subject.CIRCUMSTANCE
    if variable.kind == "numeric":
        return Subject.CODE if mentions(header, "headers.category") else Subject.NUMBER
    is_code = variable.kind == "nominal" and is_coded(variable.labels)
    return Subject.CODE if is_code else Subject.EVENT


def _is_bookkeeping(variable: Variable, header: str) -> bool:
    if variable.role == "consequence" and mentions(header, "headers.workflow"):
        return True
    is_status = mentions(header, "logs.status") and any(
        mentions(label, "headers.closed", "logs.finished") for label in variable.labels
    )
    return is_status or asks_for(variable.sources[0], "headers.workflow", "headers.record")


def _is_form(column: Factor, fields: Sequence[Factor]) -> bool:
    if len(column.levels) > MOST_FORMS:
        return False
    form, *others = sampled([column, *(each for each in fields if each is not column)])
    governed = 0
    for other in others:
        counts = cross(form, other)[1:]
        blanks = np.column_stack([counts[:, 0], counts[:, 1:].sum(axis=1)])
        is_often_either = blanks.sum(axis=0).min() >= FEWEST_ERRORS
        governed += is_often_either and chi_square(blanks).cramers_v >= GOVERNING_V
    return governed >= FEWEST_GOVERNED
