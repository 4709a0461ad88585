"""Which fields go with severity, by paper 003's four methods (its Table 3)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

from toeboard_analysis.logs.clustering import excess_p
from toeboard_analysis.logs.incidents.kinds import defining_fields
from toeboard_analysis.logs.incidents.latent import classify, fit_latent_models
from toeboard_analysis.logs.incidents.task import Task
from toeboard_core.arrays import Floats, Rows
from toeboard_stats.contingency import ChiSquare, chi_square
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor, cross
from toeboard_stats.intervals import ALPHA
from toeboard_stats.multiplicity import holm

TOP_RANKS = 8
# The paper judges separation by eye. Classes are fitted to these very fields, so a small
# Cramér's V with them arises by chance.
SEPARATING_V = 0.2
STARTS_IN_A_FOLD = 9


@dataclass(frozen=True)
class Candidate:
    column: str
    importance: float
    test: ChiSquare
    p_corrected: float
    separation: float | None
    """Cramér's V with the latent classes; None when there is one class."""
    selected: bool


def separation(column: Factor, classes: Factor) -> float:
    return chi_square(cross(column, classes)[1:, 1:]).cramers_v


def agreed(ranks: ArrayLike, separates: ArrayLike) -> NDArray[np.bool_]:
    """The paper's rule. `ranks` has a row per method, in which 1 is best."""
    return np.asarray((np.asarray(ranks) <= TOP_RANKS).all(axis=0) & np.asarray(separates))


def rank_fields(
    fields: Sequence[Factor],
    severity: Factor,
    classes: Factor,
    design: SamplingDesign,
    importance: Floats,
    outside: Collection[str] = (),
) -> list[Candidate]:
    """The most important first. Fields `outside` the classes' fit need not separate them."""
    tests = [chi_square(cross(each, severity)[1:, 1:]) for each in fields]
    cells = [excess_p(each, severity, design) for each in fields]
    p = np.maximum([test.p for test in tests], [min(each.min() * each.size, 1) for each in cells])
    separations = [separation(each, classes) if classes.levels[1:] else None for each in fields]
    scores = importance, [_surprise(test) for test in tests], [test.cramers_v for test in tests]
    separates = [
        v is None or v >= SEPARATING_V or each.name in outside
        for each, v in zip(fields, separations, strict=True)
    ]
    selected = agreed(rankdata(-np.array(scores), "min", axis=1), separates)
    candidates = map(
        Candidate,
        [each.name for each in fields],
        importance.tolist(),
        tests,
        holm(p).tolist(),
        separations,
        (selected & (p <= ALPHA)).tolist(),
    )
    return sorted(candidates, key=lambda each: -each.importance)


def select_within(
    task: Task, fields: Sequence[Factor], k: int, rows: Rows, outside: Collection[str]
) -> list[Factor]:
    """The selection, latent classes and all, made afresh from these rows alone."""
    *seen, severity = [each.take(rows) for each in (*fields, task.target)]
    defining = defining_fields([*(each for each in seen if each.name not in outside), severity])
    *_, model = fit_latent_models(defining, k, task.seed, STARTS_IN_A_FOLD)
    importance, _ = task.importance(fields, rows)
    candidates = rank_fields(
        seen, severity, classify(defining, model), task.design.take(rows), importance, outside
    )
    chosen = {each.column for each in candidates if each.selected}
    return [each for each in fields if each.name in chosen]


def _surprise(test: ChiSquare) -> float:
    """Orders tests as their p-values do, even where those round to 0 (Wilson and Hilferty)."""
    if not test.df:
        return -np.inf
    variance = 2 / (9 * test.df)
    return float((np.cbrt(test.chi2 / test.df) - 1 + variance) / np.sqrt(variance))
