"""Selects, centres and scales the encoded features, as a strategy's switches ask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats, Rows
from toeboard_core.inference.encoding import Encoding
from toeboard_core.inference.stored_model import GRAPH_INPUT
from toeboard_training.onnx_graph import Graph
from toeboard_training.ridge import Inputs

# An even split gets unit variance, and a rare level far less, so that it is shrunk harder.
_INDICATOR_SCALE = 2.0


@dataclass(frozen=True, eq=False)
class Transformer:
    columns: Rows
    centre: Inputs
    scale: Inputs
    mixtures: Floats | None = None
    """Further inputs, each a weighted sum of the scaled columns."""

    def transform(self, encoded: Inputs) -> Inputs:
        scaled = (encoded.take(self.columns, axis=1) - self.centre) * self.scale
        if self.mixtures is None:
            return scaled
        return np.hstack([scaled, (scaled @ self.mixtures).astype(np.float32)])

    def export(self, graph: Graph) -> str:
        picked = graph.add("Gather", GRAPH_INPUT, self.columns.astype(np.int64), axis=1)
        scaled = graph.add("Mul", graph.add("Sub", picked, self.centre), self.scale)
        if self.mixtures is None:
            return scaled
        # In 32 bits the last digit, and with it a tree's path, would vary with the batch size.
        mixed = graph.add("MatMul", graph.cast(scaled, np.float64), self.mixtures)
        return graph.add("Concat", scaled, graph.cast(mixed, np.float32), axis=1)


def fit_transformer(
    encoding: Encoding,
    encoded: Inputs,
    kept: NDArray[np.bool_],
    *,
    one_hot: bool,
    scaling: bool,
) -> Transformer:
    """`kept` marks the selected features. Columns that never vary are left out."""
    feature = np.array([term.feature for term in encoding.terms])
    is_value = np.array([term.level is None for term in encoding.terms])
    is_level = np.array([term.level is not None and term.level >= 0 for term in encoding.terms])
    replaced = is_value & np.isin(feature, feature[is_level]) if one_hot else is_level
    varies = encoded.min(axis=0) < encoded.max(axis=0)
    columns = np.flatnonzero(kept[feature] & ~replaced & varies)
    if not len(columns):
        columns = np.zeros(1, dtype=np.intp)

    picked = encoded.take(columns, axis=1)
    spread = np.where(varies[columns], picked.std(axis=0, dtype=np.float64), 1)
    scale = np.where(is_value[columns], 1 / spread, _INDICATOR_SCALE)
    return Transformer(
        columns,
        centre=picked.mean(axis=0, dtype=np.float64).astype(np.float32),
        scale=(scale if scaling else np.ones(len(columns))).astype(np.float32),
    )
