"""What is explained: each target's regression family, and which end of it is good."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.groups import Measure
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.codebook.column import Better
from toeboard_core.codebook.variable import Level
from toeboard_core.languages import mentions
from toeboard_stats.regression import Family

_MOST_CLASSES = 8
_COUNT_SKEW = 0.5
_LEAST_ZEROS = 0.1  # Many people have no injury, but few have no days since their last.
_ZERO = re.compile(r"0(?![.,]?\d)")
_NONE_WORDS = "answers.no", "answers.zero", "answers.negation"


@dataclass(frozen=True, eq=False)
class Outcome:
    measure: Measure
    family: Family
    better: Better | None
    is_better_assumed: bool

    @property
    def target(self) -> Variable:
        return self.measure.bands.variable

    @property
    def response(self) -> Floats:
        """What is regressed, for the rows that answered."""
        if self.family == "ordinal":
            return self.measure.bands.factor.codes.astype(np.float64)
        return self.measure.numbers


def find_outcomes(bands: Mapping[str, Bands], codebook: Codebook) -> Iterator[Outcome]:
    """A nominal target gives each of its commonest classes, against the rest."""
    for target in codebook.targets:
        measures = Measure.each_of(bands[target.name])
        measures.sort(key=lambda measure: -measure.split.exposed.rows.sum())
        entry = codebook.scales[target.name] if target.is_scale else None
        column = codebook.columns[target.sources[0]]
        declared = (entry or column).better
        for measure in measures[:_MOST_CLASSES]:
            family, better = _family(measure), None
            if target.kind != "nominal":
                better = declared or _likely_better(measure, column.cut)
            yield Outcome(measure, family, better, is_better_assumed=better != declared)


def _family(measure: Measure) -> Family:
    bands = measure.bands
    if bands.variable.is_categorical:
        return "ordinal" if bands.is_ordered and len(bands.members) > 2 else "logistic"
    values = bands.values[bands.answered]
    is_count = not bands.variable.is_scale and values.min() == 0 and not (values % 1).any()
    skew = np.mean((values - values.mean()) ** 3) / values.std() ** 3
    return "poisson" if is_count and skew > _COUNT_SKEW else "linear"


def _likely_better(measure: Measure, cut: Level | None) -> Better | None:
    """Only for a plain word for harm, whose answers show which end is none of it."""
    bands, target = measure.bands, measure.bands.variable
    header = f"{target.name} {target.wording}"
    is_harm = mentions(header, "headers.harm", "headers.symptom", "headers.mishap")
    if not is_harm or mentions(header, "headers.not_harm", "answers.negation") or target.is_scale:
        return None
    if measure.outcome is None:
        is_often_none = np.mean(bands.values[bands.answered] == 0) >= _LEAST_ZEROS
        return "lower" if _family(measure) == "poisson" and is_often_none else None
    first, last = (_means_none(label) for label in (target.labels[0], target.labels[-1]))
    if isinstance(cut, int | float):
        first, last = 0 < cut <= 1, False
    elif target.labels[0] == "0" and target.kind == "ordinal":
        first = bands.sizes.argmax() == 0  # Otherwise the numbers may be codes.
    if first == last:
        return None
    return "higher" if measure.split.exposed.inside[0 if first else -1] else "lower"


def _means_none(label: str) -> bool:
    return bool(_ZERO.match(label)) or mentions(label, *_NONE_WORDS)
