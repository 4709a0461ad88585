"""Which scales share a factor model, and the fitted models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.survey.measurement.items import FEWEST_ROWS, Items
from toeboard_core.arrays import Mask, Rows
from toeboard_stats.cfa import Solution, confirmatory_factor_analysis
from toeboard_stats.weights import subset

MOST_ITEMS, MOST_SCALES = 120, 20
ROWS_PER_ITEM = 2
# Missing answers make the fit indices look better, so a model's scales must share this many of
# their respondents. A split ballot then gets a model for each version of the questionnaire.
_SHARED_RESPONDENTS = 0.75


@dataclass(frozen=True, eq=False)
class FactorModel:
    scales: Sequence[str]
    columns: Rows
    """The places of its items."""
    rows: int
    missing: float
    """The share of those rows' answers that are missing."""
    proposed: bool
    solution: Solution


@dataclass(frozen=True, eq=False)
class FactorModels:
    fitted: Sequence[FactorModel]
    """Those of declared scales first, and the largest first among them."""
    left_out: dict[str, str]
    """Why a scale is in none."""
    failed: Sequence[Sequence[str]]
    """Scales whose joint model has no solution, and that were then fitted one by one."""


def fit_models(items: Items) -> FactorModels:
    scales = items.codebook.scales
    left_out = {name: reason for name in scales if (reason := _obstacle(items, name))}
    fitted, failed = [], []
    for together in _partition(items, [name for name in scales if name not in left_out]):
        models = [_fit(items, together)]
        if models == [None] and len(together) > 1:
            failed.append(together)
            models = [_fit(items, [name]) for name in together]
        fitted += [model for model in models if model]
    for name in scales.keys() - left_out.keys() - {s for model in fitted for s in model.scales}:
        is_pair = len(scales[name].items) == 2
        left_out[name] = (
            "two items can be modelled only beside another scale"
            if is_pair
            else "its model has no solution, as when items are unrelated or copy each other"
        )
    fitted.sort(key=lambda model: (model.proposed, -len(model.columns)))
    return FactorModels(fitted, left_out, failed)


def _obstacle(items: Items, name: str) -> str | None:
    own = items.of[name]
    needed = _rows_needed(len(own))
    if len(own) == 1:
        return "it has one item"
    if len(own) > MOST_ITEMS:
        return f"it has more than {MOST_ITEMS} items"
    if items.is_cut[own].any():
        return "an item has a cut-point"
    if items.together[np.ix_(own, own)].min() < needed:
        return f"fewer than {needed} people answered some pair of its items"
    if not np.isfinite(items.correlation[np.ix_(own, own)]).all():
        return "everyone gave the same answer to an item"
    return None


def _rows_needed(items: int) -> int:
    return max(FEWEST_ROWS, ROWS_PER_ITEM * items)


def _partition(items: Items, names: Sequence[str]) -> list[list[str]]:
    """Each scale joins the first model that it can. A total of other scales comes last."""
    scales = items.codebook.scales
    members = {name: set(scales[name].items) for name in names}
    respondents = {name: items.respondents([name]) for name in names}

    def can_join(name: str, model: list[str]) -> bool:
        return (
            scales[name].proposed == scales[model[0]].proposed
            and _overlap(respondents[name], respondents[model[0]]) >= _SHARED_RESPONDENTS
            and _is_estimable(items, [*model, name])
        )

    models: list[list[str]] = []
    for name in sorted(names, key=lambda name: any(members[name] > m for m in members.values())):
        if model := next((each for each in models if can_join(name, each)), None):
            model.append(name)
        else:
            models.append([name])
    return models


def _overlap(first: Mask, second: Mask) -> float:
    return float((first & second).sum() / max(first.sum(), second.sum()))


def _is_estimable(items: Items, scales: Sequence[str]) -> bool:
    columns = items.columns(scales)
    if len(scales) > MOST_SCALES or len(columns) > MOST_ITEMS:
        return False
    members = items.keys(scales)[columns] != 0
    # A factor is identified by two items that load on no other.
    own_items = members[members.sum(axis=1) == 1].sum(axis=0)
    return bool(
        own_items.min() >= 2
        and items.together[np.ix_(columns, columns)].min() >= _rows_needed(len(columns))
    )


def _fit(items: Items, scales: Sequence[str]) -> FactorModel | None:
    rows, columns = items.respondents(scales), items.columns(scales)
    values, weights = items.scores[np.ix_(rows, columns)], subset(items.weights, rows)
    solution = confirmatory_factor_analysis(values, items.keys(scales)[columns], weights)
    if solution is None:
        return None
    missing, proposed = float(np.isnan(values).mean()), items.codebook.scales[scales[0]].proposed
    return FactorModel(scales, columns, len(values), missing, proposed, solution)
