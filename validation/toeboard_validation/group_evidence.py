"""Whether a column that a target goes with names groups, such as sites, or answers a question.

A target goes with any good predictor, so there must be more to show: in the data if possible, and
otherwise in the column's words.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook
from toeboard_core.languages import mentions, plain, words
from toeboard_core.reading.sheet import Facts
from toeboard_stats.anova import OneWay
from toeboard_validation.drafting import private
from toeboard_validation.drafting.lexicon import Lexicon
from toeboard_validation.drafting.looks import Look, look
from toeboard_validation.drafting.names import asks_for_people
from toeboard_validation.drafting.questions import guess_question
from toeboard_validation.drafting.roles import is_site_header, names_an_attribute
from toeboard_validation.drafting.tally import Tally

_LEVEL = 0.01
_LARGEST_REMARK, _TERM_SHARE = 0.1, 0.25
_LIKENESS_OF_ANSWERS = 0.08
"""The mean intraclass correlation of a battery's items. Trades and ages come to under 0.05."""
_FIXED_SHARE, _ONE_QUANTITY = 0.8, 0.9
"""Numbers that correlate more, such as age and year of birth, measure one thing."""
_MOST_ITEMS, _FEWEST_SAMPLED = 30, 8
_RUN_KAPPA = 2 / 3
"""Cohen's kappa between each row's value and the next row's."""
_EVENNESS = 0.6
"""Simpson's: 1 for equal sizes, and 0.6 where their standard deviation is 0.8 of their mean."""
_HEAPING, _FEWEST_HEAPED = 2.5, 20
"""Whipple's index: the rows on multiples of five, as a multiple of their fair share."""
_GROUP_WORDS = tuple(f"headers.{key}" for key in ("site", "team", "firm", "place", "id", "name"))
LABELS = (private.NAME, private.PLACE, private.CONTACT, private.IDENTIFIER)


@dataclass(frozen=True, eq=False)
class GroupEvidence:
    """All of it is about the same rows, in the file's order."""

    codebook: Codebook
    values: pd.DataFrame
    cells: Mapping[str, pd.Categorical]
    """Of the columns that could be groups."""
    facts: Mapping[str, Facts]
    batteries: Sequence[Sequence[str]]
    times: Sequence[Floats]

    def names_groups(self, name: str) -> bool:
        cells, facts = self.cells[name], self.facts[name]
        tally = Tally.of(cells.dropna())
        guess = guess_question(name, tally, facts, is_target=False, is_log=False)
        if guess.reason.code in ("graded", "labelled_order"):
            return False
        is_explained = _is_about_something_else(facts.wording)
        if guess.column.private and not (is_explained or names_an_attribute(name)):
            return True
        if not guess.column.holds_answers:
            is_remark = guess.reason == private.FREE_TEXT
            is_scattered = max(tally.counts.values()) <= _LARGEST_REMARK * len(cells)
            return not is_explained and (guess.reason in LABELS or (is_remark and is_scattered))
        if is_site_header(name, tally):
            return True
        about = f"{name} {facts.wording}" if is_explained else name
        if names_an_attribute(about) or all(map(names_an_attribute, tally.counts)):
            return False
        if guess.column.type == "numeric" and _are_heaped(tally):
            return False
        if guess.column.type == "nominal":
            labels = [facts.labels.get(answer, answer) for answer in tally.counts]
            is_sample = not is_explained and self._are_sampled(tally) and _could_name_sites(labels)
            if _are_numbered(tally) or self._come_in_runs(cells) or is_sample:
                return True
        return self._fixes_quantities(name) or self._likeness(name, tally) >= _LIKENESS_OF_ANSWERS

    def _come_in_runs(self, cells: pd.Categorical) -> bool:
        """Data is gathered a site at a time, in the file or by date. Sorting shows nothing."""
        for codes in (cells.codes, *(cells.codes[np.argsort(each)] for each in self.times)):
            codes = codes[codes >= 0]
            runs = codes[np.append(True, codes[1:] != codes[:-1])]
            chance = np.square(np.bincount(codes) / len(codes)).sum()
            kappa = 1 - len(runs) / len(codes) / (1 - chance)
            names = pd.Index(cells.categories.astype(str).str.casefold()[runs])
            is_sorted = names.is_monotonic_increasing or names.is_monotonic_decreasing
            if kappa >= _RUN_KAPPA and not is_sorted:
                return True
        return False

    def _are_sampled(self, tally: Tally) -> bool:
        """A survey draws many sites of a like size, where a question has a few usual answers.

        A log's many classes can be even too, but there most of the columns are classes.
        """
        sizes, features = np.array(list(tally.counts.values()), float), self.codebook.features
        evenness = sizes.sum() ** 2 / np.square(sizes).sum() / len(sizes)
        is_survey = 2 * sum(one.kind == "nominal" for one in features) <= len(features)
        return bool(len(sizes) >= _FEWEST_SAMPLED and evenness >= _EVENNESS and is_survey)

    def _fixes_quantities(self, name: str) -> bool:
        """Whether unrelated numbers, such as floors and budget, are constant within its values."""
        numbers, codes = self._numbers, self.cells[name].codes
        # A number that few rows give is constant within most values, and for no reason.
        numbers = numbers[codes >= 0].dropna(axis=1, thresh=int(_FIXED_SHARE * (codes >= 0).sum()))
        by_value = numbers.groupby(codes[codes >= 0])
        fixed = by_value.first().loc[:, (by_value.nunique() <= 1).mean() >= _FIXED_SHARE]
        fixed = fixed.loc[:, fixed.nunique() > len(fixed) / 2]
        return bool((fixed.corr("spearman").abs() < _ONE_QUANTITY).any(axis=None))

    @cached_property
    def _numbers(self) -> pd.DataFrame:
        """Codes with labels are no quantities."""
        numeric = [one.name for one in self.codebook.features if not one.is_categorical]
        return pd.DataFrame(
            {one: self.values[one].to_numpy() for one in numeric}
            | {
                other: pd.to_numeric(np.asarray(cells, dtype=object), errors="coerce")
                for other, cells in self.cells.items()
                if not self.facts[other].labels
            },
            index=range(len(self.values)),
        )

    def _likeness(self, name: str, tally: Tally) -> float:
        items, cells = max(self.batteries, key=len, default=[]), self.cells[name]
        if len(items) < 2:
            return 0.0
        # Answers may well change smoothly with a quantity, such as age, but not with a site's code.
        numbers = np.nan_to_num([tally.numbers.get(one, np.nan) for one in cells.categories])
        smooth = np.vander(pd.Series(numbers[cells.codes]).rank(pct=True), 3)
        correlations, is_sure = [], False
        for item in items[:_MOST_ITEMS]:
            rows = self.values[item].notna().to_numpy() & (cells.codes >= 0)
            answers = self.values[item].to_numpy()[rows, None]
            rest = answers - smooth[rows] @ np.linalg.lstsq(smooth[rows], answers)[0]
            test = OneWay.of(rest, cells.codes[rows].astype(np.intp), np.arange(len(rest)))
            correlations.append(test.intraclass_correlation)
            is_sure |= test.p < _LEVEL / len(items) / len(self.cells)
        # A site colours all the items. A question may settle one, as hours do "full or part time".
        return float(np.mean(sorted(correlations)[:-1])) * is_sure


def _are_heaped(tally: Tally) -> bool:
    """People round a quantity, while a site with a round code is no larger for it."""
    fair_share = np.mean(np.unique(tally.values) % 5 == 0)
    share = np.mean(tally.values % 5 == 0)
    return bool(tally.distinct >= _FEWEST_HEAPED and share > _HEAPING * max(fair_share, 0.2))


def _is_about_something_else(wording: str | None) -> bool:
    """Whether the file's own description of a column is in words we know, and none is a group's.

    The answers' looks then show nothing, though the other rows and columns still may.
    """
    if not wording or mentions(wording, *_GROUP_WORDS) or asks_for_people(wording):
        return False
    is_phrase = len(wording.split()) > 1 and look(wording, Lexicon()) is Look.WORDS
    return is_phrase or names_an_attribute(wording)


def _could_name_sites(labels: Sequence[str]) -> bool:
    """Words, but not trades, causes or parts of the body, which new rows will have too."""
    terms = sum(plain(label) in words("answers.vocabulary") for label in labels)
    are_words = all(sum(map(str.isalpha, label)) > 1 for label in labels)
    return are_words and terms < _TERM_SHARE * len(labels)


def _are_numbered(tally: Tally) -> bool:
    """Labels such as "Obra A" or "S06", which differ only in a running letter or number."""
    parts = tally.index.str.extract(r"^(\D*?[^\W\d]\D*?)(\d+|(?<=\W)[A-Z])(\D*)$")
    if tally.distinct < _FEWEST_SAMPLED or parts.isna().any(axis=None):
        return False
    places = [int(one) if one.isdigit() else ord(one) for one in parts[1]]
    has_one_stem = parts[0].nunique() == parts[2].nunique() == 1
    return bool(has_one_stem and np.ptp(places) < 1.5 * len(places))
