"""How each feature is associated with each target."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.association import ChiSquare, OddsRatio, chi_square, holm, odds_ratio, tally
from toeboard_analysis.privacy import SMALLEST_GROUP, SMALLEST_UNANIMOUS_GROUP, is_telling
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.chance import Clusters, agreement
from toeboard_analysis.survey.disclosure import Comparison, discloses
from toeboard_analysis.survey.groups import Grouping
from toeboard_analysis.survey.splits import Splits, feature_splits, target_splits
from toeboard_core.parsing import Floats
from toeboard_core.variable import Variable
from toeboard_validation.table import Table

STRONG, SOME = 0.01, 0.05
_WORTH_SHOWING, _BEYOND_DOUBT = 1e-3, 1e-6
_RESTATEMENT = 0.95

Evidence = Literal["strong", "some", "none"]


@dataclass(frozen=True)
class Driver:
    """One comparison: rows with the `exposed` answers against those with the `reference` ones."""

    feature: Variable
    target: Variable
    exposed: str
    reference: str
    outcome: str
    rows: tuple[int, int]
    """Exposed and reference, as in `shares` and `means`."""
    shares: tuple[float, float]
    means: tuple[float, float] | None
    """Of a numeric target."""
    odds: OddsRatio
    pearson: ChiSquare
    """Of every level with every level."""
    pooled: ChiSquare | None
    """Of the bands, as the page shows it; None if a band is a small group in this table."""
    z: float
    p_robust: float
    inside: NDArray[np.bool_] = field(compare=False, repr=False)
    """The feature's bands that are exposed."""
    withheld: bool
    """It would give away a small group, so the page leaves it out."""
    p_corrected: float = 1.0

    @property
    def evidence(self) -> Evidence:
        return (
            "strong" if self.p_corrected < STRONG else "some" if self.p_corrected < SOME else "none"
        )

    @property
    def restates_target(self) -> bool:
        """So nearly the target itself that it is more likely a record of it than a finding."""
        return self.pearson.cramers_v >= _RESTATEMENT and self.evidence != "none"

    @property
    def is_finding(self) -> bool:
        return self.evidence != "none" and not (self.withheld or self.restates_target)

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target.name,
            "column": self.feature.name,
            **vars(self.pearson),
            "odds_ratio": self.odds.value,
            "low": self.odds.low,
            "high": self.odds.high,
            "empty_cell": self.odds.empty_cell,
            "p_robust": self.p_robust,
            "p_corrected": self.p_corrected,
            "evidence": self.evidence,
            "exposed": self.exposed,
            "reference": self.reference,
            "outcome": self.outcome,
            "rows": self.rows,
            "shares": self.shares,
            "means": self.means,
            "withheld": self.withheld,
        }


def find_drivers(
    table: Table, bands: Mapping[str, Bands], grouping: Grouping | None = None
) -> list[Driver]:
    """For every pair in which both vary, in the codebook's order."""
    varied = [each for each in bands.values() if len(each.members) > 1]
    features = [(x, feature_splits(x)) for x in varied if x.variable.role == "feature"]
    clusters = Clusters.of(table.units)
    drivers: list[Driver] = []
    for y in (each for each in varied if each.variable.role == "target"):
        values = table.values[y.variable.name].to_numpy()
        found = list(_drivers_of(y, values, features, clusters))
        drivers += _guarded(found, bands, ~np.isnan(values), grouping)
    corrected = holm([driver.p_robust for driver in drivers]).tolist()
    return [replace(driver, p_corrected=p) for driver, p in zip(drivers, corrected, strict=True)]


def strongest_first(drivers: Sequence[Driver]) -> list[Driver]:
    """Findings by their evidence and then by z; the rest by how near they came."""

    def order(driver: Driver) -> tuple[int, float]:
        if driver.is_finding:
            return int(driver.evidence != "strong"), -driver.z
        return 2, driver.p_robust

    return sorted(drivers, key=order)


def _drivers_of(
    y: Bands, values: Floats, features: Sequence[tuple[Bands, Splits]], clusters: Clusters
) -> Iterator[Driver]:
    outcomes = target_splits(y)
    numbers = None if y.variable.is_categorical else np.nan_to_num(values)
    for x, splits in features:
        shape = len(x.counts) + 1, len(y.counts) + 1
        cells = tally(x.cells, y.cells, shape)[:-1, :-1]
        counts = x.pooling @ cells @ y.pooling.T
        choice = _choose(x, y, counts, splits, outcomes, clusters)
        if choice is None:
            continue
        split, outcome, z, p = choice
        inside = splits.inside[:, split]
        sides, happened = _both_sides(inside), _both_sides(outcomes.inside[:, outcome])
        fourfold = sides @ counts @ happened.T
        rows = fourfold.sum(axis=1)
        means = None
        if numbers is not None:
            sums = np.bincount(x.cells, numbers, shape[0])[:-1]
            means = tuple((sides @ x.pooling @ sums / rows).tolist())
        margins = np.concatenate([counts.sum(axis=0), counts.sum(axis=1)])
        yield Driver(
            feature=x.variable,
            target=y.variable,
            exposed=splits.labels[split][0],
            reference=splits.labels[split][1],
            outcome=outcomes.labels[outcome][0],
            rows=tuple(rows.astype(int).tolist()),
            shares=tuple((fourfold[:, 0] / rows).tolist()),
            means=means,
            odds=odds_ratio(fourfold),
            pearson=chi_square(cells),
            pooled=chi_square(counts) if margins[margins > 0].min() >= SMALLEST_GROUP else None,
            z=z,
            p_robust=p,
            inside=inside,
            withheld=_gives_away(fourfold.astype(np.intp)),
        )


def _gives_away(fourfold: NDArray[np.intp]) -> bool:
    """`fourfold` counts the sides by the outcomes."""
    sides, outcomes = fourfold.sum(axis=1), fourfold.sum(axis=0)
    return bool(min(*sides, *outcomes) < SMALLEST_GROUP) or any(
        is_telling(np.repeat([1.0, 0.0], side), np.repeat([1.0, 0.0], outcomes))
        for side in fourfold[sides < SMALLEST_UNANIMOUS_GROUP]
    )


def _both_sides(inside: NDArray[np.bool_]) -> Floats:
    return np.array([inside, ~inside], dtype=np.float64)


def _choose(
    x: Bands, y: Bands, counts: Floats, splits: Splits, outcomes: Splits, clusters: Clusters
) -> tuple[int, int, float, float] | None:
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
    test = agreement(counts, (splits.scores, outcomes.scores), (x.positions, y.positions), clusters)
    z = test.z * direction
    p = np.minimum(2 * test.tail(direction) / np.outer(splits.weights, outcomes.weights), 1)
    unneeded = np.zeros(p.shape, dtype=bool)
    if x.is_ordered:
        # The halves are easier to read and to compare, so another split must do clearly better.
        trend_will_do = (p[0] < _BEYOND_DOUBT) & (z[1:] < 1.5 * z[0])
        unneeded[1:] = trend_will_do | (p[1:] > _WORTH_SHOWING)
    preferences = -z, p, unneeded, smallest < SMALLEST_GROUP, smallest == 0
    best = np.lexsort([key.ravel() for key in preferences])[0]
    split, outcome = divmod(int(best), p.shape[1])
    return split, outcome, float(z[split, outcome]), float(p[split, outcome])


def _guarded(
    drivers: list[Driver],
    bands: Mapping[str, Bands],
    answered: NDArray[np.bool_],
    grouping: Grouping | None,
) -> list[Driver]:
    """Withholds one target's comparisons that give a small group away by subtraction."""
    shown = [driver for driver in strongest_first(drivers) if not driver.withheld]
    comparisons = [Comparison(bands[d.feature.name].positions, d.inside, d.rows) for d in shown]
    verdicts = discloses(comparisons, answered, grouping)
    unsafe = {driver.feature for driver, verdict in zip(shown, verdicts, strict=True) if verdict}
    return [replace(d, withheld=True) if d.feature in unsafe else d for d in drivers]
