"""What to act on first: firm effects of things that can be changed, by what might be gained."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toeboard_analysis.survey.effects import Effect, effect_beside, figures
from toeboard_analysis.survey.terms import Term
from toeboard_core.languages import mentions
from toeboard_stats.coefficients import Coefficient
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import ALPHA

MOST_PRIORITIES = 6
_LEAD_BELOW = 0.2
_MOST_LEADS = 2


@dataclass(frozen=True)
class Priority:
    effects: Sequence[Effect]
    """Of one term, on each outcome where it is firm, the largest gain first."""

    @property
    def term(self) -> Term:
        return self.effects[0].term

    def to_json(self) -> dict[str, Any]:
        name, first = self.term.variable.name, self.effects[0]
        return {
            "column": name,
            "targets": list(dict.fromkeys(effect.outcome.target.name for effect in self.effects)),
            "alike": [item.variable.name for item in self.term.items if item.variable.name != name],
            "outcome": first.outcome.measure.outcome,
            "higher_where": first.higher_where,
            "better": first.outcome.better,
            "withheld": first.withheld,
        }


@dataclass(frozen=True)
class Lead:
    """Short of a priority, but worth a place on the first screen."""

    effect: Effect
    beside_priorities: Coefficient | None
    """For a scale about safety: with only the background and the priorities allowed for."""

    def to_json(self) -> dict[str, Any]:
        beside = self.beside_priorities
        return {
            "column": self.effect.term.variable.name,
            "target": self.effect.outcome.target.name,
            "beside_priorities": beside and figures(beside),
        }


def choose_priorities(effects: Sequence[Effect]) -> list[Priority]:
    firm: dict[str, list[Effect]] = defaultdict(list)
    for effect in sorted(effects, key=lambda effect: -effect.scenario.size):
        if effect.is_priority:
            firm[effect.term.variable.name].append(effect)
    return [Priority(each) for each in firm.values()][:MOST_PRIORITIES]


def choose_leads(
    effects: Sequence[Effect], priorities: Sequence[Priority], design: SamplingDesign
) -> list[Lead]:
    """The longest scale about safety, which a reader will ask after, humps, and near misses."""
    named = {name for priority in priorities for name in priority.term.variable.sources}
    rest = [e for e in effects if not (e.withheld or e.term.is_background)]
    rest = [effect for effect in rest if named.isdisjoint(effect.term.variable.sources)]
    rest.sort(key=lambda effect: (effect.p_corrected, effect.adjusted.p))
    about_safety = [effect for effect in rest if _is_about_safety(effect.term)]
    about_safety.sort(key=lambda effect: -len(effect.term.items))
    leads: dict[Term, Effect] = {}
    for effect in (
        *about_safety[:1],
        *(e for e in rest if e.p_corrected < _LEAD_BELOW and e.adjusted.p < ALPHA),
    ):
        leads.setdefault(effect.term, effect)
    background = dict.fromkeys(effect.term for effect in effects if effect.term.is_background)
    others = [*background, *(priority.term for priority in priorities)]
    return [
        Lead(effect, effect_beside(effect, others, design) if effect in about_safety else None)
        for effect in [each for each in leads.values() if not each.is_priority][:_MOST_LEADS]
    ]


def _is_about_safety(term: Term) -> bool:
    said = [mentions(item.variable.wording, "headers.safety") for item in term.items]
    is_named = not term.is_group and mentions(term.variable.wording, "headers.safety")
    return bool(said) and (is_named or 2 * sum(said) > len(said))
