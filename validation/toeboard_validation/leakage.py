"""Target leakage: features that hold the target's answer rather than predict it.

The bar is near-certainty, judged on rows left out, so that a strong predictor, a small file or a
column with many levels raises no alarm.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.problem import Problem
from toeboard_stats.binning import quantile_bins
from toeboard_stats.contingency import tally
from toeboard_stats.redundancy import RESTATEMENT_LAMBDA, determines
from toeboard_validation.drafting.private import is_record_number

_ROWS_USED = 20_000
_MOST_CLASSES = 100
_RECODING_LAMBDA = 0.98
_SAME_RANKING = 0.998
_EXPLAINED_BY_ITEMS = 0.995
_CHANCE = 1e-6


@dataclass(frozen=True)
class Leak:
    feature: Variable
    cause: str
    is_consequence: bool = False
    """It comes of the outcome, rather than restating it."""

    @property
    def role(self) -> str:
        return "consequence" if self.is_consequence else "ignore"

    @property
    def problem(self) -> Problem:
        remedy = (
            f'set role = "{self.role}" for it in the '
            "codebook, or trusted = true if it really is known before the outcome"
        )
        return Problem(f"it {self.cause}", remedy, self.feature.name)


@dataclass(frozen=True)
class _Answers:
    variable: Variable
    values: Floats
    codes: NDArray[np.intp]
    """Ranks among the distinct values, from 1; 0 is no answer."""

    @classmethod
    def of(cls, variable: Variable, values: Floats) -> Self:
        return cls(variable, values, pd.factorize(values, sort=True)[0] + 1)

    def at(self, rows: NDArray[np.bool_]) -> Self:
        return (
            self if rows.all() else type(self)(self.variable, self.values[rows], self.codes[rows])
        )


def find_leaks(values: pd.DataFrame, codebook: Codebook, *, headers: bool = False) -> list[Leak]:
    """With `headers`, a feature's name can show it to be a consequence too."""
    from toeboard_validation import consequences  # SciPy's statistics are slow to load.

    if len(values) > _ROWS_USED:
        values = values.sample(_ROWS_USED, random_state=0)
    doubted = [
        one
        for one in codebook.features
        if not (
            codebook.scales[one.name] if one.is_scale else codebook.columns[one.sources[0]]
        ).trusted
    ]
    table = np.asfortranarray(values[[one.name for one in doubted]].to_numpy(float))
    features = list(map(_Answers.of, doubted, table.T))
    copies: list[Leak] = []
    later = [*consequences.by_header(doubted, codebook)] if headers else []
    later += consequences.by_event_class(doubted, codebook, values) if headers else ()
    for variable in codebook.targets:
        whole = _Answers.of(variable, values[variable.name].to_numpy())
        target, known = whole.at(whole.codes > 0), [one.at(whole.codes > 0) for one in features]
        causes = [(one, _cause(one, target)) for one in known]
        causes += [(one, "is one of the items added up in") for one in _summed_items(known, target)]
        copies += [Leak(f.variable, f'{c} the target "{variable.name}"') for f, c in causes if c]
        later = [*consequences.by_answers(doubted, variable, values), *later]
    found = {leak.feature: leak for leak in reversed(copies)}
    for feature, cause in reversed(later):
        # A yes or no that matches the target restates it, and is no consequence of it.
        if feature.kind != "binary" or feature not in found or found[feature].is_consequence:
            found[feature] = Leak(feature, cause, is_consequence=True)
    return [found[feature] for feature in doubted if feature in found]


def named_consequences(codebook: Codebook) -> list[Leak]:
    """Those that their header shows, with or without a target."""
    from toeboard_validation import consequences

    found = consequences.by_header(codebook.features, codebook)
    return [Leak(feature, cause, is_consequence=True) for feature, cause in found]


def _cause(feature: _Answers, target: _Answers) -> str | None:
    given = feature.codes > 0
    answered, outcome = feature.at(given), target.at(given)
    if len(answered.codes) < 10:
        return None
    if _is_tracking_record_number(answered, outcome):
        return "is a record number that tracks"
    if _predicts(feature, target, RESTATEMENT_LAMBDA) or (
        not given.all() and _predicts(answered, outcome, _RECODING_LAMBDA)
    ):
        return "gives away"
    is_ranked = not target.variable.is_categorical and feature.variable.kind != "nominal"
    if is_ranked and _ranks_alike(answered, outcome):
        return "is a copy of"
    return "is a recoding of" if _predicts(outcome, answered, _RECODING_LAMBDA) else None


def _predicts(known: _Answers, wanted: _Answers, least_lambda: float) -> bool:
    shape = int(known.codes.max()) + 1, int(wanted.codes.max()) + 1
    if shape[1] > _MOST_CLASSES + 1 or not _is_varied(np.bincount(wanted.codes)):
        return False
    table = tally(known.codes, wanted.codes, shape)
    is_ordered = known.variable.kind in ("numeric", "ordinal")
    # Leaving rows out only adds errors, and takes longer.
    return determines(table, least_lambda) and determines(
        table, least_lambda, leave_one_out=True, is_ordered=is_ordered
    )


def _is_varied(classes: NDArray[np.intp]) -> bool:
    """Whether a perfect match with these classes would be beyond luck."""
    rows = int(classes.sum())
    orders = math.lgamma(rows + 1) - sum(math.lgamma(n + 1) for n in classes[classes > 1].tolist())
    return bool(rows - classes.max() >= 3) and orders > -math.log(_CHANCE)


def _ranks_alike(first: _Answers, second: _Answers) -> bool:
    if not _is_varied(np.bincount(first.codes)) or not _is_varied(np.bincount(second.codes)):
        return False
    ranks = (pd.Series(one.codes).rank() for one in (first, second))
    return bool(abs(np.corrcoef(*ranks)[0, 1]) > _SAME_RANKING)


def _is_tracking_record_number(feature: _Answers, target: _Answers) -> bool:
    from scipy import stats

    variable, rows = feature.variable, len(feature.codes)
    if variable.is_categorical or variable.is_scale or feature.codes.max() < 0.8 * rows:
        return False
    distinct = np.unique(feature.values)
    if not is_record_number(variable.name, distinct.tolist(), len(distinct), rows):
        return False
    outcome = target.codes if target.variable.is_categorical else quantile_bins(target.values, 5)
    table = pd.crosstab(quantile_bins(feature.values, 5), outcome)
    return bool(stats.chi2_contingency(table).pvalue < 1e-3)


def _summed_items(features: list[_Answers], target: _Answers) -> Iterator[_Answers]:
    """The items of a total or mean that the spreadsheet worked out, and no scale declares."""
    items = [
        one
        for one in features
        if one.variable.kind != "nominal" and one.codes.max() <= 11 and (one.codes > 0).mean() > 0.8
    ]
    if target.variable.kind not in ("numeric", "ordinal") or len(items) < 2:
        return
    design = np.column_stack([one.values for one in items])
    complete = ~np.isnan(design).any(axis=1)
    if complete.sum() < len(items) + 10:
        return
    design = design[complete] - design[complete].mean(axis=0)
    total = target.values[complete] - target.values[complete].mean()
    weights = np.linalg.lstsq(design, total)[0]
    unexplained = np.square(total - design @ weights).sum() / (len(total) - len(items) - 1)
    sizes = np.abs(weights)
    summed = sizes > 0.3 * sizes.max()
    is_exact = unexplained < (1 - _EXPLAINED_BY_ITEMS) * total.var()
    if is_exact and summed.sum() > 1 and sizes[summed].min() > 0.85 * sizes.max():
        yield from (one for one, is_summed in zip(items, summed, strict=True) if is_summed)
