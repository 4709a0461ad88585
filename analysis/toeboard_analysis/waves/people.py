"""Whose rows are compared: each person once in a wave, and paired if they are in both."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes
from toeboard_stats.shift import partners
from toeboard_stats.weights import or_ones
from toeboard_validation.dataset import Dataset
from toeboard_validation.duplicates import duplicate_codes

_NEARLY_ALL = 0.9
_FEWEST_PAIRS = 10
_BEYOND_CHANCE = 3.0
_RESAMPLES = 999
_STRANGERS_LEFT_OUT = 0.01  # As a false discovery rate.


@dataclass(frozen=True, eq=False)
class Wave:
    dataset: Dataset
    ids: Codes
    """Numbered alike in both waves, and -1 where a row has none."""

    def take(self, rows: NDArray[np.bool_]) -> Self:
        return type(self)(self.dataset.take(rows), self.ids[rows])


@dataclass(frozen=True)
class LeftOut:
    """The rows of one file that are not compared, by reason."""

    invalid: int
    """The gate set them aside."""
    copied: int
    """They are the old file's, exported again."""
    zero_weight: int
    same_id: int
    same_answers: int

    @property
    def total(self) -> int:
        return sum(astuple(self))


def rows_to_compare(wave: Wave, is_copy: NDArray[np.bool_], is_log: bool) -> tuple[Wave, LeftOut]:
    """Each person's first row, of those that are the wave's own and have a weight.

    A log's records are events, and two that are alike are still two.
    """
    design, invalid = wave.dataset.design, wave.dataset.report.quarantined
    is_weightless = ~is_copy & (or_ones(design.weights, len(design)) == 0)
    whole, is_own = wave.dataset, ~is_copy & ~is_weightless
    wave = wave.take(is_own)
    people = np.arange(len(wave.ids)) if is_log else wave.dataset.design.people
    is_repeat = pd.Index(people).duplicated()
    has_same_id = pd.MultiIndex.from_arrays([people, wave.ids]).duplicated() & (wave.ids >= 0)
    if (is_repeat & ~has_same_id).any():
        # The design links rows that may be strangers, which costs little. Leaving one out does not.
        likely = duplicate_codes(whole.values, whole.codebook)[is_own]
        sure = duplicate_codes(whole.values, whole.codebook, _STRANGERS_LEFT_OUT)[is_own]
        is_sure = pd.Index(sure).duplicated() & (sure >= 0)
        is_repeat = has_same_id | (is_repeat & (is_sure | (likely < 0)))
    reasons = is_copy, is_weightless, has_same_id, is_repeat & ~has_same_id
    return wave.take(~is_repeat), LeftOut(invalid, *(int(rows.sum()) for rows in reasons))


def copies(earlier: Wave, later: Wave) -> NDArray[np.bool_]:
    """The new rows that are old ones, as when a form that stayed open exports both waves."""
    old, new = earlier.dataset, later.dataset
    shared, rows = [name for name in old.values if name in new.values], np.arange(len(new))
    if not shared or len(new) <= len(old):
        return rows < 0
    answers = old.values[shared].to_numpy()
    for block in (rows < len(old), rows >= len(new) - len(old)):
        if np.array_equal(new.values.loc[block, shared].to_numpy(), answers, equal_nan=True):
            return block
    if (identified := _copies_by_id(earlier, later, shared)).any():
        return identified
    if (contained := _copies_in_any_order(old.values[shared], new.values[shared])).any():
        return contained
    # Where some old rows were changed or dropped, only answers too many to match by chance tell.
    if len(shared) == new.values.shape[1]:
        both = pd.concat([old.values[shared], new.values], ignore_index=True)
        first, second = np.split(duplicate_codes(both, new.codebook), [len(old)])
        if np.isin(first, second[second >= 0]).mean() >= _NEARLY_ALL:
            return np.isin(second, first[first >= 0])
    return rows < 0


def _copies_in_any_order(old: pd.DataFrame, new: pd.DataFrame) -> NDArray[np.bool_]:
    """One new row for each old one, if every old row is there and chance would not do that.

    A short questionnaire has few patterns of answers, so resamples of the old rows must not fit.
    """
    both = pd.concat([old, new]).fillna(np.inf)
    patterns = pd.factorize(pd.util.hash_pandas_object(both, index=False))[0]
    before, after = np.split(patterns, [len(old)])
    totals = np.bincount(after, minlength=patterns.max() + 1)

    def is_contained(earlier: Codes) -> bool:
        return bool((np.bincount(earlier, minlength=len(totals)) <= totals).all())

    rng = np.random.default_rng(0)
    by_chance = (rng.choice(before, len(old)) for _ in range(_RESAMPLES))
    if not is_contained(before) or any(map(is_contained, by_chance)):
        return np.zeros(len(new), dtype=bool)
    earlier_alike = pd.Series(after).groupby(after).cumcount().to_numpy()
    return np.asarray(earlier_alike < np.bincount(before, minlength=len(totals))[after])


def _copies_by_id(earlier: Wave, later: Wave, shared: list[str]) -> NDArray[np.bool_]:
    """One row for each old one with the same id and answers, if nearly all of them have one."""
    before, after = (
        pd.util.hash_pandas_object(
            wave.dataset.values[shared].fillna(np.inf).set_axis(wave.ids), index=True
        )
        for wave in (earlier, later)
    )
    is_copy = after.isin(before).to_numpy() & ~after.duplicated().to_numpy() & (later.ids >= 0)
    # Where most people give the same answers anyway, giving them again shows nothing.
    is_varied = earlier.dataset.values[shared].value_counts(dropna=False).max() < len(before) / 2
    return np.asarray(is_copy & (is_varied and is_copy.sum() >= _NEARLY_ALL * len(before)))


def pair_up(old: Wave, new: Wave, sites: tuple[Codes, Codes]) -> tuple[Codes, Codes]:
    """The rows in each wave of those with one id. If ids recur in a wave, of one id and site."""
    ids = np.append(old.ids, new.ids)
    if any(pd.Index(wave.ids[wave.ids >= 0]).has_duplicates for wave in (old, new)):
        places = np.concatenate(sites)
        ids = np.where(ids < 0, -1, pd.factorize(ids * (places.max() + 1) + places)[0])
    waves = np.split(ids, [len(old.ids)])
    return partners(*(np.where(pd.Index(each).duplicated(keep=False), -1, each) for each in waves))


def are_same_people(old: Dataset, new: Dataset, first: Codes, second: Codes) -> bool:
    """Whether these rows answer more like their partners than like the next row's partner.

    Ids may only number each file's rows. If both files were sorted, such rows agree as well, but
    then so do their neighbours.
    """
    if len(first) < _FEWEST_PAIRS:
        return False
    gains = np.zeros(len(first))
    for name in old.values.columns.intersection(new.values.columns):
        after = _standard(new.values[name].iloc[second])
        gains += _standard(old.values[name].iloc[first]) * (after - np.roll(after, 1))
    return bool(gains.mean() > _BEYOND_CHANCE * gains.std(ddof=1) / np.sqrt(len(gains)))


def _standard(answers: pd.Series) -> NDArray[np.float64]:
    return np.asarray(((answers - answers.mean()) / answers.std()).fillna(0))
