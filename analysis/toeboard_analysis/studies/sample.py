"""The behaviours paper's checks of its sample: Cochran's size, and alpha over all inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from toeboard_core.codebook import Variable
from toeboard_stats.psychometrics import Cochran, cochran, pairwise_alpha
from toeboard_validation.dataset import Dataset

_CONFIDENCE_LEVELS = (0.90, 0.95)
_FEWEST_IN_PAIR = 10


@dataclass(frozen=True)
class SampleChecks:
    rows: int
    """Those who answered the least answered target."""
    cochran: dict[float, Cochran]
    """By confidence level."""
    inputs: int
    """Those that alpha is over: all that vary and are not nominal."""
    alpha: float | None
    standardised_alpha: float | None

    def to_json(self) -> dict[str, Any]:
        sizes = [{"confidence": level} | vars(each) for level, each in self.cochran.items()]
        return vars(self) | {"cochran": sizes}


def check_sample(dataset: Dataset, features: Sequence[Variable]) -> SampleChecks:
    codebook = dataset.codebook
    rows = min(int(dataset.values[target.name].count()) for target in codebook.targets)
    sizes = {level: cochran(rows, float(ndtri((1 + level) / 2))) for level in _CONFIDENCE_LEVELS}
    reversed_items = {item for scale in codebook.scales.values() for item in scale.reverse}
    answers = dataset.values[[each.name for each in features if each.kind != "nominal"]]
    answers = answers.loc[:, answers.std() > 0]
    answers = answers * [-1 if name in reversed_items else 1 for name in answers]
    correlation, spread = answers.corr(min_periods=_FEWEST_IN_PAIR).to_numpy(), answers.std()
    return SampleChecks(
        rows,
        sizes,
        len(spread),
        pairwise_alpha(correlation, spread.to_numpy()),
        pairwise_alpha(correlation, np.ones(len(spread))),
    )
