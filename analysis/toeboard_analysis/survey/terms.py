"""What explains an outcome: scales, groups of questions that move together, and lone questions."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from toeboard_analysis.survey.bands import Bands, band
from toeboard_analysis.survey.splits import Split, against, halves
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.languages import asks_for, mentions
from toeboard_stats.item_clusters import item_clusters
from toeboard_stats.psychometrics import pairwise_correlation

ITEMS_WEIGHT = 0.5
"""The part of the error rate for a difference within a group, where a lone question has 1."""
_BACKGROUND_WORDS = "headers.background", "headers.occupation"


@dataclass(frozen=True, eq=False)
class Regressor:
    """One column of a model."""

    values: Floats
    unit: str
    """What a coefficient is per."""
    split: Split
    """The people whom it is natural to compare. The exposed have the higher values."""


@dataclass(frozen=True, eq=False)
class Term:
    bands: Bands
    items: Sequence[Bands] = ()
    """The questions behind a score. A group's first gives it its name and its direction."""
    is_group: bool = False
    """The codebook does not declare it: its questions were found to move together."""
    is_background: bool = False
    """Adjusted for, and never a priority."""
    is_proposed: bool = False
    """It is a scale that a draft found in the data."""
    reversed_items: Collection[Bands] = ()
    """Those whose later answers lower the score."""
    unit: str = ""

    @property
    def is_divisible(self) -> bool:
        """Nobody has vouched that its questions are one thing."""
        return (self.is_group or self.is_proposed) and not self.is_background

    @property
    def variable(self) -> Variable:
        return self.bands.variable

    @property
    def own_weight(self) -> float:
        """Its effect's part of the error rate. A score stands for more than a lone question."""
        return math.sqrt(max(len(self.items), 1))

    @property
    def weight(self) -> float:
        return self.own_weight + ITEMS_WEIGHT * self.is_divisible

    @property
    def shown(self) -> Bands:
        """The answers by which people are compared. A group's score means little to a reader."""
        return self.items[0] if self.is_group else self.bands

    @cached_property
    def regressors(self) -> list[Regressor]:
        """One, or for a nominal question one for each answer against the commonest named one."""
        bands = self.bands
        if bands.variable.kind == "nominal":
            is_one_answer = [len(cells) == 1 for cells in bands.members]
            count = len(bands.members)
            is_named = [not against(bands, at, at).exposed.is_catch_all for at in range(count)]
            usual = int((bands.sizes * is_one_answer * is_named).argmax())
            return [indicator(against(bands, at, usual)) for at in range(count) if at != usual]
        if bands.variable.kind == "binary":
            return [indicator(halves(bands))]
        is_rating = bands.variable.is_scale or bands.variable.kind == "ordinal"
        unit = self.unit or ("per scale point" if is_rating else "per unit")
        return [Regressor(bands.values, unit, halves(self.shown))]


@dataclass(frozen=True)
class Terms:
    each: Sequence[Term]
    other_outcomes: Sequence[Variable]
    """Features that are themselves outcomes, by their words or by restating a target."""
    assumed_background: Sequence[Variable]
    taken_apart: Sequence[Variable] = ()
    """Questions that were taken out of a group or a proposed scale, as their effect differs."""


def indicator(split: Split) -> Regressor:
    return Regressor(np.where(split.bands.answered, split.exposed.rows, np.nan), split.label, split)


def find_terms(
    bands: Mapping[str, Bands],
    codebook: Codebook,
    restating: Collection[Variable],
    outcomes: Sequence[Floats],
) -> Terms:
    """`outcomes` only choose which of a group's questions names it."""
    features = [v for v in codebook.features if len(bands[v.name].members) > 1]
    features = [v for v in features if bands[v.name].can_be_shown]
    scored = {item for v in features if v.is_scale for item in v.sources}
    features = [v for v in features if v.is_scale or scored.isdisjoint(v.sources)]
    others = [v for v in features if v in restating or _is_symptom(v, codebook)]
    assumed = [v for v in features if _sounds_like_background(v, codebook)]

    terms, loose = [], []
    for variable in (v for v in features if v not in others):
        # A numbered label would make a headline that nobody can read.
        is_private = any(codebook.columns[name].private for name in variable.sources)
        is_background = variable.is_background or variable in assumed or is_private
        if variable.is_scale:
            terms.append(_scale(variable, bands, codebook, is_background))
        elif is_background or variable.kind == "nominal":
            terms.append(Term(bands[variable.name], is_background=is_background))
        else:
            loose.append(bands[variable.name])
    return Terms(in_order([*terms, *grouped(loose, outcomes)]), others, assumed)


def grouped(questions: Sequence[Bands], outcomes: Sequence[Floats]) -> list[Term]:
    """A term for each cluster of questions that move together, and for each of the others."""
    if not questions:
        return []
    clusters = item_clusters(np.column_stack([one.values for one in questions]))
    taken = {at for cluster in clusters for at in cluster}
    groups = [_group([questions[at] for at in cluster], outcomes) for cluster in clusters]
    return groups + [Term(one) for at, one in enumerate(questions) if at not in taken]


def in_order(terms: Sequence[Term]) -> list[Term]:
    """Of terms that determine each other the last is dropped, so a total yields to its parts."""
    return sorted(terms, key=lambda term: (not term.is_background, len(term.items)))


def mean_score(scores: Floats) -> Floats:
    """Of the answers given, where at least half are."""
    given = np.count_nonzero(~np.isnan(scores), axis=1)
    enough = 2 * given >= scores.shape[1]
    return np.where(enough, np.nansum(scores, axis=1) / np.maximum(given, 1), np.nan)


def _is_open_to_guess(variable: Variable, codebook: Codebook) -> bool:
    entry = codebook.scales[variable.name] if variable.is_scale else None
    is_trusted = (entry or codebook.columns[variable.sources[0]]).trusted
    return not is_trusted and not variable.is_background


def _is_symptom(variable: Variable, codebook: Codebook) -> bool:
    is_said = mentions(f"{variable.name} {variable.wording}", "headers.symptom")
    return is_said and _is_open_to_guess(variable, codebook)


def _sounds_like_background(variable: Variable, codebook: Codebook) -> bool:
    texts = variable.name, variable.wording
    is_said = any(asks_for(text, key) for text in texts for key in _BACKGROUND_WORDS)
    return is_said and not variable.is_scale and _is_open_to_guess(variable, codebook)


def _scale(
    variable: Variable, bands: Mapping[str, Bands], codebook: Codebook, is_background: bool
) -> Term:
    scale = codebook.scales[variable.name]

    def is_reversed(name: str) -> bool:
        scores = codebook.item_scores(name) or (0, 1)  # Its codes may run against its order.
        return (name in scale.reverse) != (scores[0] > scores[-1])

    return Term(
        bands[variable.name],
        [bands[name] for name in variable.sources],
        is_background=is_background,
        is_proposed=scale.proposed,
        reversed_items=[bands[name] for name in variable.sources if is_reversed(name)],
    )


def _group(items: Sequence[Bands], outcomes: Sequence[Floats]) -> Term:
    count = len(items)
    columns = np.column_stack([*(one.values for one in items), *outcomes])
    correlation = np.nan_to_num(pairwise_correlation(columns)[0])
    order = np.argsort(-np.square(correlation[:count, count:]).sum(axis=1), kind="stable")
    items, answers = [items[at] for at in order], columns[:, order]
    is_reversed, lead = correlation[order[0], order] < 0, items[0].variable
    steps = len(lead.levels)
    if steps and all(len(one.variable.levels) == steps for one in items):
        first = 0 if lead.levels[0] == 0 or steps == 2 else 1
        scores = first + np.where(is_reversed, steps - 1 - answers, answers)
        unit, bounds = "per scale point", (float(first), float(first + steps - 1))
    else:
        scores = (answers - np.nanmean(answers, axis=0)) / np.nanstd(answers, axis=0)
        scores *= np.where(is_reversed, -1, 1)
        unit, bounds = "per point of the mean z-score", None
    more = f"and {count - 1} like it"
    variable = replace(
        lead,
        kind="numeric",
        wording=f"{lead.wording} ({more})"
        if lead.wording.endswith("?")
        else f"{lead.wording}, {more}",
        sources=tuple(dict.fromkeys(name for one in items for name in one.variable.sources)),
        levels=(),
        labels=(),
        is_scale=True,
        bounds=bounds,
    )
    turned = [item for item, is_turned in zip(items, is_reversed, strict=True) if is_turned]
    return Term(band(variable, mean_score(scores)), items, True, reversed_items=turned, unit=unit)
