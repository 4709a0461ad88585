"""Matching the two waves' questions, as numbers whose means can be compared."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_analysis.survey.bands import band
from toeboard_analysis.survey.splits import halves
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.codebook.column import Better
from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_stats.weights import subset
from toeboard_validation.dataset import Dataset

Section = Literal["target", "scale", "question", "background"]
Unit = Literal["share", "rating", "number"]
"""A rating is in the points of an answer scale, and a number in a unit of its own."""


@dataclass(frozen=True, eq=False)
class Scored:
    """One wave's answers. A question of many options shares them between its measures."""

    answers: Floats
    scores: Floats | None = None
    """What each level counts for; a number counts for itself."""

    def values(self, rows: NDArray[np.bool_]) -> Floats:
        answers = self.answers[rows]
        return answers if self.scores is None else self.scores[answers.astype(np.intp)]


@dataclass(frozen=True)
class UpperShare:
    """The share of each wave in a scale's upper answers, cut as the survey report cuts it."""

    answers: str
    old: float
    new: float


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    wording: str
    section: Section
    answer: str | None
    """Its mean is the share who gave this answer; without one, it is a mean score."""
    unit: Unit
    better: Better | None
    """Which way of its mean is good, if the codebook says."""
    old: Scored
    new: Scored
    scale: str | None = None
    """For answers in words or bands, what the lowest and highest scores stand for."""
    upper: UpperShare | None = None


@dataclass(frozen=True)
class Matched:
    measures: list[Measure]
    added: list[str]
    dropped: list[str]
    redefined: list[str]
    """Asked in both waves, but with answers or items that do not correspond."""


def match(old: Dataset, new: Dataset) -> Matched:
    before, after = _answered(old), _answered(new)
    measures: list[Measure] = []
    redefined = []
    for name in (name for name in after if name in before):
        if _same_definition(name, old, new):
            measures += _measures(before[name], after[name], old, new)
        else:
            redefined.append(name)
    added = [name for name in after if name not in before]
    return Matched(measures, added, [name for name in before if name not in after], redefined)


def _answered(dataset: Dataset) -> dict[str, Variable]:
    """A column that nobody answered was not asked."""
    variables = dataset.codebook.variables
    return {name: variables[name] for name in variables if dataset.values[name].notna().any()}


def _same_definition(name: str, old: Dataset, new: Dataset) -> bool:
    before, after = old.codebook.variables[name], new.codebook.variables[name]
    if before.is_scale or after.is_scale:
        first, second = old.codebook.scales.get(name), new.codebook.scales.get(name)
        return (
            first is not None
            and second is not None
            and (set(first.items), set(first.reverse)) == (set(second.items), set(second.reverse))
            and all(
                old.codebook.columns[item].levels == new.codebook.columns[item].levels
                and old.values[item].notna().any() == new.values[item].notna().any()
                for item in first.items
                if item in old.values and item in new.values
            )
        )
    source = before.sources[0], after.sources[0]
    if old.codebook.columns[source[0]].cut != new.codebook.columns[source[1]].cut:
        return False
    if {before.kind, after.kind} <= {"binary", "nominal"}:
        return bool(_keys(before).keys() & _keys(after).keys())
    return before.kind == after.kind and _keys(before).keys() == _keys(after).keys()


def _keys(variable: Variable) -> dict[str, int]:
    return {spelling_key(level): position for position, level in enumerate(variable.levels)}


def _measures(before: Variable, after: Variable, old: Dataset, new: Dataset) -> Iterator[Measure]:
    about = after.name, after.wording, _section(after)
    is_rating = after.is_scale or after.kind == "ordinal"
    unit: Unit = "rating" if is_rating else "number" if after.kind == "numeric" else "share"
    first, second = old.values[before.name].to_numpy(), new.values[after.name].to_numpy()

    def measure(answer: str | None, then: Floats | None, now: Floats | None) -> Measure:
        waves = Scored(first, then), Scored(second, now)
        return Measure(*about, answer, unit, _better(after, new.codebook, now), *waves)

    old_keys, new_keys = _keys(before), _keys(after)
    if after.kind == "numeric":
        yield measure(None, None, None)
    elif after.kind == "ordinal":
        scores = np.array(new.codebook.item_scores(after.sources[0]), dtype=float)
        reordered = scores[[new_keys[key] for key in old_keys]]
        mean = measure(None, reordered, scores)
        if list(map(answer_key, after.labels)) != scores.tolist():
            ends = (f"{scores[at]:g} for “{after.labels[at]}”" for at in (0, -1))
            places = Scored(first, np.array([new_keys[key] for key in old_keys], dtype=float))
            upper = _upper_share(after, (places, Scored(second)), (old, new))
            mean = replace(mean, scale=" to ".join(ends), upper=upper)
        yield mean
    else:
        labels = {
            key: variable.labels[position]
            for variable, keys in ((before, old_keys), (after, new_keys))
            for key, position in keys.items()
            if position != variable.other
        }
        if after.kind == "binary" and len(labels) == 2:
            positive = list(new_keys)[after.positive]
            labels = {positive: labels[positive]}
        for key, label in labels.items():
            # An open list pools its rare answers, so a wave that lacks this one may hide some.
            if any(v.other is not None and key not in _keys(v) for v in (before, after)):
                continue
            share = measure(label, _one_for(key, before), _one_for(key, after))
            people = sum(one.values(~np.isnan(one.answers)).sum() for one in (share.old, share.new))
            if len(labels) == 1 or people >= SMALLEST_GROUP:
                yield share


def _upper_share(
    variable: Variable, places: tuple[Scored, Scored], waves: tuple[Dataset, Dataset]
) -> UpperShare | None:
    """None where it would describe a few people."""
    answered = [~np.isnan(one.answers) for one in places]
    given = [one.values(rows) for one, rows in zip(places, answered, strict=True)]
    bands = band(variable, np.concatenate(given))
    if not bands.can_be_shown or len(bands.members) < 2:
        return None
    side = halves(bands).exposed
    inside = np.split(side.rows, [len(given[0])])
    if any(0 < rows.sum() < SMALLEST_GROUP for each in inside for rows in (each, ~each)):
        return None
    old, new = (
        float(np.average(each, weights=subset(wave.design.weights, rows)))
        for each, wave, rows in zip(inside, waves, answered, strict=True)
    )
    return UpperShare(side.label, old, new)


def _section(variable: Variable) -> Section:
    if variable.role == "target":
        return "target"
    if variable.is_background:
        return "background"
    return "scale" if variable.is_scale else "question"


def _better(variable: Variable, codebook: Codebook, scores: Floats | None) -> Better | None:
    """The codebook's "higher" is the later or the positive level, whatever that is scored."""
    if variable.is_scale:
        return codebook.scales[variable.name].better
    declared = codebook.columns[variable.sources[0]].better
    if declared is None or scores is None:
        return declared
    high = variable.positive if variable.kind == "binary" else variable.width - 1
    rise = scores[high] - scores[variable.width - 1 - high]
    if variable.kind == "nominal" or not rise:
        return None
    return "higher" if (declared == "higher") == (rise > 0) else "lower"


def _one_for(key: str, variable: Variable) -> Floats:
    return np.array([spelling_key(level) == key for level in variable.levels], dtype=float)
