"""Every shared question's change between two waves, overall and site by site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from toeboard_analysis.suppression import SMALLEST_GROUP, withheld_answers
from toeboard_analysis.waves.measures import Measure, Section, Unit, UpperShare
from toeboard_core.arrays import Codes
from toeboard_core.codebook.column import Better
from toeboard_stats.contingency import by_group
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import ALPHA
from toeboard_stats.multiplicity import holm
from toeboard_stats.shift import Answers, Shift, shift
from toeboard_stats.weights import or_ones, subset
from toeboard_validation.dataset import Dataset
from toeboard_validation.pseudonyms import shows_names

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
    unit: Unit
    better: Better | None
    site: str | None
    old_rows: int
    new_rows: int
    old: float
    new: float
    shift: Shift
    p_corrected: float = 1.0
    scale: str | None = None
    upper: UpperShare | None = None
    """It only describes the waves: `shift` is about the mean score."""

    @property
    def changed(self) -> bool:
        return self.p_corrected < ALPHA

    @property
    def is_improvement(self) -> bool | None:
        """Whether it moved the good way, if there is one; it may still be within noise."""
        if self.better is None or not self.shift.change:
            return None
        return (self.shift.change > 0) == (self.better == "higher")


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
    is_trusted = header in new.codebook.columns and new.codebook.columns[header].trusted
    groups = pd.Categorical.from_codes(codes, names)
    if not shows_names(header, names, is_private, is_trusted):
        groups = pd.Categorical(new.pseudonyms(names)).take(codes, allow_fill=True)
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
            moved = shift(old.unstratified(), new.unstratified())
        if moved:
            found.append(_change(measure, None, old, new, moved))
    # The outcomes get half of the 5%, so that a long questionnaire cannot drown them.
    is_outcome = [change.section == "target" for change in found]
    return _corrected(found, np.array(is_outcome, dtype=np.intp))


def site_changes(measures: Sequence[Measure], designs: Designs, pairs: Pairs) -> list[Change]:
    """Sites whose figure in either wave would give people away are left out."""
    if len(site_names(designs)) < 2:
        return []
    found = [change for each in measures for change in _by_site(each, designs, pairs)]
    return _corrected(found, np.zeros(len(found), np.intp))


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
        weights = subset(design.weights, answered)
        yield Answers(scored.values(answered), design.strata[answered], numbers[answered], weights)


def _each_site(wave: Answers, count: int) -> list[Answers]:
    return [
        wave.take(rows).unstratified()
        for rows in by_group(np.arange(len(wave.values)), wave.strata, count)
    ]


def _shift_of_site_means(old: Answers, new: Answers) -> Shift | None:
    """The effect is still in the standard deviations of people."""
    moved = shift(_site_means(old), _site_means(new))
    residuals = np.append(old.values - old.mean, new.values - new.mean)
    counts = np.append(old.unstratified().counts, new.unstratified().counts)
    spread = float(np.sqrt(counts @ residuals**2 / max(counts.sum() - 2, 1)))
    return replace(moved, effect=moved.change / spread) if moved and spread else moved


def _site_means(wave: Answers) -> Answers:
    """A site weighs what its people do on average."""
    _, sites, sizes = np.unique(wave.strata, return_inverse=True, return_counts=True)
    weights = or_ones(wave.weights, len(sites))
    totals = np.bincount(sites, weights)
    means = np.bincount(sites, weights * wave.values) / totals
    return Answers.plain(means, None if wave.weights is None else totals / sizes)


def _change(measure: Measure, site: str | None, old: Answers, new: Answers, moved: Shift) -> Change:
    about = measure.name, measure.wording, measure.section, measure.answer, measure.unit
    rows = len(old.values), len(new.values)
    change = Change(*about, measure.better, site, *rows, old.mean, new.mean, moved)
    return replace(change, scale=measure.scale, upper=None if site else measure.upper)


def _corrected(changes: Sequence[Change], families: Codes) -> list[Change]:
    """Holm's correction within each family of tests, and Bonferroni's between the families."""
    p_values, distinct = np.array([change.shift.p for change in changes]), np.unique(families)
    for own in families == distinct[:, None]:
        p_values[own] = np.minimum(len(distinct) * holm(p_values[own].tolist()), 1)
    return [replace(one, p_corrected=p) for one, p in zip(changes, p_values.tolist(), strict=True)]
