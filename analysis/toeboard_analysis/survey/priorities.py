"""The few distinct things that are most strongly associated with the targets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.drivers import Driver, strongest_first
from toeboard_core.codebook import Codebook, Variable
from toeboard_stats.contingency import chi_square, cramers_v
from toeboard_stats.factor import cross

MOST_PRIORITIES = 3
_SAME_THING = 0.4


@dataclass(frozen=True)
class Priority:
    feature: Variable
    drivers: Sequence[Driver]
    """One for each target that it is firmly associated with, the strongest first."""
    alike: list[Variable]
    """Features passed over because they measure much the same thing."""

    def to_json(self) -> dict[str, Any]:
        return {
            "column": self.feature.name,
            "targets": [driver.target.name for driver in self.drivers],
            "alike": [variable.name for variable in self.alike],
        }


@dataclass(frozen=True)
class Topic:
    """A scale with its items, a multi-select question with its options, or a lone question."""

    wording: str
    sources: frozenset[str]


def topic_of(variable: Variable, codebook: Codebook) -> Topic:
    if not variable.is_scale:
        (source,) = variable.sources
        for name, scale in codebook.scales.items():
            if source in scale.items:
                return topic_of(codebook.variables[name], codebook)
        return Topic(codebook.columns[source].wording or source, frozenset([source]))
    return Topic(variable.wording, frozenset(variable.sources))


def choose_priorities(
    drivers: Sequence[Driver], bands: Mapping[str, Bands], codebook: Codebook
) -> list[Priority]:
    """Of the features with strong evidence for some target, by their evidence over all."""
    firm: dict[Variable, list[Driver]] = defaultdict(list)
    evidence: dict[Variable, float] = defaultdict(float)
    for driver in strongest_first(drivers):
        if not driver.restates_target:
            evidence[driver.feature] += max(driver.z, 0) ** 2
        if not driver.withheld and driver.is_finding and driver.evidence == "strong":
            firm[driver.feature].append(driver)
    chosen: list[Priority] = []
    for feature in sorted(firm, key=lambda each: -evidence[each]):
        sources = topic_of(feature, codebook).sources
        for earlier in chosen:
            if (
                sources & topic_of(earlier.feature, codebook).sources
                or _likeness(bands[feature.name], bands[earlier.feature.name]) >= _SAME_THING
            ):
                earlier.alike.append(feature)
                break
        else:
            if len(chosen) < MOST_PRIORITIES:
                chosen.append(Priority(feature, firm[feature], []))
    return chosen


def _likeness(x: Bands, y: Bands) -> float:
    """The size of the rank correlation; without an order, Cramér's V less what chance gives."""
    counts = cross(x.factor, y.factor)[1:, 1:]
    test = chi_square(counts)
    if test.p > 0.01:
        return 0
    if not (x.is_ordered and y.is_ordered):
        return cramers_v(test.chi2 - test.df, counts.sum(), *counts.shape)
    a, b = np.meshgrid(x.ranks, y.ranks, indexing="ij")
    spread = np.cov(a.ravel(), b.ravel(), aweights=counts.ravel())
    return float(abs(spread[0, 1]) / np.sqrt(spread[0, 0] * spread[1, 1]))
