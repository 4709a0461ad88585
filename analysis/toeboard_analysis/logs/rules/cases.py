"""The cases to mine: a row each, or counts expanded to cases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.logs.clustering import sole_sites
from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.drift import Drift, drift_of
from toeboard_analysis.logs.factors import factor_of, own_variables, site_factor
from toeboard_analysis.logs.rules.counts import Cleaning, clean, count_columns, read_counts
from toeboard_analysis.logs.rules.items import Item, Occurrence
from toeboard_analysis.logs.seriousness import Severity, fatal_records, find_severity, with_deaths
from toeboard_analysis.logs.spellings import Respelling, suggest_respellings
from toeboard_analysis.logs.subjects import Subject, declared_subjects
from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Variable
from toeboard_core.errors import DataError
from toeboard_core.listing import shortened
from toeboard_stats.contingency import by_group
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting.private import could_identify

COUNTED_COLUMN = "behaviour"


@dataclass(frozen=True, eq=False)
class Harm:
    """Which cases are serious, as every page about a log counts them."""

    definition: str
    flags: Floats
    """By case: 1 if serious, 0 if not, and NaN if that is not known."""
    died: Mask


@dataclass(frozen=True, eq=False)
class Cases:
    name: str
    digest: str
    design: SamplingDesign
    fields: Sequence[Factor] = ()
    ticks: Sequence[Occurrence] = ()
    """Items that only count when present: a multi-select's options, a basket's contents."""
    numbers: frozenset[str] = frozenset()
    """The fields whose levels are quantities."""
    site: str | None = None
    """The column that names the sites."""
    targets: Sequence[str] = ()
    serious: frozenset[Item] = frozenset()
    """The levels of the targets that findings are about."""
    graded_serious: frozenset[Item] = frozenset()
    """The serious levels of the severity column."""
    harm: Harm | None = None
    subjects: Mapping[str, Subject] = field(default_factory=dict)
    answered: Mapping[str, Mask] = field(default_factory=dict)
    """For each column that is sometimes left blank, the cases that fill it in."""
    consequences: frozenset[str] = frozenset()
    """Columns that a rule may end in, but never start from."""
    joined: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a key column and a column that was looked up from it."""
    derived: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a measurement and a column that follows from it."""
    cleaning: Cleaning | None = None
    are_counted: bool = False
    """They were expanded from counts, and are not a row each."""
    simulated: bool = False
    notes: Sequence[str] = ()

    @property
    def noun(self) -> str:
        return "case" if self.are_counted else "record"

    @cached_property
    def sole_sites(self) -> dict[Item, str]:
        """Firms and places that are found on one site. To name one is to name that site."""
        site = next((each for each in self.fields if each.name == self.site), None)
        return {
            Item(each.name, level, label): sole
            for each in self.fields
            if site and each is not site and self.subjects.get(each.name) is Subject.WHERE
            for level, label, sole in zip(
                each.levels, each.labels, sole_sites(each, site), strict=True
            )
            if sole
        }

    @cached_property
    def drift(self) -> Drift | None:
        """Of the serious share."""
        harm = self.harm
        return drift_of(harm.definition, harm.flags, self.design.times) if harm else None


def cases_of(
    dataset: Dataset,
    *,
    counts: Sequence[str] = (),
    z_limit: float | None = None,
    present_only: bool = False,
    spellings: Callable[[str], pd.Categorical] | None = None,
) -> Cases:
    """`counts` names the columns that hold numbers of cases; `UB*` stands for several.

    `spellings` gives a column's answers as written, so that those an open list pools are items too.
    """
    codebook = dataset.codebook
    variables = own_variables(codebook)
    counted = count_columns(counts, variables)
    if z_limit is not None and not counted:
        raise DataError("Z-score cleaning works on counts; name their columns with --counts.")
    rows, fields, cleaning = np.arange(len(dataset)), [], None
    if counted:
        numbers = read_counts(dataset, counted)
        if z_limit is not None:
            numbers, cleaning = clean(numbers, [variable.name for variable in counted], z_limit)
        rows, kinds = np.divmod(np.arange(numbers.size).repeat(numbers.ravel()), len(counted))
        if len(counted) > 1:
            if COUNTED_COLUMN in codebook.variables:
                raise DataError(f'Counts become a column "{COUNTED_COLUMN}"; rename your own.')
            names, words = zip(*((each.name, each.wording) for each in counted), strict=True)
            fields.append(Factor(COUNTED_COLUMN, names, words, kinds.astype(np.int32)))
    if not len(rows):
        raise DataError("The counts add up to no cases.")

    ticks: list[Occurrence] = []
    answered: dict[str, Mask] = {}
    for variable in variables:
        if variable in counted:
            continue
        column, source = factor_of(dataset, variable).take(rows), variable.sources[0]
        if codebook.columns[source].type == "multi":
            option = variable.name.removeprefix(f"{source} [").removesuffix("]")
            ticks.append((Item(source, option, option), np.flatnonzero(column.codes == 1)))
            continue
        answered |= answering([column])
        if present_only and variable.kind == "binary":
            fields.append(column.keep(np.arange(2) == variable.positive))
        else:
            # An open list's pooled level is not an answer that anyone gave.
            fields.append(column.keep(np.arange(len(column.levels)) != variable.other))
            if spellings and variable.other is not None:
                pooled = np.flatnonzero(column.codes == variable.other)
                ticks += _unlisted(source, pooled, spellings(source)[rows[pooled]])
    if site := site_factor(dataset):
        fields.append(site.take(rows))
        answered |= answering(fields[-1:])

    columns = Columns(dataset)
    severity = with_deaths(columns, find_severity(columns))
    subjects = declared_subjects(dataset, severity and severity.by_level)
    targets = [each for each in variables if each.role == "target"]
    if not targets and severity and subjects.get(severity.column.name) is Subject.HARM:
        targets = [codebook.variables[severity.column.name]]

    graded = [each for each in targets if severity and each.name == severity.column.name]

    harm = None
    if severity:
        harm = Harm(severity.clause, severity.flags[rows], fatal_records(columns, severity)[rows])

    people = dataset.design.people
    # Sites may each number their people from 1.
    people = np.unique(dataset.design.clusters * len(dataset) + people, return_inverse=True)[1]
    # A single count column is a frequency weight, so its rows are not respondents.
    are_tallies = len(counted) == 1 and people.max() + 1 == len(dataset)
    people = np.arange(len(rows)) if are_tallies else people[rows]
    clusters = (
        people if are_tallies and dataset.design.groups is None else dataset.design.clusters[rows]
    )
    return Cases(
        name=codebook.name,
        digest=dataset.digest,
        design=replace(dataset.design.take(rows), clusters=clusters, people=people),
        fields=fields,
        ticks=ticks,
        numbers=frozenset(v.name for v in variables if v.kind == "numeric" and v not in counted),
        site=site.name if site else None,
        targets=[variable.name for variable in targets],
        graded_serious=frozenset(_serious_items(dataset, graded, severity)),
        serious=frozenset(_serious_items(dataset, targets, severity)),
        harm=harm,
        subjects=subjects,
        answered=answered,
        consequences=frozenset(v.sources[0] for v in variables if v.role == "consequence"),
        cleaning=cleaning,
        are_counted=bool(counted),
        simulated=codebook.simulated,
        notes=_spelling_notes(suggest_respellings(codebook, spellings)) if spellings else (),
    )


def answering(columns: Sequence[Factor]) -> dict[str, Mask]:
    """Where there is only one answer to give, as in a tick box, a blank is the other."""
    return {
        each.name: each.codes != MISSING
        for each in columns
        if np.count_nonzero(each.counts) > 1 and each.counts.sum() < len(each.codes)
    }


def _spelling_notes(respellings: Sequence[Respelling]) -> list[str]:
    pairs = [f'"{each.spelling}" and "{each.standard}"' for each in respellings if each.is_listed]
    remedy = "To count them as one, make one an alias of the other in a codebook."
    return (
        [f"Counted apart, but spelt alike: {shortened(pairs, 5, '; ')}. {remedy}"] if pairs else []
    )


def _serious_items(
    dataset: Dataset, targets: Sequence[Variable], severity: Severity | None
) -> Iterator[Item]:
    """Every level of a target that is not graded, and the serious ones of one that is."""
    for column in (factor_of(dataset, each) for each in targets):
        is_graded = severity and severity.column.name == column.name
        for at, names in enumerate(zip(column.levels, column.labels, strict=True)):
            if not (severity and is_graded) or severity.serious[at]:
                yield Item(column.name, *names)


def _unlisted(
    column: str, cases: NDArray[np.intp], answers: pd.Categorical
) -> Iterator[Occurrence]:
    groups = by_group(cases, answers.codes + 1, len(answers.categories) + 1)[1:]
    for answer, found in zip(answers.categories, groups, strict=True):
        if len(found) and not could_identify(answer):
            yield Item(column, answer, answer, is_private=True), found
