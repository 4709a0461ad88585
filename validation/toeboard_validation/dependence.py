"""Clusters and drift that no codebook declares, found by testing the targets along each column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Floats
from toeboard_core.codebook import Column, Variable
from toeboard_core.codebook.column import DateOrder
from toeboard_core.errors import AnswerError
from toeboard_core.reading.notation import Conventions
from toeboard_stats.anova import OneWay
from toeboard_stats.binning import quantile_bins
from toeboard_validation.drafting import private
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.group_evidence import GroupEvidence
from toeboard_validation.pool import Pool
from toeboard_validation.times import date_order, parse_times

Key = TypeVar("Key")

_ROWS_USED = 20_000
_LEVEL = 0.01
_FEWEST_REPEATS, _LARGEST_GROUP = 10, 0.5
_DATED_SHARE, _READABLE_SHARE = 0.5, 0.95
_DATES_TRIED = 30
_PERIODS = (2, 3, 10)
_NO_PREDICTOR = "It is no predictor; make it a feature if new rows will have the same values."
IS_IT_A_GROUP = (
    "Only the data suggests that it names groups, such as sites or crews. If it does not, give it "
    "another role and trusted = true."
)


@dataclass(frozen=True)
class Dependence:
    column: str
    role: Literal["group", "time"]
    target: str
    dates: DateOrder | None = None
    is_private: bool = False

    @property
    def entry(self) -> Column:
        return Column(role=self.role, dates=self.dates, private=self.is_private)

    @property
    def reason(self) -> Reason:
        if self.role == "time":
            return Reason("drift", self.finding)
        return Reason("clustering", self.finding, IS_IT_A_GROUP)

    @property
    def finding(self) -> str:
        if self.role == "time":
            reading = f" Its dates are read {self.dates}." if self.dates else ""
            return (
                f'"{self.target}" drifts along it, so a model is tested on later rows than it '
                f"learnt from.{reading}"
            )
        return (
            f'Rows that share one are alike in "{self.target}", so they stay on one side of every '
            f"split. {'Its values are never shown.' if self.is_private else _NO_PREDICTOR}"
        )


class Probe:
    """A sample of the accepted rows: their variables, and the cells of the columns to be tested."""

    def __init__(
        self, pool: Pool, accepted: NDArray[np.bool_], values: pd.DataFrame, is_draft: bool
    ) -> None:
        codebook = self._codebook = pool.codebook
        count = min(len(values), _ROWS_USED)
        self._rows = np.sort(np.random.default_rng(0).choice(len(values), count, replace=False))
        self._values = values.iloc[self._rows]
        self._batteries: dict[object, list[str]] = {}
        for one in codebook.features:
            if one.kind == "ordinal":
                self._batteries.setdefault(one.levels, []).append(one.name)
        # The features of a user's own codebook are theirs to choose.
        features = {one.name for one in codebook.features if is_draft and self._could_be_codes(one)}
        pool = pool.with_every_column()
        names = [
            name
            for name, column in pool.codebook.columns.items()
            if (column.role == "ignore" or name in features) and not column.trusted
        ]
        sample = pool.take(np.flatnonzero(accepted)[self._rows]) if names else pool
        self._cells = {name: sample.labels(name) for name in filter(sample.has, names)}
        self._facts = {n: pool.sheets[0].about(pool.headers[0][n]) for n in self._cells}
        self._dates = {
            (name, order): seconds
            for name, cells in self._cells.items()
            for order, seconds in _readings(name, cells, pool.sheets[0].conventions)
        }

    def _could_be_codes(self, feature: Variable) -> bool:
        if feature.is_categorical:
            return feature.kind != "binary" and len(self._batteries.get(feature.levels, ())) < 2
        return bool((self._values[feature.name].dropna() % 1 == 0).all())

    def find_group(
        self, clusters: Codes, fewest: int, taken: Sequence[str] = ()
    ) -> Dependence | None:
        """The column along which rows of different `clusters` are most surely alike."""
        taken = [*taken, *(name for name, _ in self._dates)]
        candidates = {
            name: cells.codes.astype(np.intp)
            for name, cells in self._cells.items()
            if name not in taken and _could_be_groups(cells, fewest)
        }
        numeric = {one.name for one in self._codebook.features if not one.is_categorical}
        batteries, dates = list(self._batteries.values()), list(self._dates.values())
        evidence = GroupEvidence(
            self._codebook, self._values, self._cells, self._facts, batteries, dates
        )
        # A site's name makes a better group than its number of workers.
        passed = self._tested(list(candidates.items()), clusters)
        for name, target in sorted(passed, key=lambda each: each[0] in numeric):
            is_feature = name in self._codebook.variables
            if evidence.names_groups(name):
                is_private = not is_feature or self._codebook.columns[name].private
                return Dependence(name, "group", target, is_private=is_private)
        return None

    def find_time(self, clusters: Codes) -> Dependence | None:
        candidates = [
            (reading, quantile_bins(seconds, count))
            for reading, seconds in self._dates.items()
            for count in _PERIODS
        ]
        for (name, order), target in self._tested(candidates, clusters):
            return Dependence(name, "time", target, order)
        return None

    def clusters_along(self, groups: NDArray[Any], clusters: Codes) -> bool:
        return any(self._tested([("", groups[self._rows].astype(np.intp))], clusters))

    def _tested(
        self, candidates: Sequence[tuple[Key, Codes]], clusters: Codes
    ) -> Iterator[tuple[Key, str]]:
        """Those that pass for some target, the surest first, by Bonferroni's correction."""
        clusters, found = clusters[self._rows], []
        for target in self._codebook.targets if candidates else ():
            outcome = self._values[target.name]
            if target.kind == "nominal":
                scores = outcome.to_numpy()[:, None] == outcome.value_counts().index[:10].to_numpy()
            else:
                scores = outcome.rank().to_numpy()[:, None]
            for key, levels in candidates:
                rows = outcome.notna().to_numpy() & (levels >= 0)
                test = OneWay.of(scores[rows].astype(float), levels[rows], clusters[rows])
                if test.p < _LEVEL / len(candidates) / len(self._codebook.targets):
                    found.append((test, key, target.name))
        for test, key, name in sorted(found, key=lambda each: -round(each[0].z, 6)):
            if test.beats_shuffles():
                yield key, name


def _could_be_groups(cells: pd.Categorical, fewest: int) -> bool:
    sizes = np.bincount(cells.codes[cells.codes >= 0], minlength=1)
    count = int(np.count_nonzero(sizes))
    is_dominated = sizes.max() > max(_LARGEST_GROUP, 1.8 / max(count, 1)) * sizes.sum()
    return bool(count >= fewest and not is_dominated and sizes.sum() - count >= _FEWEST_REPEATS)


def _could_be_dates(name: str, tally: Tally) -> bool:
    if not tally.counts or private.is_personal_date(name):
        return False
    if tally.share(list(tally.numbers)) > 0.9:
        # A year or Excel's count of days may be any number, unlike 20240301 or seconds from 1970.
        kind = private.private_kind(name, tally)
        is_long = min(tally.numbers.values()) > 1e7
        return kind is not None and (kind.code == private.DATE.code or is_long)
    return bool((~np.isnat(parse_times(tally.index[:_DATES_TRIED], "day-first"))).any())


def _readings(
    name: str, cells: pd.Categorical, conventions: Conventions
) -> Iterator[tuple[DateOrder | None, Floats]]:
    """Each row's seconds from 1970, in both orders where the column does not settle which."""
    tally = Tally.of(cells.dropna())
    if tally.answered < _DATED_SHARE * len(cells) or not _could_be_dates(name, tally):
        return
    written = cells.categories.astype("str")
    try:
        orders = [date_order(written, conventions)]
    except AnswerError:
        orders = ["day-first", "month-first"]
    for order in orders:
        times = np.append(parse_times(written, order), np.datetime64("NaT"))[cells.codes]
        if (~np.isnat(times)).sum() >= _READABLE_SHARE * tally.answered:
            yield order, np.where(np.isnat(times), np.nan, times.astype(np.int64))
