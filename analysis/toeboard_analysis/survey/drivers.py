"""Paper 001's plain chi-square and odds ratio, for each feature with each target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.splits import Split, halves, one_against_rest, outcome_splits
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_stats.contingency import ChiSquare, OddsRatio, chi_square, odds_ratio
from toeboard_stats.factor import cross
from toeboard_stats.redundancy import RESTATEMENT_LAMBDA, determines

_BEYOND_CHANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Driver:
    """Unweighted and unadjusted, over every row that answered both."""

    x: Split
    y: Split
    counts: Floats
    """Exposed and reference rows, by with and without the outcome."""
    pearson: ChiSquare
    """Of every level with every level."""
    restates_target: bool
    """So nearly the target itself that it is more likely a record of it than a cause."""
    withheld: bool = False
    """The page leaves it out, to protect a small group."""

    @property
    def feature(self) -> Variable:
        return self.x.bands.variable

    @property
    def target(self) -> Variable:
        return self.y.bands.variable

    @cached_property
    def odds(self) -> OddsRatio:
        return odds_ratio(self.counts)

    def to_json(self) -> dict[str, Any]:
        odds, target, sizes = self.odds, self.y.bands, self.counts.sum(axis=1)
        means = None
        if not self.target.is_categorical:
            sides = self.x.exposed, self.x.reference
            means = [float(target.values[side.rows & target.answered].mean()) for side in sides]
        return {
            "target": self.target.name,
            "column": self.feature.name,
            **vars(self.pearson),
            "odds_ratio": odds.value,
            "low": odds.low,
            "high": odds.high,
            "empty_cell": odds.empty_cell,
            "exposed": self.x.exposed.label,
            "reference": self.x.reference.label,
            "outcome": self.y.exposed.label,
            "rows": sizes.astype(int).tolist(),
            "shares": (self.counts[:, 0] / sizes).tolist(),
            "means": means,
            "withheld": self.withheld,
        }


def find_drivers(bands: Mapping[str, Bands]) -> list[Driver]:
    """For every pair in which both vary, in the codebook's order."""
    varied = [each for each in bands.values() if len(each.members) > 1]
    features = [_splits(x) for x in varied if x.variable.role == "feature"]
    targets = [outcome_splits(y) for y in varied if y.variable.role == "target"]
    return [found for y in targets for x in features if (found := _driver(x, y))]


def _splits(bands: Bands) -> list[Split]:
    if bands.is_ordered or len(bands.members) == 2:
        return [halves(bands)]
    return [one_against_rest(bands, band) for band in range(len(bands.members))]


def _driver(splits: Sequence[Split], outcomes: Sequence[Split]) -> Driver | None:
    """Where there is a choice of levels, the pair that stands out most."""
    x, y = splits[0].bands, outcomes[0].bands
    cells = cross(x.cells, y.cells)[1:, 1:]
    counts, total = x.pooling @ cells @ y.pooling.T, cells.sum()
    in_x, in_y = (np.array([one.exposed.inside for one in each]) for each in (splits, outcomes))
    exposed, cases, both = (
        in_x @ counts.sum(axis=1),
        in_y @ counts.sum(axis=0),
        in_x @ counts @ in_y.T,
    )
    smallest = np.minimum.outer(
        np.minimum(exposed, total - exposed), np.minimum(cases, total - cases)
    )
    if not smallest.any():
        return None
    spread = np.outer(exposed * (total - exposed), cases * (total - cases))
    strength = (both * total - np.outer(exposed, cases)) ** 2 / np.maximum(spread, 1)
    preferences = -strength, smallest < SMALLEST_GROUP, smallest == 0
    i, j = divmod(int(np.lexsort([key.ravel() for key in preferences])[0]), len(outcomes))
    a, b, c = both[i, j], exposed[i] - both[i, j], cases[j] - both[i, j]
    pearson = chi_square(cells)
    restates = pearson.p < _BEYOND_CHANCE and any(
        determines(table, RESTATEMENT_LAMBDA, fewest_errors=SMALLEST_GROUP)
        for table in (cells, cells.T)
    )
    fourfold = np.array([[a, b], [c, total - a - b - c]])
    return Driver(splits[i], outcomes[j], fourfold, pearson, restates)
