"""Which column of a log is the severity, and which of its levels are serious."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.factors import factor_of, find_name, is_placeholder
from toeboard_analysis.page.text import counted
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Codes, Floats, Mask
from toeboard_core.codebook import Variable
from toeboard_core.codebook.column import NO_YES, OTHER
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.errors import DataError
from toeboard_core.languages import entries, header_words, mentions, pattern, phrases, plain
from toeboard_core.listing import shortened
from toeboard_stats.factor import Factor

# A cut has enough records behind it with both of these.
FEWEST_SERIOUS, LEAST_SERIOUS_SHARE = 10, 0.05
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_LEAST_GRADED = 0.5
# Among the worded grades: first aid and below is never serious, and lost time always is.
_MILDEST_SERIOUS, _ALWAYS_SERIOUS = 2, 4


@dataclass(frozen=True, eq=False)
class Severity:
    column: Factor
    serious: Mask
    """By level."""
    grades: Floats
    """By level: higher is worse. A record whose level has none is neither serious nor minor."""
    words: str
    """What a serious record is, such as: Injury is 1 or more."""
    died: Mask | None = None
    """By record: a death that another column records. It is serious whatever its level."""

    @property
    def by_level(self) -> "Severity":
        """What the column says alone."""
        if self.died is None:
            return self
        return replace(self, died=None, words=_described(self.column, self.serious))

    @property
    def clause(self) -> str:
        """The words, to stand within a sentence."""
        return self.by_level.words + " or someone died" * (self.died is not None)

    @property
    def graded(self) -> Mask:
        return ~np.isnan(self.grades)

    @cached_property
    def gravest(self) -> Mask:
        """By level: the worst that was recorded. A count of people or days has none."""
        is_seen = self.serious & (self.column.counts > 0)
        is_top = is_seen & (self.grades == self.grades[is_seen].max(initial=-np.inf))
        is_count = bool((_numbers(self.column) == 0).any())
        # Levels that tie cannot be told apart unless their words grade them.
        is_known = is_top.sum() == 1 or not np.isnan(_worded_grades(self.column)[is_top]).any()
        return np.asarray(is_top & (is_known and not is_count))

    @property
    def gravest_records(self) -> Mask:
        return np.asarray(np.append(self.gravest, False)[self.column.codes])

    @property
    def gravest_words(self) -> str:
        return " or ".join(f"“{self.column.labels[at]}”" for at in np.flatnonzero(self.gravest))

    @cached_property
    def flags(self) -> Floats:
        """By record: 1 if serious, 0 if not, and NaN if that is not known."""
        flags = np.append(np.where(self.graded, self.serious, np.nan), np.nan)[self.column.codes]
        return flags if self.died is None else np.where(self.died, 1.0, flags)

    @property
    def count(self) -> int:
        return int((self.flags == 1).sum())

    @property
    def total(self) -> int:
        return int((~np.isnan(self.flags)).sum())


@dataclass(frozen=True, eq=False)
class Deaths:
    column: str
    died: Mask
    """By record."""
    not_serious: int
    """Of those, the records that the severity column does not count as serious."""

    @property
    def records(self) -> int:
        return int(self.died.sum())


def find_severity(
    columns: Columns, named: str | None = None, serious: Sequence[str] = ()
) -> Severity | None:
    """`serious` are levels, each alone or as COLUMN=LEVEL. Left out, a cut is chosen."""
    variables = columns.dataset.codebook.variables
    if serious and not named and (before := serious[0].partition("="))[1]:
        named = before[0] if answer_key(before[0]) in map(answer_key, columns.names) else None
    if named and (named := columns.find(named)) not in variables:
        raise DataError(f'"{named}" is set aside; declare its levels in a codebook to use it.')
    candidates = [variables[named]] if named else list(_candidates(columns))
    if serious:
        others = [] if named else [variables[name] for name in columns.categories]
        return _as_asked(columns, [*candidates, *others], serious)
    cuts = (_cut(columns, each, is_chosen=bool(named)) for each in candidates)
    found = next(filter(None, cuts), None)
    if named and not found:
        raise DataError(f'Say which levels of "{named}" are serious, in the options.')
    return found


def find_deaths(columns: Columns, severity: Severity | None) -> Deaths | None:
    """From a column of their own. Many logs do not count the dead among the injured."""
    dataset = columns.dataset
    for name, variable in dataset.codebook.variables.items():
        is_other = severity is None or name != severity.column.name
        if is_other and name in columns.names and is_about(columns, name, "logs.deaths"):
            column = factor_of(dataset, variable)
            if (some := _any_at_all(column, variable)) is not None:
                died = np.append(some, False)[column.codes]
                minor = severity.by_level.flags[died] == 0 if severity else np.zeros(0)
                return Deaths(name, died, int(minor.sum())) if died.any() else None
    return None


def with_deaths(columns: Columns, severity: Severity | None) -> Severity | None:
    """A death is serious, though a log that counts the injured may not count the dead."""
    if severity is None:
        return None
    died = fatal_records(columns, severity)
    if (severity.flags[died] == 1).all():
        return severity
    return replace(severity, died=died, words=f"{severity.words}, or someone died")


def fatal_records(columns: Columns, severity: Severity | None) -> Mask:
    """Those with a death in any column, whether or not the other levels can be graded."""
    deaths, variables = find_deaths(columns, severity), columns.dataset.codebook.variables
    died = deaths.died.copy() if deaths else np.zeros(len(columns.dataset), bool)
    for column in [*([severity.column] if severity else []), *_headed(columns)]:
        is_fatal = _worded_grades(column) == len(_grade_words()) - 1
        is_fatal &= [
            mentions(label, "logs.deaths") and not mentions(label, "logs.potential")
            for label in column.labels
        ]
        if is_about(columns, column.name, "logs.deaths"):
            some = _any_at_all(column, variables[column.name])
            is_fatal = is_fatal if some is None else some
        if not columns.says(column.name, "logs.potential"):
            died |= np.append(is_fatal, False)[column.codes]
    return died


def grading_doubt(columns: Columns, severity: Severity | None) -> str | None:
    """What a reader must know if some levels, or all, could not be graded."""
    if severity is None:
        if (headed := next(_headed(columns), None)) is None:
            return None
        return (
            f"The levels of “{headed.name}” do not show which records are serious. Name the "
            "serious ones in the options."
        )
    column = severity.column
    unknown = ~severity.graded & (column.counts > 0)
    unknown &= [not is_placeholder(label) for label in column.labels]
    if not unknown.any():
        return None
    is_pool = np.array(column.levels) == OTHER
    named = np.flatnonzero(unknown & ~is_pool & (column.counts >= SMALLEST_GROUP))
    commonest = [f"“{column.labels[at]}”" for at in named[np.argsort(-column.counts[named])]]
    rare = int((unknown & ~is_pool).sum()) - len(named)
    if (unknown & is_pool).any():
        pooled = columns.written(column.name).where(column.codes == is_pool.argmax())
        rare += int(np.count_nonzero(pooled.counts))
    which = f" ({shortened(commonest, 2, unlisted=rare)})" if commonest else ""
    return (
        f"That leaves out {counted(int(column.counts[unknown].sum()), 'record')} whose level "
        f"could not be graded{which}; if any are serious, name them in the options."
    )


def _headed(columns: Columns) -> Iterator[Factor]:
    """The columns of levels whose header says that they are a severity."""
    return (c for name, c in columns.categories.items() if columns.says(name, "logs.severity"))


def is_about(columns: Columns, name: str, key: str) -> bool:
    """And not, say, the cause of a death or the date of an injury."""
    rest = pattern(key).sub(" ", header_words(name))
    others = "logs.potential", "headers.date", "headers.category"
    return columns.says(name, key) and not mentions(rest, *others)


def _candidates(columns: Columns) -> Iterator[Variable]:
    """The likeliest first."""
    variables = columns.dataset.codebook.variables
    yield from (each for each in variables.values() if each.role == "target")
    own = [variables[name] for name in columns.names if name in variables]
    actual = [each for each in own if not columns.says(each.name, "logs.potential")]
    yield from (each for each in actual if columns.says(each.name, "logs.severity"))
    for key in ("logs.injured", "logs.days_lost", "logs.deaths"):
        for each in (each for each in actual if is_about(columns, each.name, key)):
            if _any_at_all(factor_of(columns.dataset, each), each) is not None:
                yield each
    for each in actual:
        if (column := columns.categories.get(each.name)) and _grades_records(columns, column):
            yield each
    yield from (each for each in own if columns.says(each.name, "logs.severity"))
    for each in (each for each in own if columns.says(each.name, "logs.potential")):
        if (column := columns.categories.get(each.name)) and _worded_share(column) >= _LEAST_GRADED:
            yield each


def _worded_share(column: Factor) -> float:
    worded = column.counts[~np.isnan(_worded_grades(column))].sum()
    return float(worded / max(column.counts.sum(), 1))


def _grades_records(columns: Columns, column: Factor) -> bool:
    """Whether the answers themselves say how bad it was. "Low" and "high" alone may be anything."""
    grades = _worded_grades(column)
    is_kind = columns.says(column.name, "logs.kind", "headers.harm")
    covered = column.counts[~np.isnan(grades)].sum() / len(column.codes)
    is_workflow = columns.says(column.name, "logs.status", "logs.paperwork")
    has_end = bool(np.isin(grades, (0, len(_grade_words()) - 1)).any())
    return covered >= _LEAST_GRADED and (is_kind or (has_end and not is_workflow))


@cache
def _grade_words() -> list[list[str]]:
    steps = zip(*entries("logs.grades"), strict=True)
    return [[phrase for entry in step for phrase in phrases(entry)] for step in steps]


def _worded_grades(column: Factor) -> Floats:
    return np.array([_grade_of(label) for label in column.labels], dtype=np.float64)


def _grade_of(label: str) -> float:
    """The longest phrase wins, so "non fatal" is not fatal; then the gravest."""
    text = plain(label)
    is_spaced = text.isascii() or " " in text
    found = [
        (grade, phrase)
        for grade, listed in enumerate(_grade_words())
        for phrase in listed
        if (f" {phrase} " in f" {text} " if is_spaced else phrase in text)
    ]
    whole = [(g, p) for g, p in found if not any(p != other and p in other for _, other in found)]
    if not whole:
        return np.nan
    grade, phrase = max(whole)
    words_before = text.partition(phrase)[0].split()[-1:]
    return 0 if any(mentions(word, "answers.negation") for word in words_before) else grade


def _numbers(column: Factor) -> Floats:
    keys = map(answer_key, column.levels)
    roman = {numeral: float(place) for place, numeral in enumerate(_ROMAN, 1)}
    return np.array([key if isinstance(key, float) else roman.get(key, np.nan) for key in keys])


def _any_at_all(column: Factor, variable: Variable) -> Mask | None:
    """For a yes or no, or a count: the levels that mean at least one."""
    numbers = _numbers(column)[np.array(column.levels) != OTHER]
    if len(numbers) and (numbers >= 0).all() and (numbers == 0).any():
        return _numbers(column) > 0
    if variable.kind == "binary" and any(mentions(each, "answers.yes") for each in column.labels):
        return np.asarray(np.arange(2) == variable.positive)
    return None


def _cut(columns: Columns, variable: Variable, is_chosen: bool) -> Severity | None:
    """The highest cut with enough records behind it or, failing that, the lowest."""
    column = factor_of(columns.dataset, variable)
    grades = _grades(columns, variable, column, is_chosen or variable.role == "target")
    graded, counts = ~np.isnan(grades), column.counts
    cuts = np.unique(grades[graded & (counts > 0)])[1:]
    worded = _worded_grades(column)
    graver = cuts[cuts > grades[graded & (worded < _MILDEST_SERIOUS)].max(initial=-np.inf)]
    cuts = graver if len(graver) or not (is_chosen or variable.role == "target") else cuts
    if not len(cuts):
        return None
    surely = grades[graded & (counts > 0) & (worded >= _ALWAYS_SERIOUS)].min(initial=np.inf)
    cuts = cuts[cuts <= max(surely, cuts[0])]
    order = np.flatnonzero(graded)[np.argsort(grades[graded])]
    behind = counts[order][::-1].cumsum()[::-1][np.searchsorted(grades[order], cuts)]
    is_enough = _is_enough(behind, counts[graded].sum())
    serious = grades >= (cuts[is_enough][-1] if is_enough.any() else cuts[0])
    return Severity(column, serious, grades, _described(column, serious))


def _grades(columns: Columns, variable: Variable, column: Factor, is_chosen: bool) -> Floats:
    """By level: higher is worse, and NaN is not graded."""
    counts, places = column.counts, np.arange(len(column.levels), dtype=np.float64)
    entry = columns.dataset.codebook.columns.get(variable.name)
    better, is_headed = (
        entry.better if entry else None,
        columns.says(variable.name, "logs.severity"),
    )
    worded, some = _worded_grades(column), _any_at_all(column, variable)
    covered = _worded_share(column)
    is_worded = covered >= _LEAST_GRADED and len(np.unique(worded[~np.isnan(worded)])) > 1
    if is_worded and (covered == 1 or not column.is_ordered):
        return worded
    if variable.kind == "binary":
        if (is_death := worded == len(_grade_words()) - 1).any():
            return np.asarray(is_death, np.float64)
        worse = variable.positive if is_chosen or some is not None else counts.argmin()
        return np.asarray((places == worse) != (better == "higher"), np.float64)
    numbers = _numbers(column)
    if some is not None and not is_headed and better != "higher":
        return some.astype(np.float64) if counts[~some].sum() >= FEWEST_SERIOUS else numbers
    if column.is_ordered or counts[~np.isnan(numbers)].sum() > 0.9 * counts.sum():
        grades = places if column.is_ordered else numbers
        known = ~np.isnan(grades) & (counts > 0)
        return grades * _worse_end(grades[known], counts[known], better, is_worded)
    rarest = np.where(_is_enough(counts, counts.sum()), counts, np.inf).argmin()
    return np.asarray(places == rarest, np.float64) if is_chosen else places * np.nan


def _worse_end(grades: Floats, counts: Codes, better: str | None, is_worded: bool) -> int:
    """1 if higher is worse. Some firms number from the worst down, but the worst is the rarest."""
    if better:
        return 1 if better == "lower" else -1
    middle = (grades.min() + grades.max()) / 2 if len(grades) else 0
    above, below = counts[grades > middle].sum(), counts[grades < middle].sum()
    return -1 if above > 2 * below and not is_worded else 1


def _is_enough(records: Codes, total: float) -> Mask:
    return records >= max(FEWEST_SERIOUS, LEAST_SERIOUS_SHARE * total)


def _as_asked(columns: Columns, candidates: Sequence[Variable], asked: Sequence[str]) -> Severity:
    factors = [factor_of(columns.dataset, each) for each in candidates]
    if not factors:
        raise DataError("The log has no column of levels that could be the severity.")
    errors = []
    for column in factors:
        try:
            typed = columns.as_typed(column)
            serious = np.any([_levels_named(typed, each) for each in asked], axis=0)
        except DataError as error:
            errors.append(error)
        else:
            grades = serious * (1 + np.nan_to_num(_worded_grades(column), nan=_MILDEST_SERIOUS))
            return Severity(column, serious, grades, _described(column, serious))
    raise DataError(f"{errors[0]} For another column, give --severity COL.")


def _levels_named(column: Factor, asked: str) -> Mask:
    """One level, several between commas, or one with a plus for it and all above."""
    header, equals, rest = asked.partition("=")
    asked = rest if equals and answer_key(header) == answer_key(column.name) else asked

    def places(text: str) -> Mask:
        spellings = zip(column.levels, column.labels, strict=True)
        return np.array([answer_key(text) in map(answer_key, pair) for pair in spellings])

    if places(asked).any():
        return places(asked)
    if "," in asked:
        return np.asarray(np.any([_levels_named(column, one) for one in asked.split(",")], axis=0))
    if asked.endswith("+") and isinstance(least := answer_key(asked[:-1]), float):
        return _numbers(column) >= least
    if asked.endswith("+") and column.is_ordered and places(asked[:-1]).any():
        return places(asked[:-1]).cumsum() > 0
    return places(find_name(asked, column.labels, f'"{column.name}" level'))


def _described(column: Factor, serious: Mask) -> str:
    numbers, seen = _numbers(column), column.counts > 0
    is_plain = column.labels == column.levels and all(map(_is_number, column.levels))
    if is_plain and serious.any() and (serious & seen).sum() > 1:
        least, most = numbers[serious].min(), numbers[serious].max()
        if (serious == (numbers >= least)).all():
            return f"{column.name} is {least:g} or more"
        if (serious == (numbers <= most)).all():
            return f"{column.name} is {most:g} or less"
    shown = serious & seen if (serious & seen).any() else serious
    labels = [column.labels[at] for at in np.flatnonzero(shown)]
    quoted = [each if _is_number(each) or each in NO_YES else f"“{each}”" for each in labels]
    return f"{column.name} is {shortened(quoted, 4, ' or ')}"


def _is_number(level: str) -> bool:
    return isinstance(answer_key(level), float)
