"""Every shared question's change between two waves, overall and site by site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.association import ALPHA, by_group, holm
from toeboard_analysis.privacy import SMALLEST_GROUP, withheld_answers
from toeboard_analysis.waves.measures import Measure, Section
from toeboard_analysis.waves.shift import Shift, Strata, shift
from toeboard_core.parsing import Floats
from toeboard_validation.table import Table

_FEWEST_SITES = 3

Basis = Literal["respondents", "within sites", "site means"]


@dataclass(frozen=True)
class Change:
    name: str
    wording: str
    section: Section
    answer: str | None
    site: str | None
    old_rows: int
    new_rows: int
    old: float
    new: float
    shift: Shift
    p_corrected: float = 1.0

    @property
    def changed(self) -> bool:
        return self.p_corrected < ALPHA


@dataclass(frozen=True, eq=False)
class Sites:
    """Each row's site, numbered alike in both waves. Rows without one share the last number."""

    names: list[str]
    old: Strata
    new: Strata

    @classmethod
    def of(cls, old: Table, new: Table) -> "Sites":
        if old.groups is None or new.groups is None:
            return cls([], np.zeros(len(old), np.intp), np.zeros(len(new), np.intp))
        labels = pd.concat([pd.Series(table.groups).astype("string") for table in (old, new)])
        # One site may be typed "North" in one wave and "north" in the next.
        codes, keys = pd.factorize(labels.str.casefold(), sort=True)
        spellings = dict(zip(codes, labels, strict=True))
        codes = np.where(codes < 0, len(keys), codes)
        return cls([spellings[code] for code in range(len(keys))], *np.split(codes, [len(old)]))

    @property
    def basis(self) -> Basis:
        """Like is compared with like, so that a shift in who answered is not called a change."""
        if len(self.names) < 2:
            return "respondents"
        if min(np.isin(self.old, self.new).mean(), np.isin(self.new, self.old).mean()) >= 0.5:
            return "within sites"
        fewest = min(len(np.unique(self.old)), len(np.unique(self.new)))
        return "site means" if fewest >= _FEWEST_SITES else "respondents"


def overall_changes(measures: Sequence[Measure], sites: Sites) -> list[Change]:
    basis, found = sites.basis, []
    for measure in measures:
        (old, old_sites), (new, new_sites) = _answers(measure, sites)
        if min(len(old), len(new)) < SMALLEST_GROUP:
            continue
        if basis == "within sites":
            moved = shift(old, new, old_sites, new_sites)
        elif basis == "site means":
            moved = _plain_shift(_site_means(old, old_sites), _site_means(new, new_sites))
            spread = np.concatenate([old - old.mean(), new - new.mean()]).std(ddof=2)
            moved = replace(moved, effect=moved.change / spread) if moved and spread else moved
        else:
            moved = _plain_shift(old, new)
        if moved:
            found.append(_change(measure, None, old, new, moved))
    return _corrected(found)


def site_changes(measures: Sequence[Measure], sites: Sites) -> list[Change]:
    """Sites whose figure in either wave would give people away are left out."""
    return _corrected([change for measure in measures for change in _by_site(measure, sites)])


def _by_site(measure: Measure, sites: Sites) -> Iterator[Change]:
    if len(sites.names) < 2:
        return
    count = len(sites.names) + 1
    old, new = (by_group(values, codes, count) for values, codes in _answers(measure, sites))
    hidden = withheld_answers(old) | withheld_answers(new)
    for name, before, after, hide in zip(sites.names, old, new, hidden, strict=False):
        if not hide and (moved := _plain_shift(before, after)):
            yield _change(measure, name, before, after, moved)


def _answers(measure: Measure, sites: Sites) -> list[tuple[Floats, Strata]]:
    found = []
    for scored, codes in ((measure.old, sites.old), (measure.new, sites.new)):
        answered = ~np.isnan(scored.answers)
        found.append((scored.values(answered), codes[answered]))
    return found


def _site_means(values: Floats, codes: Strata) -> Floats:
    rows = np.bincount(codes)
    means: NDArray[np.float64] = np.bincount(codes, values)[rows > 0] / rows[rows > 0]
    return means


def _plain_shift(old: Floats, new: Floats) -> Shift | None:
    return shift(old, new, np.zeros(len(old), np.intp), np.zeros(len(new), np.intp))


def _change(measure: Measure, site: str | None, old: Floats, new: Floats, moved: Shift) -> Change:
    about = measure.name, measure.wording, measure.section, measure.answer, site
    return Change(*about, len(old), len(new), float(old.mean()), float(new.mean()), moved)


def _corrected(changes: Sequence[Change]) -> list[Change]:
    corrected = holm([change.shift.p for change in changes]).tolist()
    return [replace(one, p_corrected=p) for one, p in zip(changes, corrected, strict=True)]
