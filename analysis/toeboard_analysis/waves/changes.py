"""Every shared question's change between two waves, overall and site by site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from toeboard_analysis.personal import group_labels
from toeboard_analysis.suppression import SMALLEST_GROUP, withheld_answers
from toeboard_analysis.waves.measures import Measure, Section
from toeboard_core.arrays import Codes
from toeboard_stats.contingency import by_group
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import ALPHA
from toeboard_stats.multiplicity import holm
from toeboard_stats.shift import Answers, Shift, shift
from toeboard_validation.dataset import Dataset

_FEWEST_SITES = 3

Designs = tuple[SamplingDesign, SamplingDesign]
"""Of the old wave and the new, as `align_sites` gives them."""
Pairs = tuple[Codes, Codes]
"""The rows in each wave of those who are in both."""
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


def align_sites(old: Dataset, new: Dataset) -> Designs:
    """The waves' designs, with the same groups in both, labelled for the page."""
    if old.design.groups is None or new.design.groups is None:
        return replace(old.design, groups=None), replace(new.design, groups=None)
    labels = pd.concat([pd.Series(wave.design.groups).astype("string") for wave in (old, new)])
    # One site may be typed "North" in one wave and "north" in the next.
    codes, keys = pd.factorize(labels.str.casefold(), sort=True)
    spellings = dict(zip(codes, labels, strict=True))
    names = [spellings[code] for code in range(len(keys))]
    header = new.codebook.column_with_role("group") or ""
    is_private = any(c.private for wave in (old, new) for c in wave.codebook.columns.values())
    groups = pd.Categorical.from_codes(codes, group_labels(header, names, is_private))
    return (
        replace(old.design, groups=groups[: len(old)]),
        replace(new.design, groups=groups[len(old) :]),
    )


def site_names(designs: Designs) -> list[str]:
    groups = designs[0].groups
    return [] if groups is None else list(groups.categories)


def basis_of(designs: Designs) -> Basis:
    """Like is compared with like, so that a shift in who answered is not called a change."""
    if len(site_names(designs)) < 2:
        return "respondents"
    old, new = (design.strata for design in designs)
    if min(np.isin(old, new).mean(), np.isin(new, old).mean()) >= 0.5:
        return "within sites"
    fewest = min(len(np.unique(old)), len(np.unique(new)))
    return "site means" if fewest >= _FEWEST_SITES else "respondents"


def overall_changes(measures: Sequence[Measure], designs: Designs, pairs: Pairs) -> list[Change]:
    basis, found = basis_of(designs), []
    for measure in measures:
        old, new = _answers(measure, designs, pairs)
        if min(len(old.values), len(new.values)) < SMALLEST_GROUP:
            continue
        if basis == "site means":
            moved = _shift_of_site_means(old, new)
        elif basis == "within sites":
            moved = shift(old, new)
        else:
            moved = shift(*(replace(wave, strata=0 * wave.strata) for wave in (old, new)))
        if moved:
            found.append(_change(measure, None, old, new, moved))
    return _corrected(found)


def site_changes(measures: Sequence[Measure], designs: Designs, pairs: Pairs) -> list[Change]:
    """Sites whose figure in either wave would give people away are left out."""
    if len(site_names(designs)) < 2:
        return []
    return _corrected([change for each in measures for change in _by_site(each, designs, pairs)])


def _by_site(measure: Measure, designs: Designs, pairs: Pairs) -> Iterator[Change]:
    names = site_names(designs)
    old, new = (_each_site(wave, len(names) + 1) for wave in _answers(measure, designs, pairs))
    hidden = np.logical_or(*(withheld_answers([s.values for s in wave]) for wave in (old, new)))
    for name, before, after, hide in zip(names, old, new, hidden, strict=False):
        if not hide and (moved := shift(before, after)):
            yield _change(measure, name, before, after, moved)


def _answers(measure: Measure, designs: Designs, pairs: Pairs) -> Iterator[Answers]:
    waves = zip((measure.old, measure.new), designs, pairs, strict=True)
    for scored, design, paired in waves:
        numbers, answered = np.full(len(design), -1), ~np.isnan(scored.answers)
        numbers[paired] = np.arange(len(paired))
        yield Answers(scored.values(answered), design.strata[answered], numbers[answered])


def _each_site(wave: Answers, count: int) -> list[Answers]:
    return [
        Answers(wave.values[rows], np.zeros(len(rows), np.intp), wave.pairs[rows])
        for rows in by_group(np.arange(len(wave.values)), wave.strata, count)
    ]


def _shift_of_site_means(old: Answers, new: Answers) -> Shift | None:
    """The effect is still in the standard deviations of people."""
    means = (pd.Series(wave.values).groupby(wave.strata).mean().to_numpy() for wave in (old, new))
    moved = shift(*map(Answers.plain, means))
    spread = np.concatenate([wave.values - wave.values.mean() for wave in (old, new)]).std(ddof=2)
    return replace(moved, effect=moved.change / spread) if moved and spread else moved


def _change(measure: Measure, site: str | None, old: Answers, new: Answers, moved: Shift) -> Change:
    about = measure.name, measure.wording, measure.section, measure.answer, site
    means = float(old.values.mean()), float(new.values.mean())
    return Change(*about, len(old.values), len(new.values), *means, moved)


def _corrected(changes: Sequence[Change]) -> list[Change]:
    corrected = holm([change.shift.p for change in changes]).tolist()
    return [replace(one, p_corrected=p) for one, p in zip(changes, corrected, strict=True)]
