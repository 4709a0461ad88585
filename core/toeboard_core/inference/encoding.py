"""The fitted encoding: from the values of the features to the numbers a model takes."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

MISSING_LEVEL = -1


class EncodedFeature(BaseModel):
    """One model input, made from one feature.

    With a `level`, it is 1 where the answer is that level (`MISSING_LEVEL`: no answer), else 0.
    Without, it is the value held between `low` and `high`, or `mean` where there is no answer.
    """

    model_config = ConfigDict(frozen=True)

    feature: int
    mean: float
    level: int | None = None
    low: float = 0.0
    high: float = 1.0


class Encoding(BaseModel):
    model_config = ConfigDict(frozen=True)

    features: tuple[str, ...]
    terms: tuple[EncodedFeature, ...]

    @cached_property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        rows = [
            (t.feature, t.level is not None, t.level or 0, t.low, t.high, t.mean)
            for t in self.terms
        ]
        return tuple(np.array(column) for column in zip(*rows, strict=True))

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float32]:
        """`values` has a column per feature; the result has a column per term."""
        if not self.terms:
            return np.empty((len(values), 0), dtype=np.float32)
        feature, is_indicator, level, low, high, mean = self._arrays
        picked = values.take(feature, axis=1)
        absent = np.isnan(picked)
        indicators = np.where(absent, MISSING_LEVEL, picked) == level
        numbers = np.where(absent, mean, np.minimum(np.maximum(picked, low), high))
        return np.where(is_indicator, indicators, numbers).astype(np.float32)
