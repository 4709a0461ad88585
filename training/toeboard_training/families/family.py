"""What a model family is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution

from toeboard_core.arrays import Floats
from toeboard_training.onnx_graph import Graph
from toeboard_training.ridge import Inputs

# Settings are stated for a typical survey, and each family scales them to the rows it gets.
TYPICAL_ROWS = 300


@dataclass(frozen=True, eq=False)
class EncodedData:
    inputs: Inputs
    outputs: Floats
    """One or several targets as centred columns, to be fitted by squared error."""
    classes: NDArray[np.intp] | None
    """For a single categorical target, each row's class, numbered from 0 without gaps."""
    weights: Floats | None
    seed: int

    @property
    def size(self) -> float:
        """The number of real rows, in typical surveys."""
        return (
            float(len(self.inputs) if self.weights is None else self.weights.sum()) / TYPICAL_ROWS
        )


class Model(Protocol):
    @property
    def classifies(self) -> bool:
        """Whether it predicts the probabilities of `EncodedData.classes`, not the outputs."""

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        """`settings` are those it was fitted with, except perhaps for a shorter `length`."""

    def export(self, graph: Graph, inputs: str) -> str:
        """Adds `predict` to the graph. A model that holds training rows raises ModelError."""


@dataclass(frozen=True)
class Family:
    letter: str
    """Stands for the family in a strategy's code, such as the L of `1011L`."""
    fit: Callable[[EncodedData, Mapping[str, Any]], Model]
    space: Mapping[str, BaseDistribution]
    defaults: Mapping[str, Any]
    is_tree: bool = False
    """Trees are blind to scaling, and are the families that gain from a linear start."""
    length: str | None = None
    """The setting whose smaller values can be read off one fit."""
    keeps_rows: bool = False
    """Its model holds training rows, so it can be compared in a study but never stored."""
