"""A simulation of a published survey of safety behaviours. No real person is in it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard.demos import definition
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook


def demo(seed: int = 0) -> tuple[pd.DataFrame, Codebook]:
    """Every seed gives exactly the published counts and odds ratios; the rest varies by chance."""
    codebook, figures = definition("behaviours")
    counts: dict[str, list[int]] = figures["counts"]
    rows = sum(next(iter(counts.values())))

    scores = _hidden_scores(_loadings(codebook, figures["loadings"]), rows, seed)
    positions = {name: _cut(scores[name], counts[name]) for name in codebook.columns}
    for target, overlaps in figures["both_yes"].items():
        does = positions[target] == 1
        for name, both in overlaps.items():
            for part, yes in ((does, both), (~does, counts[name][1] - both)):
                positions[name][part] = _cut(scores[name][part], [int(part.sum()) - yes, yes])

    answers = {
        name: np.array(column.levels)[positions[name]] for name, column in codebook.columns.items()
    }
    return pd.DataFrame(answers), codebook


def _loadings(codebook: Codebook, stated: Mapping[str, Any]) -> dict[str, dict[str, float]]:
    loadings: dict[str, dict[str, float]] = {name: {} for name in codebook.columns}
    for name, scale in codebook.scales.items():
        for item in scale.items:
            loadings[item] = {name: stated["scale"], "outlook": stated["outlook"]}
    return loadings | dict(stated["others"])


def _hidden_scores(
    loadings: Mapping[str, Mapping[str, float]], rows: int, seed: int
) -> dict[str, Floats]:
    rng = np.random.default_rng(seed)
    factors: dict[str, Floats] = defaultdict(lambda: rng.standard_normal(rows))
    scores = {}
    for name, weights in loadings.items():
        own = math.sqrt(1 - sum(weight**2 for weight in weights.values()))
        shared = sum(weight * factors[factor] for factor, weight in weights.items())
        scores[name] = shared + own * rng.standard_normal(rows)
    return scores


def _cut(scores: Floats, counts: Sequence[int]) -> NDArray[np.intp]:
    """Level positions with exactly these counts, the lowest scores taking the first level."""
    return np.repeat(np.arange(len(counts)), counts)[scores.argsort().argsort()]
