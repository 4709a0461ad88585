"""What every page about a log opens with: its kinds of record, the serious share and the trend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toeboard_analysis.logs.columns import THINGS, Columns
from toeboard_analysis.logs.course import Course, course_of
from toeboard_analysis.logs.factors import is_vague
from toeboard_analysis.logs.periods import calendar_of
from toeboard_analysis.logs.seriousness import (
    Deaths,
    Severity,
    find_deaths,
    find_severity,
    grading_doubt,
    with_deaths,
)
from toeboard_analysis.suppression import NOT_GIVEN, POOL, SMALLEST_GROUP, pool_groups, withheld
from toeboard_core.codebook.column import OTHER
from toeboard_core.languages import mentions
from toeboard_stats.factor import Factor
from toeboard_validation.dataset import Dataset

RARE_KINDS = "Rarer kinds, together"
_NOT_WHAT_HAPPENED = (
    *THINGS,
    "headers.person",
    "headers.background",
    "headers.trade",
    "headers.address",
    "logs.paperwork",
    "logs.status",
)
_ENOUGH_KINDS, _LEAST_KIND_SCORE = 4, 0.3
_MOST_SITES_PER_RECORD = 0.5


@dataclass(frozen=True)
class Kind:
    name: str
    count: int
    graded: int
    """The records whose severity is known."""
    serious: int

    @property
    def is_telling(self) -> bool:
        return self.name not in (RARE_KINDS, NOT_GIVEN) and not is_vague(self.name)


@dataclass(frozen=True, eq=False)
class Overview:
    records: int
    kind: Factor | None
    severity: Severity | None
    deaths: Deaths | None
    date: str | None
    course: Course | None
    grading_doubt: str | None = None

    @property
    def deadliest(self) -> tuple[str, int] | None:
        """The kind with the most deaths and their number, if that is no small group."""
        if self.kind is None or self.deaths is None:
            return None
        counts = self.kind.where(self.deaths.died).counts
        label, most = self.kind.labels[int(counts.argmax())], int(counts.max())
        return (label, most) if most >= SMALLEST_GROUP and not is_vague(label) else None

    @cached_property
    def kinds(self) -> list[Kind]:
        """The commonest first. Those with under five records are pooled."""
        if self.kind is None:
            return []
        column = self.kind.fill_missing(NOT_GIVEN)
        is_rare = np.array(column.labels) == OTHER
        column = pool_groups(column, withheld(column.counts) | is_rare)
        flags = self.severity.flags if self.severity else np.full(self.records, np.nan)
        graded, serious = (column.where(rows).counts for rows in (~np.isnan(flags), flags == 1))
        kinds = [
            Kind(RARE_KINDS if label == POOL else label, int(count), int(known), int(grave))
            for label, count, known, grave in zip(
                column.labels, column.counts, graded, serious, strict=True
            )
            if count
        ]
        return sorted(kinds, key=lambda each: (each.name in (RARE_KINDS, NOT_GIVEN), -each.count))


def overview_of(
    dataset: Dataset,
    *,
    kind: str | None = None,
    severity: str | None = None,
    serious: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Overview:
    """Finds whichever columns are not named."""
    columns = Columns(dataset, ignore)
    grading = with_deaths(columns, find_severity(columns, severity, serious))
    dated, course = columns.event_dates(), None
    if dated and not np.isnat(dated[1]).all():
        sites = next(iter(find_sites(columns)), None)
        course = course_of(calendar_of(dated[1]), grading.flags if grading else None, sites)
    return Overview(
        len(dataset),
        find_kind(columns, kind, grading),
        grading,
        find_deaths(columns, grading),
        dated[0] if dated else None,
        course,
        grading_doubt(columns, grading),
    )


def find_kind(
    columns: Columns, named: str | None, severity: Severity | None, besides: str | None = None
) -> Factor | None:
    """The column that best says what happened."""
    if named:
        name = columns.find(named)
        return columns.categories.get(name) or columns.written(name)
    variables = columns.dataset.codebook.variables
    scores = {
        name: _kind_score(columns, column)
        for name, column in columns.categories.items()
        if name != besides
        and variables[name].role != "consequence"
        and not variables[name].is_background
        and not columns.dataset.codebook.columns[name].private
        and not (severity and name == severity.column.name and not columns.says(name, "logs.kind"))
        and (variables[name].kind == "nominal" or columns.says(name, "logs.kind"))
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return columns.categories[best] if best and scores[best] >= _LEAST_KIND_SCORE else None


def _kind_score(columns: Columns, column: Factor) -> float:
    """Points for its header, for answers that name hazards, and for dividing the records well."""
    is_worded = [
        sum(map(str.isalpha, each)) > sum(map(str.isdigit, each)) for each in column.labels
    ]
    telling = column.counts * is_worded * [not is_vague(each) for each in column.labels]
    if np.count_nonzero(telling) < 2:
        return 0
    shares = telling[telling > 0] / telling.sum()
    spread = min(float(-shares @ np.log(shares) / np.log(_ENOUGH_KINDS)), 1)
    hazards = telling @ [mentions(each, "logs.hazard") for each in column.labels] / telling.sum()
    is_kind = columns.says(column.name, "logs.kind")
    header = is_kind * (1 + 0.5 * columns.says(column.name, "headers.event"))
    header -= columns.says(column.name, *_NOT_WHAT_HAPPENED)
    return float((header + 2 * hazards + spread) * np.sqrt(telling.sum() / len(column.codes)))


def find_sites(columns: Columns) -> list[Factor]:
    """The codebook's group, then other columns of sites, firms or packages."""
    group = columns.dataset.codebook.column_with_role("group")
    headed = [
        name
        for keys in (["headers.site"], ["headers.firm", "logs.package"])
        for name in columns.names
        if columns.says(name, *keys)
        and not columns.says(
            name, "headers.category", "headers.measure", "headers.date", "headers.person"
        )
    ]
    names = dict.fromkeys([*([group] if group in columns.names and group else []), *headed])
    found = (columns.groups(name) for name in names)
    most = _MOST_SITES_PER_RECORD * len(columns.dataset)
    return [each for each in found if 1 < np.count_nonzero(each.counts) <= most]
