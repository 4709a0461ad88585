"""Each term's effect on each outcome, adjusted for the background and for the other terms."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toeboard_analysis.survey.adjustment import Adjustment, Model, Plan
from toeboard_analysis.survey.outcomes import Outcome
from toeboard_analysis.survey.scenario import Baseline, Scenario, baseline, scenario
from toeboard_analysis.survey.shapes import LINE_SHARE, Shape, best_shape, has_shapes
from toeboard_analysis.survey.terms import Regressor, Term
from toeboard_core.codebook import Variable
from toeboard_stats.coefficients import Coefficient
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import ALPHA
from toeboard_stats.multiplicity import family_penalty, holm
from toeboard_stats.regression import Family

SCALES: dict[Family, str] = {
    "linear": "difference",
    "logistic": "log odds ratio",
    "ordinal": "log cumulative odds ratio",
    "poisson": "log rate ratio",
}
_QUOTED_BELOW = 1.0  # Bonferroni's corrected p. Holm's, which chooses the cards, can be smaller.


@dataclass(frozen=True)
class Method:
    """How one effect was estimated."""

    family: Family
    rows: int
    is_firth: bool
    is_selected: bool
    """Its adjusters were chosen by double selection."""
    is_within_sites: bool
    is_between_sites: bool
    has_site_means: bool
    is_imputed: bool
    """Some missing answers were filled in."""
    is_reshaped: bool = False
    """It is not the term's straight line, which fitted worse."""


@dataclass(frozen=True, eq=False)
class Effect:
    outcome: Outcome
    term: Term
    regressor: Regressor
    adjusted: Coefficient
    unadjusted: Coefficient | None
    scenario: Scenario
    method: Method
    shape_share: float = 1.0
    """Of the error rate that its term's line and the other shapes that were tried divide."""
    p_corrected: float = 1.0
    line: "Effect | None" = None
    """The straight line, where this is a threshold or a hump that fitted better."""
    is_stepped: bool = False
    """Its scenario is not from the line, but from a model that compares the two sides."""
    is_hump: bool = False
    """The middle answers differ from both ends, so there is no direction to act in."""
    withheld: bool = False
    """The page gives no figure for it, to protect a small group."""
    unadjusted_withheld: bool = False

    @property
    def is_firm(self) -> bool:
        return self.p_corrected < ALPHA

    @property
    def is_priority(self) -> bool:
        is_vague = self.regressor.split.exposed.is_catch_all
        return self.is_firm and not (self.is_hump or self.term.is_background or is_vague)

    @property
    def higher_where(self) -> str:
        """The answers that go with more of the outcome. For an order, no cut is named."""
        split, is_rising = self.regressor.split, self.adjusted.value > 0
        variable = self.term.variable
        if variable.kind in ("binary", "nominal") or self.is_hump:
            return (split.exposed if is_rising else split.reference).label
        if variable.kind == "ordinal":
            return f"nearer “{variable.labels[-1 if is_rising else 0]}”"
        return "higher" if is_rising else "lower"

    @property
    def unit(self) -> str:
        is_slope = self.regressor.unit.startswith("per ")
        return f"{SCALES[self.method.family]}{' ' if is_slope else ' of '}{self.regressor.unit}"

    def to_json(self) -> dict[str, Any]:
        """The straight line comes first, since it is what other software would give."""
        if self.line is None:
            return self._row()
        return self.line._row() | {"shape": self._row(), "withheld": self.withheld}

    def _row(self) -> dict[str, Any]:
        scenario = self.scenario
        return {
            "target": self.outcome.target.name,
            "column": self.term.variable.name,
            "unit": self.unit,
            **figures(self.adjusted),
            "p_corrected": self.p_corrected,
            "unadjusted": self.unadjusted and figures(self.unadjusted),
            "outcome": self.outcome.measure.outcome,
            "items": [item.variable.name for item in self.term.items],
            "background": self.term.is_background,
            "scenario": {
                "if": scenario.split.exposed.label,
                "like": scenario.split.reference.label,
                "now": scenario.now,
                "then": scenario.then.value,
                "low": scenario.then.low,
                "high": scenario.then.high,
            },
            "method": vars(self.method)
            | {"error": self.adjusted.kind, "is_stepped": self.is_stepped},
            "withheld": self.withheld,
        }


@dataclass(frozen=True)
class Effects:
    each: Sequence[Effect]
    tests: int
    """How many pairs of an outcome and a term that can be changed the correction is for."""
    left_out: Sequence[tuple[Outcome, Term]]
    """Pairs with too few answers, or whose term the others or the site determine."""


def find_effects(
    outcomes: Sequence[Outcome], terms: Sequence[Term], design: SamplingDesign
) -> Effects:
    tests = len(outcomes) * sum(term.weight for term in terms if not term.is_background)
    found: dict[tuple[Outcome, Term], list[Effect]] = {}
    left_out = []
    for outcome in outcomes:
        adjustment = Adjustment(outcome, terms, design)
        baselines: dict[Model, Baseline] = {}
        for term in terms:
            if effects := _effects(term, adjustment, baselines, tests / term.own_weight):
                found[outcome, term] = effects
            else:
                left_out.append((outcome, term))
    changeable = {pair: each for pair, each in found.items() if not pair[1].is_background}
    background = {pair: each for pair, each in found.items() if pair[1].is_background}
    return Effects([*_corrected(changeable), *_corrected(background)], len(changeable), left_out)


def _corrected(found: Mapping[tuple[Outcome, Term], Sequence[Effect]]) -> list[Effect]:
    """Weighted Holm over each target's terms, then a penalty for having several targets."""
    families: dict[Variable, list[tuple[Effect, float]]] = defaultdict(list)
    for (outcome, term), effects in found.items():
        families[outcome.target] += [(effect, term.weight / len(effects)) for effect in effects]
    within = [
        holm(
            [
                e.adjusted.tail_p / e.shape_share * e.term.weight / e.term.own_weight
                for e, _ in family
            ],
            [weight for effect, weight in family],
        )
        for family in families.values()
    ]
    penalty = family_penalty([p.min() for p in within], ALPHA)
    return [
        replace(effect, p_corrected=min(p * penalty, 1.0))
        for family, corrected in zip(families.values(), within, strict=True)
        for (effect, _), p in zip(family, corrected.tolist(), strict=True)
    ]


def effect_beside(
    effect: Effect, others: Sequence[Term], design: SamplingDesign
) -> Coefficient | None:
    """The straight line of an effect's term, with only these other terms allowed for."""
    term = effect.term
    adjustment = Adjustment(effect.outcome, [*others, term], design)
    model = adjustment.adjusted(term, adjustment.plan(term))
    return model.coefficients.get(adjustment.columns[term][0]) if model else None


def _effects(
    term: Term, adjustment: Adjustment, baselines: dict[Model, Baseline], tests: float
) -> list[Effect]:
    """`tests` is what Bonferroni's correction would multiply this term's p-value by."""
    if term not in adjustment.columns:
        return []
    plan = adjustment.plan(term)
    if (model := adjustment.adjusted(term, plan)) is None:
        return []
    now = baselines.get(model) or baseline(adjustment, model)
    if adjustment.is_shared(plan):
        baselines[model] = now
    regressors = dict(zip(adjustment.columns[term], term.regressors, strict=True))
    effects = list(_described(term, regressors, adjustment, plan, model, now))
    if not effects or term.is_background or not has_shapes(term):
        return effects
    line = replace(effects[0], shape_share=LINE_SHARE)
    # One question's scenario rests on its answers' own outcomes, wherever a card may quote it.
    may_be_quoted = line.adjusted.tail_p * tests < _QUOTED_BELOW
    always = may_be_quoted and not term.items
    if (shape := best_shape(term, line.adjusted, adjustment, plan, model, always=always)) is None:
        return [line]
    now = baseline(adjustment, shape.model)
    rival = next(_described(term, {-1: shape.regressor}, adjustment, plan, shape.model, now), None)
    if rival is None:
        return [line]
    if _is_better(shape, line.adjusted, tests):
        outdone = replace(line, p_corrected=min(line.adjusted.tail_p / LINE_SHARE * tests, 1.0))
        method = replace(rival.method, is_reshaped=True)
        share, is_hump = shape.share, shape.is_hump
        return [replace(rival, shape_share=share, method=method, line=outdone, is_hump=is_hump)]
    agrees = rival.adjusted.p < ALPHA and rival.adjusted.value * line.adjusted.value > 0
    is_step = may_be_quoted and agrees and not shape.is_hump
    return [replace(line, scenario=rival.scenario, is_stepped=True) if is_step else line]


def _described(
    term: Term,
    regressors: Mapping[int, Regressor],
    adjustment: Adjustment,
    plan: Plan,
    model: Model,
    now: Baseline,
) -> Iterator[Effect]:
    method = _method(adjustment, plan, model)
    alone = adjustment.unadjusted([regressor.values for regressor in regressors.values()], plan)
    for (column, regressor), unadjusted in zip(regressors.items(), alone, strict=True):
        if (adjusted := model.coefficients.get(column)) and (
            change := scenario(regressor, column, adjustment, plan, model, now)
        ):
            yield Effect(adjustment.outcome, term, regressor, adjusted, unadjusted, change, method)


def _is_better(shape: Shape, line: Coefficient, tests: float) -> bool:
    """A shape that was chosen on these rows is reported only if it is firm for all that."""
    is_firm = shape.coefficient.tail_p / shape.share * tests < ALPHA
    return is_firm and shape.beats_line and abs(shape.coefficient.z) > abs(line.z)


def _method(adjustment: Adjustment, plan: Plan, model: Model) -> Method:
    return Method(
        family=model.fit.family,
        rows=len(plan.rows),
        is_firth=model.fit.is_firth,
        is_selected=plan.is_selected,
        is_within_sites=plan.has_sites,
        is_between_sites=adjustment.controls.has_sites and not plan.has_sites,
        has_site_means=model.has_site_means,
        is_imputed=adjustment.has_gaps(plan),
    )


def figures(coefficient: Coefficient) -> dict[str, float | None]:
    estimate = coefficient.estimate
    return {
        "estimate": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "p": coefficient.p,
        "se": coefficient.error,
        "df": coefficient.freedom if np.isfinite(coefficient.freedom) else None,
    }
