"""Features that are known only after the outcome: by who answers them, or by their header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.codebook.spelling import spelling_key
from toeboard_validation.drafting.private import header_words

_CHANCE = 1e-6
_SLIPS = 0.03
"""Of the rate at which everyone else gives another answer."""
_SMALLEST_CLASS, _FEWEST_OTHER_ANSWERS = 0.1, 0.15
_AUC_OF_BLANKS = 0.8

_TIME = r"(?:work ?)?(?:days?|time|hours|shifts)"
_LOST = r"(?:lost|away(?! from home)|off (?:work|sick)|absent|absence|restrict\w*|charged)"
_AFTERMATH = re.compile(
    rf"(?:\w+ ){{0,3}}(?:{_TIME} (?:of |on )?{_LOST}|{_LOST} {_TIME})(?: \w+){{0,4}}"
    r"|.*\b(?:after|because of|due to|result of) (?:the|this|that|your) (?:injur|accident).*"
    r"|(?:medical treatment|treatment (?:given|received|required)|first aid given)(?: \w+)?"
    r"|hospitali[sz]\w+|return(?:ed)? to work.*|total (?:incurred|paid)"
    r"|(?:claim|compensation|medical|injury|incident|accident) (?:cost|amount|paid)s?"
    r"|(?:case|claim|report|action|investigation|clos\w+) status|over ?due|\w+ to close"
    r"|corrective actions?|actions? taken"
)
# Each of these is an outcome. Beside another outcome it is its consequence, but not beside, say,
# job satisfaction.
_HARM = re.compile(
    r"(?:(?:number|no) (?:of )?)?(?:fatal\w*|deaths?|killed|injur(?:y|ies|ed)|amputations?)"
    r"|(?:degree|severity) (?:of )?injury|(?:injury |actual )?severity"
    r"|(?:osha )?re(?:cord|port)able|(?:type of )?treatment(?: type)?"
)
_ABOUT_HARM = re.compile(r"injur|hurt|harm|fatal|death|severity|recordable|lost")


@dataclass(frozen=True, eq=False)
class _Outcome:
    """Some of a target's rows, set against the rest."""

    rows: Mask
    is_uneventful: bool
    """Nothing happened to them, so any answer that they all give may mean "does not apply"."""
    is_class: bool = True


def by_header(features: Sequence[Variable], codebook: Codebook) -> Iterator[tuple[Variable, str]]:
    targets = (header_words(f"{one.name} {one.wording}") for one in codebook.targets)
    patterns = [_AFTERMATH, _HARM] if any(map(_ABOUT_HARM.search, targets)) else [_AFTERMATH]
    ratings = [one.levels for one in codebook.variables.values() if one.kind == "ordinal"]
    for feature in features:
        words = {header_words(feature.name), header_words(feature.wording)}
        is_named = any(pattern.fullmatch(one) for pattern in patterns for one in words)
        labels = set(map(spelling_key, feature.labels))
        is_status = "status" in words and "closed" in labels
        # An item of a battery is an opinion, whatever it mentions.
        if (is_named or is_status) and not feature.is_scale and ratings.count(feature.levels) < 3:
            yield (feature, "reads as something known only after the outcome")


def by_answers(
    features: Sequence[Variable], target: Variable, values: pd.DataFrame
) -> Iterator[tuple[Variable, str]]:
    """Follow-up questions, which one class leaves blank or at nought, and other telling blanks."""
    values = values[values[target.name].notna()]
    features = [feature for feature in features if not feature.is_scale]
    answers = values[[feature.name for feature in features]].to_numpy()
    blank = np.isnan(answers)
    outcomes = list(_outcomes(target, values[target.name].to_numpy()))
    for at, feature in enumerate(features):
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
