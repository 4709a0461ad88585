"""Matching hours worked to a log's sites and months. A record with no hours is in no rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toeboard_analysis.logs.columns import THINGS, Columns
from toeboard_analysis.logs.course import Exposure
from toeboard_analysis.logs.monitor.hours_file import HoursFile
from toeboard_analysis.logs.periods import Calendar
from toeboard_analysis.logs.spellings import MOST_SPELLINGS, alike, words_of
from toeboard_analysis.page.text import counted, number
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Codes, Mask
from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.errors import DataError
from toeboard_core.languages import mentions
from toeboard_core.listing import shortened
from toeboard_stats.factor import MISSING, Factor

_ODD_HOURS = 10
_LEAST_MIX_MATCHED = 0.8
_NAMED = 4


@dataclass(frozen=True, eq=False)
class Hours:
    sites: Factor
    """By record. Its levels are the sites that have hours; one, if the hours are not by site."""
    cells: pd.DataFrame
    """Site, month, a column for each kind of mix, then hours and records."""
    counted: Mask
    mix: Sequence[str]
    notes: Sequence[str]

    @property
    def is_by_site(self) -> bool:
        return bool(self.sites.name)

    def within(self, calendar: Calendar) -> pd.DataFrame:
        """The calendar's cells, each with its period."""
        starts = self.cells["month"].to_numpy().astype("datetime64[M]").astype("datetime64[D]")
        periods = np.searchsorted(calendar.edges, starts, "right") - 1
        return self.cells.assign(period=periods)[(periods >= 0) & (starts <= calendar.last_day)]

    def exposure(self, calendar: Calendar, per: int) -> Exposure:
        cells, hours = self.within(calendar), np.zeros((len(self.sites.levels), len(calendar)))
        np.add.at(hours, (cells["site"], cells["period"]), cells["hours"])
        return Exposure(hours, self.sites, self.counted, per)


def match_hours(
    file: HoursFile, columns: Columns, calendar: Calendar, candidates: Sequence[str]
) -> Hours:
    """`candidates` are the log's columns of sites, the likeliest first."""
    notes, dated = list(file.notes), calendar.codes >= 0
    months = calendar.days.astype("datetime64[M]").astype(np.int64)
    cells = pd.DataFrame({"site": 0, "month": file.months.astype(np.int64), "hours": file.hours})
    sites = Factor("", ("All",), ("All",), np.zeros(len(months), np.int32))
    is_blank, mix = np.zeros(len(months), dtype=bool), {}
    if paired := _site_columns(file, columns, candidates):
        header, written = paired
        is_blank = written.codes == MISSING
        sites, cells["site"] = _joined_sites(columns, written, file.labels[header], cells, notes)
        mix = dict(_mix(file, columns, header, cells["site"].to_numpy()))
    elif cells["month"].duplicated().any():
        notes.append(
            "No column of the log matches the hours', so each month's hours were added up."
        )
    records = pd.DataFrame({"site": sites.codes, "month": months})
    for place, (of_records, of_cells) in enumerate(mix.values()):
        records[f"mix {place}"], cells[f"mix {place}"] = of_records, of_cells
    keys = list(records.columns)
    cells = cells[cells["site"] >= 0].groupby(keys, as_index=False)["hours"].sum()
    tallies = records[dated].value_counts().rename("records")
    cells = cells.join(tallies, on=keys).fillna({"records": 0})

    worked = pd.MultiIndex.from_frame(cells[["site", "month"]])
    has_hours = pd.MultiIndex.from_frame(records[["site", "month"]]).isin(worked)
    # A record with no site belongs to one of them, so it is in the overall rate.
    has_hours = dated & (has_hours | (is_blank & np.isin(months, cells["month"])))
    if not has_hours.any():
        raise DataError(
            f"{file.name} has hours from {file.months.min()} to {file.months.max()}, and no record "
            "of the log falls in one of its sites and months."
        )
    # Hours are seldom in before a period is over, and it has no rate until then.
    is_lacking = dated & ~has_hours & calendar.is_whole[calendar.codes]
    if lacking := int(is_lacking.sum()):
        gaps = np.unique(months[is_lacking]).astype("datetime64[M]").astype(str).tolist()
        notes.append(
            f"{lacking:,} of {dated.sum():,} records have no hours for their site and month, so "
            f"they are counted but are in no rate ({shortened(gaps, _NAMED)})."
        )
    hours = Hours(sites, cells, has_hours, list(mix), notes)
    return replace(hours, notes=[*notes, *_doubts(hours.within(calendar), sites)])


def _key(text: str) -> str:
    """Alike whatever the case, spacing and punctuation. 7 and 7.0 are one site."""
    key = answer_key(text)
    return f"{key:.15g}" if isinstance(key, float) else "".join(words_of(text)) or key


def _matched_share(column: Factor, written: pd.Series) -> float:
    keys = set(map(_key, written.unique()))
    return float(column.counts @ [_key(each) in keys for each in column.levels] / len(column.codes))


def _site_columns(
    file: HoursFile, columns: Columns, candidates: Sequence[str]
) -> tuple[str, Factor] | None:
    """The header in the hours and the column of the log that name the same sites."""
    headers = {spelling_key(header) for header in file.labels}
    shared = [name for name in columns.names if spelling_key(name) in headers]
    pairs = []
    for name in dict.fromkeys([*candidates, *shared, *columns.categories]):
        column = columns.written(name)
        if name in columns.categories and name not in (*candidates, *shared):
            # A stray 1 or 2 in common is no match.
            column = column.keep(np.array([any(map(str.isalpha, each)) for each in column.levels]))
        for header in file.labels:
            pairs.append((_matched_share(column, file.labels[header]), header, column))
        if pairs and max(pair[0] for pair in pairs) >= 0.5:
            break
    if matching := [pair for pair in pairs if pair[0]]:
        return max(matching, key=lambda pair: pair[0])[1:]
    named = [header for header in file.labels if mentions(header, *THINGS)]
    if named and candidates:
        raise DataError(
            f'No "{named[0]}" in {file.name} is a "{candidates[0]}" in the log. Spell them alike, '
            "or name the log's column with --by."
        )
    return None


def _joined_sites(
    columns: Columns, written: Factor, listed: pd.Series, cells: pd.DataFrame, notes: list[str]
) -> tuple[Factor, Codes]:
    """Each record's site and each row of hours', as positions in one list."""
    keys, commonest = listed.map(_key).to_numpy(), np.argsort(written.counts, kind="stable")
    entry = columns.dataset.codebook.columns.get(written.name)
    aliases = entry.aliases.items() if entry else ()
    renamed = {_key(str(other)): _key(term) for term, others in aliases for other in others}
    keys = np.array([renamed.get(key, key) for key in keys])
    of_log = np.array([_key(level) for level in written.levels])
    in_log = {of_log[level]: written.levels[level] for level in commonest}
    in_file = dict(zip(keys.tolist(), listed, strict=True))
    is_sum = _are_sums(keys, cells, set(in_log))
    if is_sum.any():
        notes.append(f"Left out of the hours: {counted(int(is_sum.sum()), 'row')} of totals.")
    in_file = {key: text for key, text in in_file.items() if key in keys[~is_sum] and key}

    joined = []
    for key in [key for key in in_file if key not in in_log]:
        twin = _only_twin(in_file[key], in_log)
        # Two that both have hours in one month are two sites.
        if twin and not np.isin(cells["month"][keys == key], cells["month"][keys == twin]).any():
            keys = np.where(keys == key, twin, keys)
            in_file[twin] = in_file.pop(key)
            joined.append(twin)
    for key in [key for key in in_log if key not in in_file]:
        if twin := _only_twin(in_log[key], in_file):
            of_log = np.where(of_log == key, twin, of_log)
            joined.append(twin)
    spelt = in_file | in_log
    every = sorted(spelt, key=lambda key: spelling_key(spelt[key]))
    texts = [spelt[key] for key in every]
    shown = dict(
        zip(every, columns.labels(written.name, texts, pd.Categorical(texts)), strict=True)
    )

    def names(some: Sequence[str]) -> str:
        return shortened(sorted({f"“{shown[key]}”" for key in some}), _NAMED)

    if joined:
        notes.append(f"Matched to hours in spite of another spelling: {names(joined)}.")
    sizes = pd.Series(written.counts).groupby(of_log).sum()
    lacking, unseen = sizes.index.difference(list(in_file)), sorted(in_file.keys() - {*of_log})
    if len(lacking):
        large = [key for key in lacking if sizes[key] >= SMALLEST_GROUP]
        quoted, small = sorted(f"“{shown[key]}”" for key in large), len(lacking) - len(large)
        which = shortened(quoted, _NAMED, unlisted=small) if large else counted(small, "small site")
        notes.append(f"No hours were given for {which}.")
    if unseen and len(lacking):
        notes.append(
            f"The hours of {names(unseen)} are left out too: they have no records, and may be "
            "those sites under other names."
        )
        in_file = {key: text for key, text in in_file.items() if key not in unseen}
    elif unseen:
        notes.append(
            f"There are hours but no records for {names(unseen)}. If the log does not cover that "
            "work, remove those hours: they lower the rate."
        )
    kept = pd.Index([key for key in every if key in in_file])
    sites = written.regroup(kept.get_indexer(of_log), [shown[key] for key in kept])
    return sites, np.where(is_sum, MISSING, kept.get_indexer(keys))


def _only_twin(text: str, others: dict[str, str]) -> str | None:
    if len(others) > MOST_SPELLINGS:
        return None
    words = words_of(text)
    twins = [key for key, other in others.items() if alike(words, words_of(other))]
    return twins[0] if len(twins) == 1 else None


def _are_sums(keys: np.ndarray, cells: pd.DataFrame, in_log: set[str]) -> Mask:
    """Rows under a name that the log lacks, whose hours are those of all the rest."""
    hours = cells["hours"].groupby([keys, cells["month"]]).transform("sum")
    by_month = cells["hours"].groupby(cells["month"])
    is_half = np.isclose(2 * hours, by_month.transform("sum"), rtol=0.005)
    is_sum = pd.Series(is_half & (by_month.transform("size") > 2)).groupby(keys).transform("mean")
    return np.asarray((is_sum > 0.5).to_numpy() & ~np.isin(keys, list(in_log)))


def _mix(
    file: HoursFile, columns: Columns, site: str, sites: Codes
) -> Iterator[tuple[str, tuple[Codes, Codes]]]:
    """Columns of both files that divide a site's work, with each record's level and each row's."""
    names = {spelling_key(name): name for name in columns.names}
    for header in file.labels.columns.drop(site):
        codes, levels = file.labels[header].map(_key).factorize()
        name = names.get(spelling_key(header))
        if name and pd.Series(codes).groupby(sites).nunique().max() > 1:
            column = columns.written(name)
            if _matched_share(column, file.labels[header]) >= _LEAST_MIX_MATCHED:
                places = levels.get_indexer([_key(each) for each in column.levels])
                yield name, (column.regroup(places, list(levels)).codes.astype(np.intp), codes)


def _doubts(cells: pd.DataFrame, sites: Factor) -> Iterator[str]:
    monthly = cells.groupby(["site", "month"])["hours"].sum()
    by_site = monthly.groupby("site")
    around = pd.concat([by_site.shift(1), by_site.shift(-1)], axis=1)
    is_high = monthly >= _ODD_HOURS * 0.8 * around.max(axis=1)
    is_low = monthly * _ODD_HOURS * 0.8 <= around.min(axis=1, skipna=False)
    odd = [
        f"{number(hours).removesuffix('.00')} in {np.datetime64(month, 'M')}"
        + f" for “{sites.labels[site]}”" * bool(sites.name)
        for (site, month), hours in monthly[is_high | is_low].items()
    ]
    if odd:
        yield f"Check hours far from those of the months around them: {shortened(odd, _NAMED)}."
    steps = by_site.diff().dropna()
    if (
        len(steps) >= 5
        and (steps > 0).mean() > 0.9
        and by_site.last().sum() > 2 * by_site.first().sum()
    ):
        yield "The hours rise nearly every month. If they are running totals, the rates are wrong."
