"""What is explained: each target's regression family, and which end of it is good."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.groups import Measure
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, Variable
from toeboard_core.codebook.column import Better
from toeboard_core.languages import mentions
from toeboard_stats.regression import Family

_MOST_CLASSES = 8
_COUNT_SKEW = 0.5
# What happens to so few is more often a mishap than an achievement.
_RARE = 0.2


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
        declared = (entry or codebook.columns[target.sources[0]]).better
        for measure in measures[:_MOST_CLASSES]:
            family, better = _family(measure), None
            if target.kind != "nominal":
                better = declared or _likely_better(measure)
            yield Outcome(measure, family, better, is_better_assumed=better != declared)


def _family(measure: Measure) -> Family:
    bands = measure.bands
    if bands.variable.is_categorical:
        return "ordinal" if bands.is_ordered and len(bands.members) > 2 else "logistic"
    values = bands.values[bands.answered]
    is_count = not bands.variable.is_scale and values.min() == 0 and not (values % 1).any()
    skew = np.mean((values - values.mean()) ** 3) / values.std() ** 3
    return "poisson" if is_count and skew > _COUNT_SKEW else "linear"


def _likely_better(measure: Measure) -> Better | None:
    target = measure.bands.variable
    words = f"{target.name} {target.wording}"
    is_harm = mentions(words, "headers.harm", "headers.symptom")
    if measure.outcome is None:
        return "lower" if is_harm else None
    share = np.nanmean(measure.numbers)
    # Harm is usually the rarer answer, whichever way round the answers were coded.
    if is_harm or min(share, 1 - share) < _RARE:
        return "lower" if share < 0.5 else "higher"
    return None
