"""Features that are known only after the outcome: by who answers them, or by their header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.languages import asks_for, header_words, mentions, pattern

_CHANCE = 1e-6
_SLIPS = 0.03
"""Of the rate at which everyone else gives another answer."""
_SMALLEST_CLASS, _FEWEST_OTHER_ANSWERS = 0.1, 0.15
_AUC_OF_BLANKS = 0.8

_MOST_OTHER_WORDS = 4
_CLASSING_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class _Outcome:
    """Some of a target's rows, set against the rest."""

    rows: Mask
    is_uneventful: bool
    """Nothing happened to them, so any answer that they all give may mean "does not apply"."""
    is_class: bool = True


def by_header(features: Sequence[Variable], codebook: Codebook) -> Iterator[tuple[Variable, str]]:
    """Harm is a consequence beside a target about harm, but not beside, say, job satisfaction."""
    is_about_harm = _is_about_harm(codebook)
    ratings = Counter(one.levels for one in codebook.variables.values() if one.kind == "ordinal")
    for feature in features:
        texts = {feature.name, feature.wording}
        is_harm = is_about_harm and any(
            asks_for(text, "headers.harm", "headers.count", "headers.id") for text in texts
        )
        is_closed = any(mentions(label, "headers.closed") for label in feature.labels)
        is_status = is_closed and any(mentions(text, "headers.status") for text in texts)
        is_named = is_harm or is_status or any(map(_names_a_consequence, texts))
        # An item of a battery is an opinion, whatever it mentions.
        if is_named and not feature.is_scale and ratings[feature.levels] < 3:
            yield (feature, "reads as something known only after the outcome")


def by_event_class(
    features: Sequence[Variable], codebook: Codebook, values: pd.DataFrame
) -> Iterator[tuple[Variable, str]]:
    """A record is filed as an accident or a near miss once it is known whether anyone was hurt."""
    for feature in features if _is_about_harm(codebook) else ():
        if any(map(_is_event_class, feature.labels)) and not feature.is_scale:
            codes = values[feature.name].dropna().to_numpy(np.intp)
            if classes_events(feature.labels, np.bincount(codes, minlength=len(feature.labels))):
                yield feature, "classes each event by whether anyone was hurt"


def classes_events(labels: Sequence[str], sizes: ArrayLike) -> bool:
    """Whether most answers are words such as "accident" and "near miss"."""
    named = list(map(_is_event_class, labels))
    return bool(sum(named) > 1 and np.dot(sizes, named) >= _CLASSING_SHARE * np.sum(sizes))


def _is_event_class(label: str) -> bool:
    return asks_for(label, "answers.event_class")


def _is_about_harm(codebook: Codebook) -> bool:
    targets = (f"{one.name} {one.wording}" for one in codebook.targets)
    return any(mentions(one, "headers.harm", "headers.consequence") for one in targets)


def _names_a_consequence(header: str) -> bool:
    if mentions(header, "headers.aftermath"):
        return True
    if not mentions(header, "headers.consequence"):
        return False
    rest = pattern("headers.consequence", "headers.filler").sub(" ", header_words(header))
    return len(rest.split()) <= _MOST_OTHER_WORDS


def by_answers(
    features: Sequence[Variable], target: Variable, values: pd.DataFrame
) -> Iterator[tuple[Variable, str]]:
    """Follow-up questions, which one class leaves blank or at nought, and other telling blanks."""
    values = values[values[target.name].notna()]
    features = [feature for feature in features if not feature.is_scale]
    answers = values[[feature.name for feature in features]].to_numpy()
    blank = np.isnan(answers)
    outcomes = list(_outcomes(target, values[target.name].to_numpy()))
    is_possible = blank.any(axis=0)
    for outcome in outcomes:
        inside = answers[outcome.rows]
        if len(inside):  # With no blanks, nearly all of these rows must give one answer.
            is_possible |= (inside != np.median(inside, axis=0)).mean(axis=0) <= _SLIPS
    for at, feature in compress(enumerate(features), is_possible):
        if any(_is_follow_up(feature, answers[:, at], outcome) for outcome in outcomes):
            blank[:, at] = False
            yield feature, f'is filled in only for some values of "{target.name}"'
    for outcome in outcomes:
        while telling := _telling_blanks(blank, outcome.rows):
            blank[:, telling] = False
            for at in telling:
                yield features[at], f'is left blank in a way that tells "{target.name}"'


def _outcomes(target: Variable, values: Floats) -> Iterator[_Outcome]:
    if not len(values) or values.min() == values.max():
        return
    if target.kind == "binary":
        yield from (_Outcome(values == level, level != target.positive) for level in (0, 1))
        return
    if target.is_categorical:
        found = [
            _Outcome(values == level, target.kind == "ordinal" and level == values.min())
            for level in np.unique(values)
        ]
    else:
        upper = values > np.median(values)
        found = [_Outcome(values == 0, True), *(_Outcome(s, False, False) for s in (upper, ~upper))]
    yield from (one for one in found if _SMALLEST_CLASS <= one.rows.mean() < 1)


def _is_follow_up(feature: Variable, answers: Floats, outcome: _Outcome) -> bool:
    """Whether these rows all give one empty answer, while the rest often give others.

    Only an empty answer counts, since a cause may be necessary: all who fell worked at height.
    """
    inside, outside = answers[outcome.rows], answers[~outcome.rows]
    tests = [(~np.isnan(inside), ~np.isnan(outside), 0.0)]
    if outcome.is_class and not np.isnan(inside).all():
        tests.append((np.isnan(inside), np.isnan(outside), _FEWEST_OTHER_ANSWERS))
        usual = np.nanmedian(inside)
        if outcome.is_uneventful or (usual == 0 and not feature.is_categorical):
            differs = (np.abs(side - usual) > 0 for side in (inside, outside))
            tests.append((next(differs), next(differs), _FEWEST_OTHER_ANSWERS))
    for exceptions, others, fewest in tests:
        if others.mean() > fewest and exceptions.mean() <= _SLIPS * others.mean():
            table = [[side.sum(), (~side).sum()] for side in (exceptions, others)]
            if stats.fisher_exact(table, "less").pvalue < _CHANCE:
                return True
    return False


def _telling_blanks(blank: Mask, rows: Mask) -> list[int]:
    """One column whose blanks all but tell these rows from the rest, or several that do jointly."""
    partly = np.flatnonzero(blank.any(axis=0) & ~blank.all(axis=0))
    if not len(partly):
        return []
    inside, everyone = blank[rows][:, partly].sum(axis=0), blank[:, partly].sum(axis=0)
    share = everyone / len(rows)
    z = (inside - share * rows.sum()) / np.sqrt(share * (1 - share) * len(rows) * rows.var())
    related = np.flatnonzero(stats.false_discovery_control(2 * stats.norm.sf(np.abs(z))) < 0.01)
    for some in ([np.abs(z).argmax()], related) if len(related) else ():
        count = blank[:, partly[some]] @ np.sign(z[some])
        test = stats.mannwhitneyu(count[rows], count[~rows], method="asymptotic")
        if test.statistic >= _AUC_OF_BLANKS * rows.sum() * (~rows).sum() and test.pvalue < _CHANCE:
            return list(partly[some])
    return []
