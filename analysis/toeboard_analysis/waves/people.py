"""Whose rows are compared: each person once in a wave, and paired if they are in both."""

from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes
from toeboard_stats.shift import partners
from toeboard_stats.weights import or_ones
from toeboard_validation.dataset import Dataset
from toeboard_validation.duplicates import duplicate_codes
from toeboard_validation.overlap import Responses, find_overlap

_FEWEST_PAIRS = 10
_BEYOND_CHANCE = 3.0
_STRANGERS_LEFT_OUT = 0.01  # As a false discovery rate.


@dataclass(frozen=True, eq=False)
class Wave:
    dataset: Dataset
    ids: Codes
    """Numbered alike in both waves, and -1 where a row has none."""

    def take(self, rows: NDArray[np.bool_]) -> Self:
        return type(self)(self.dataset.take(rows), self.ids[rows])

    @property
    def responses(self) -> Responses:
        times = self.dataset.design.times
        seconds = (
            None if times is None else (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        )
        return Responses(self.dataset.values, self.ids, seconds)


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
    left = LeftOut(invalid, *(int(rows.sum()) for rows in reasons))
    return wave.take(~is_repeat), replace(
        left, same_answers=left.same_answers + whole.report.repeated
    )


def copies(earlier: Wave, later: Wave) -> NDArray[np.bool_]:
    """The new rows that are old ones, as when a form that stayed open exports both waves."""
    return find_overlap(earlier.responses, later.responses, later.dataset.codebook)[1]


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
