"""Everything that the survey report says, as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from toeboard_analysis.personal import relabelled
from toeboard_analysis.survey.bands import Bands, band
from toeboard_analysis.survey.disclosure import (
    leaves_out_a_few,
    must_withhold,
    nearly_repeated,
    safe_answers,
    safe_groups,
)
from toeboard_analysis.survey.drivers import Driver, find_drivers
from toeboard_analysis.survey.effects import Effect, Effects, find_effects
from toeboard_analysis.survey.groups import Breakdown, Measure
from toeboard_analysis.survey.homogeneity import divide_groups
from toeboard_analysis.survey.measurement import Measurement, assess_scales
from toeboard_analysis.survey.outcomes import Outcome, find_outcomes
from toeboard_analysis.survey.priorities import Lead, Priority, choose_leads, choose_priorities
from toeboard_analysis.survey.splits import Split
from toeboard_analysis.survey.terms import Terms, find_terms
from toeboard_analysis.survey.topics import is_fact
from toeboard_core.codebook import Codebook
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor, factor_from
from toeboard_validation.dataset import Dataset
from toeboard_validation.gate.report import GateReport
from toeboard_validation.pseudonyms import shows_names
from toeboard_validation.quality import Quality, assess

if TYPE_CHECKING:
    from toeboard_analysis.survey.model_card import ModelCard


@dataclass(frozen=True, eq=False)
class Findings:
    codebook: Codebook
    gate: GateReport
    quality: Quality
    bands: Mapping[str, Bands]
    sites: Factor | None
    by: Factor | None
    """What the scores are broken down by: the sites, unless another column was named."""
    breakdowns: Sequence[Breakdown]
    design: SamplingDesign
    drivers: Sequence[Driver]
    outcomes: Sequence[Outcome]
    terms: Terms
    effects: Effects
    priorities: Sequence[Priority]
    leads: Sequence[Lead]
    profiles: Mapping[Effect, Mapping[Bands, Breakdown]]
    """For each card with figures: its outcome by the answers to it, and to each of its items."""
    card: "ModelCard | None" = None
    measurement: Measurement | None = None

    def to_json(self) -> dict[str, Any]:
        """For whoever holds the data: unlike the page, it includes what is marked `withheld`."""
        return {
            "name": self.codebook.name,
            "simulated": self.codebook.simulated,
            "rows": self.gate.to_json()["rows"],
            "priorities": [priority.to_json() for priority in self.priorities],
            "leads": [lead.to_json() for lead in self.leads],
            "effects": [effect.to_json() for effect in self.effects.each],
            "quality": self.quality.to_json(),
            "measurement": self.measurement and self.measurement.to_json(),
            "drivers": [driver.to_json() for driver in self.drivers],
        }


def analyse(dataset: Dataset, gate: GateReport, by: str | None = None) -> Findings:
    """`by` names a column to break scores down by, in place of the codebook's group."""
    codebook, design, values = dataset.codebook, dataset.design, dataset.values
    if design.weights is not None and not design.weights.all():
        values = values.mul(np.where(design.weights > 0, 1, np.nan), axis=0)
    variables = codebook.variables
    bands = {name: band(v, values[name].to_numpy()) for name, v in variables.items()}
    sites, column = _sites(dataset), _column(by, bands, codebook)
    scored = [target for target in codebook.targets if target.kind != "nominal"]
    scored += [v for v in variables.values() if v.is_scale and v.role != "target"]
    measures = [measure for v in scored for measure in Measure.each_of(bands[v.name])]
    by_site = {m.bands: safe_groups(m, sites, design) for m in measures if sites}

    drivers = find_drivers(bands)
    outcomes = list(find_outcomes(bands, codebook))
    restating = {driver.feature for driver in drivers if driver.restates_target}
    terms = find_terms(bands, codebook, restating, [each.measure.numbers for each in outcomes])
    terms = divide_groups(terms, outcomes, design)
    effects = find_effects(outcomes, terms.each, design)

    def at_risk(x: Split, y: Split) -> bool:
        return must_withhold(x, y, by_site.get(y.bands), design)

    @cache
    def is_known(x: Bands) -> bool:
        return x.variable in terms.assumed_background or is_fact(x.variable, codebook)

    compared = [(driver.x, driver.y.bands) for driver in drivers]
    compared += [(e.regressor.split, e.outcome.measure.bands) for e in effects.each]
    repeated = {
        y: nearly_repeated([x for x, own in compared if own is y and is_known(x.bands)], y, design)
        for y in {y for _, y in compared}
    }

    def exposes_a_few(x: Split, y: Split) -> bool:
        is_exposing = x in repeated[y.bands] or leaves_out_a_few(x.bands, y.bands, design)
        return is_exposing and is_known(x.bands)

    drivers = [replace(d, withheld=at_risk(d.x, d.y) or exposes_a_few(d.x, d.y)) for d in drivers]
    checked = [
        replace(
            effect,
            withheld=at_risk(x, y) or (effect.is_stepped and at_risk(effect.scenario.split, y)),
            unadjusted_withheld=exposes_a_few(x, y),
        )
        for effect in effects.each
        for x, y in [(effect.regressor.split, effect.outcome.measure.split)]
    ]
    priorities = choose_priorities(checked)
    leads = choose_leads(checked, priorities, design)
    profiles = {
        effect: _profile(effect, design, by_site.get(effect.outcome.measure.bands))
        for effect in (
            *(priority.effects[0] for priority in priorities),
            *(lead.effect for lead in leads),
        )
        if not effect.withheld
    }
    breakdowns = []
    for measure in measures:
        groups = by_site.get(measure.bands)
        if column:
            # Another page of this file may be broken down by the sites, or by any other question.
            others = [x.factor for x in bands.values() if x not in (column, measure.bands)]
            groups = safe_groups(measure, column.factor, design, [*filter(None, [groups]), *others])
        breakdowns.append(measure.break_down(groups, design, are_sites=not column))
    return Findings(
        codebook=codebook,
        gate=gate,
        quality=assess(dataset),
        measurement=assess_scales(dataset, sites),
        bands=bands,
        sites=sites,
        by=column.factor if column else sites,
        breakdowns=breakdowns,
        design=design,
        drivers=drivers,
        outcomes=outcomes,
        terms=terms,
        effects=replace(effects, each=checked),
        priorities=priorities,
        leads=leads,
        profiles=profiles,
    )


def _profile(
    effect: Effect, design: SamplingDesign, sites: Factor | None
) -> dict[Bands, Breakdown]:
    measure, term = effect.outcome.measure, effect.term
    return {
        bands: measure.break_down(safe_answers(measure, bands.factor, design, sites), design)
        for bands in dict.fromkeys([effect.scenario.split.bands, *term.items])
        if bands.can_be_shown
    }


def _sites(dataset: Dataset) -> Factor | None:
    name = dataset.codebook.column_with_role("group")
    if name is None or dataset.design.groups is None:
        return None
    column = dataset.codebook.columns[name]
    title = column.wording or name
    sites = factor_from(title, dataset.design.groups)
    if shows_names(title, sites.levels, column.private, column.trusted):
        return sites
    hidden = relabelled(sites, dataset.pseudonyms(sites.levels))
    return replace(hidden, levels=hidden.labels)


def _column(by: str | None, bands: Mapping[str, Bands], codebook: Codebook) -> Bands | None:
    """The question that `by` names; None if it names the sites, or nothing."""
    site = codebook.column_with_role("group")
    if by is None or (site and spelling_key(by) == spelling_key(site)):
        return None
    for name, each in bands.items():
        if spelling_key(by) == spelling_key(name):
            return each
    if spelling_key(by) in map(spelling_key, codebook.columns):
        raise DataError(
            f'"{by}" is set aside, or is not a single question. To group by it, give it the role '
            "“group”, in the codebook or the workbench's Columns."
        )
    choices = [name for name, each in bands.items() if each.variable.is_categorical]
    raise DataError(
        f'There is no column "{by}" in the codebook to group by; '
        f"choose one such as {', '.join([*filter(None, [site]), *choices][:8])}."
    )
