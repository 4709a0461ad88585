"""How each feature is associated with each target."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.contrast import Contrast
from toeboard_analysis.survey.splits import Split, Splits, feature_splits, target_splits
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_stats.contingency import ChiSquare, chi_square
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import cross
from toeboard_stats.multiplicity import holm
from toeboard_stats.permutation import PermutationTest, stratified_permutation_test
from toeboard_stats.redundancy import RESTATEMENT_LAMBDA, determines

STRONG, SOME = 0.01, 0.05
_WORTH_SHOWING, _BEYOND_DOUBT = 1e-3, 1e-6

Evidence = Literal["strong", "some", "none"]


@dataclass(frozen=True, eq=False)
class Driver:
    """One comparison: how often the outcome `y` occurs inside the split `x`, and outside it."""

    x: Split
    y: Split
    contrast: Contrast
    """Over every row that answered both."""
    pearson: ChiSquare
    """Of every level with every level."""
    is_redundant: bool
    """One of the two variables all but determines the other."""
    z: float
    p_robust: float
    p_corrected: float = 1.0
    withheld: bool = False
    """The page leaves it out, to protect a small group."""

    @property
    def feature(self) -> Variable:
        return self.x.bands.variable

    @property
    def target(self) -> Variable:
        return self.y.bands.variable

    @property
    def evidence(self) -> Evidence:
        return (
            "strong" if self.p_corrected < STRONG else "some" if self.p_corrected < SOME else "none"
        )

    @property
    def restates_target(self) -> bool:
        """So nearly the target itself that it is more likely a record of it than a finding."""
        return self.is_redundant and self.evidence != "none"

    @property
    def is_finding(self) -> bool:
        return self.evidence != "none" and not self.restates_target

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target.name,
            "column": self.feature.name,
            **vars(self.pearson),
            "odds_ratio": self.contrast.woolf.value,
            "low": self.contrast.woolf.low,
            "high": self.contrast.woolf.high,
            "low_robust": self.contrast.odds.low,
            "high_robust": self.contrast.odds.high,
            "empty_cell": self.contrast.woolf.empty_cell,
            "p_robust": self.p_robust,
            "p_corrected": self.p_corrected,
            "evidence": self.evidence,
            "exposed": self.x.label,
            "reference": self.x.outside_label,
            "outcome": self.y.label,
            "rows": self.contrast.rows,
            "shares": self.contrast.shares,
            "means": self.contrast.means,
            "withheld": self.withheld,
        }


def find_drivers(bands: Mapping[str, Bands], design: SamplingDesign) -> list[Driver]:
    """For every pair in which both vary, in the codebook's order."""
    varied = [each for each in bands.values() if len(each.members) > 1]
    features = [feature_splits(x) for x in varied if x.variable.role == "feature"]
    targets = [target_splits(y) for y in varied if y.variable.role == "target"]
    drivers = [found for y in targets for x in features if (found := _driver(x, y, design))]
    corrected = holm([driver.p_robust for driver in drivers]).tolist()
    return [replace(driver, p_corrected=p) for driver, p in zip(drivers, corrected, strict=True)]


def strongest_first(drivers: Iterable[Driver]) -> list[Driver]:
    """Findings by their evidence and then by z; the rest by how near they came."""

    def order(driver: Driver) -> tuple[int, float]:
        if driver.is_finding:
            return int(driver.evidence != "strong"), -driver.z
        return 2, driver.p_robust

    return sorted(drivers, key=order)


def _driver(splits: Splits, outcomes: Splits, design: SamplingDesign) -> Driver | None:
    x, y = splits.bands, outcomes.bands
    cells = cross(x.cells, y.cells)[1:, 1:]
    choice = _choose(x.pooling @ cells @ y.pooling.T, splits, outcomes, design)
    if choice is None:
        return None
    split, outcome, z, p = choice
    contrast = Contrast.of(split, outcome, x.answered & y.answered, design.for_intervals)
    is_redundant = any(determines(table, RESTATEMENT_LAMBDA) for table in (cells, cells.T))
    return Driver(split, outcome, contrast, chi_square(cells), is_redundant, z, p)


def _choose(
    counts: Floats, splits: Splits, outcomes: Splits, design: SamplingDesign
) -> tuple[Split, Split, float, float] | None:
    """The splits to report, their z, and a p-value that allows for having chosen them."""
    total = counts.sum()
    exposed, cases = counts.sum(axis=1) @ splits.inside, counts.sum(axis=0) @ outcomes.inside
    smallest = np.minimum.outer(
        np.minimum(exposed, total - exposed), np.minimum(cases, total - cases)
    )
    if not smallest.any():
        return None
    # Evidence counts only in the direction of the odds ratio that is shown, so a ratio that is
    # reversed within sites is no finding.
    excess = splits.inside.T @ counts @ outcomes.inside - np.outer(exposed, cases) / total
    direction = np.sign(excess)
    test = _test(counts, splits, outcomes, design)
    z = test.z * direction
    p = np.minimum(2 * test.tail(direction) / np.outer(splits.weights, outcomes.weights), 1)
    unneeded = np.zeros(p.shape, dtype=bool)
    if splits.has_trend:
        # The halves are easier to read and to compare, so another split must do clearly better.
        trend_will_do = (p[0] < _BEYOND_DOUBT) & (z[1:] < 1.5 * z[0])
        unneeded[1:] = trend_will_do | (p[1:] > _WORTH_SHOWING)
    preferences = -z, p, unneeded, smallest < SMALLEST_GROUP, smallest == 0
    best = np.lexsort([key.ravel() for key in preferences])[0]
    split, outcome = divmod(int(best), p.shape[1])
    return splits.each[split], outcomes.each[outcome], float(z.flat[best]), float(p.flat[best])


def _test(
    counts: Floats, splits: Splits, outcomes: Splits, design: SamplingDesign
) -> PermutationTest:
    x, y = splits.bands.factor, outcomes.bands.factor
    if design.has_repeats_within_sites:
        # Swapped within their site, two rows of one person would count as two people.
        y = y.where(design.once_each)
        counts = cross(x, y)[1:, 1:].astype(np.float64)
    return stratified_permutation_test(
        counts, (splits.scores, outcomes.scores), (x.codes, y.codes), design
    )
