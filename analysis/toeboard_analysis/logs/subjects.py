"""What each column of a log is about, so that a finding links different things.

The answers decide where they can: a code has no words, a finer place fixes a coarser one, and a
form governs which columns are filled in. Header words decide the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from toeboard_core.codebook import Codebook, Variable
from toeboard_core.languages import asks_for, mentions
from toeboard_stats.contingency import chi_square
from toeboard_stats.factor import Factor, cross, sampled
from toeboard_stats.redundancy import FEWEST_ERRORS, Redundancy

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
    BOOKKEEPING = auto()
    """How the record was filed and handled."""
    PRIVATE = auto()
    """Numbered, as its answers may be names."""


@dataclass(frozen=True, eq=False)
class Subjects:
    of_column: Mapping[str, Subject]
    form: Factor | None = None
    """Where one log holds several kinds of record, such as safety notices and snags: which."""

    def __getitem__(self, column: str) -> Subject:
        return self.of_column.get(column, Subject.EVENT)

    def columns(self, subject: Subject) -> list[str]:
        return [name for name, each in self.of_column.items() if each is subject]


def has_words(label: str) -> bool:
    """Unlike "9" and "MN0502"."""
    return not any(map(str.isdigit, label)) or sum(map(str.isalpha, label)) > 2


def declared_subjects(codebook: Codebook) -> dict[str, Subject]:
    """From each column's role, header and levels alone."""
    subjects = {v.sources[0]: _subject(v) for v in codebook.variables.values() if not v.is_scale}
    for name, column in codebook.columns.items():
        if column.private:
            subjects[name] = Subject.PRIVATE
        elif column.role == "group":
            subjects[name] = Subject.WHERE
    # A multi-select's options are about what it is about.
    return subjects | {
        v.name: subjects[v.sources[0]] for v in codebook.variables.values() if not v.is_scale
    }


def find_subjects(
    declared: Mapping[str, Subject], fields: Sequence[Factor], redundancy: Redundancy
) -> Subjects:
    subjects = {each.name: Subject.EVENT for each in fields} | dict(declared)
    for finer, coarser in sorted(redundancy.fixes):
        is_unknown = subjects[finer] in (Subject.EVENT, Subject.CODE)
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


def _subject(variable: Variable) -> Subject:
    header = f"{variable.sources[0]} {variable.wording}"
    if _is_bookkeeping(variable, header):
        return Subject.BOOKKEEPING
    if variable.role == "consequence":
        return Subject.HARM
    if not mentions(header, "headers.cause"):
        if mentions(header, "headers.harm", "headers.body"):
            return Subject.HARM
        if mentions(header, "headers.site", "headers.firm", "headers.place", "headers.address"):
            return Subject.WHERE
        if variable.is_background or mentions(
            header, "headers.trade", "headers.background", "headers.period"
        ):
            return Subject.CIRCUMSTANCE
    if variable.kind == "numeric":
        return Subject.CODE if mentions(header, "headers.category") else Subject.CIRCUMSTANCE
    is_coded = variable.kind == "nominal" and np.mean([*map(has_words, variable.labels)]) <= 0.5
    return Subject.CODE if is_coded else Subject.EVENT


def _is_bookkeeping(variable: Variable, header: str) -> bool:
    if variable.role == "consequence" and mentions(header, "headers.workflow"):
        return True
    is_status = any(asks_for(label, "headers.closed") for label in variable.labels)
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
