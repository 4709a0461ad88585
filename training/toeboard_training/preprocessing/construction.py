"""Feature construction: inputs that a tree would need many splits to approximate.

They are a log-linear prediction, each nominal feature's part in it, and combinations of pairs of
numbers. Each is a weighted sum of the terms and their logarithms, so one matrix holds them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_core.inference.encoding import EncodedFeature
from toeboard_core.inference.stored_model import GRAPH_INPUT
from toeboard_stats.weights import or_ones
from toeboard_training.onnx_graph import Graph
from toeboard_training.preprocessing.encoding import is_skewed
from toeboard_training.preprocessing.pairs import useful_pairs
from toeboard_training.preprocessing.transformer import Transformer
from toeboard_training.ridge import Inputs, fit_ridge

_MOST_ROWS = 30_000


@dataclass(frozen=True, eq=False)
class Construction:
    columns: Rows
    """Of the encoded terms."""
    logged: Rows
    """Those that are never negative. In the basis they follow the columns, as logarithms."""
    shifts: Floats
    """Added first, so that zero has a logarithm."""
    matrix: Floats
    bias: Floats

    def basis(self, encoded: Inputs) -> Floats:
        logs = np.log(np.maximum(encoded[:, self.logged], 0) + self.shifts)
        return np.hstack([encoded[:, self.columns], logs])

    def transform(self, encoded: Inputs) -> Inputs:
        # In blocks, as the basis is in 64 bits.
        blocks = np.array_split(encoded, len(encoded) // 4096 + 1)
        sums = [self.basis(block) @ self.matrix + self.bias for block in blocks]
        return np.vstack(sums, dtype=np.float32)

    def export(self, graph: Graph) -> str:
        def picked(columns: Rows) -> str:
            gathered = graph.add("Gather", GRAPH_INPUT, columns.astype(np.int64), axis=1)
            return graph.cast(gathered, np.float64)

        parts = [picked(self.columns)]
        if len(self.logged):
            positive = graph.add("Max", picked(self.logged), np.zeros(1))
            parts.append(graph.add("Log", graph.add("Add", positive, self.shifts)))
        sums = graph.add("Gemm", graph.add("Concat", *parts, axis=1), self.matrix, self.bias)
        return graph.cast(sums, np.float32)


def fit_construction(
    terms: Sequence[EncodedFeature],
    linear: Transformer,
    encoded: Inputs,
    outputs: Floats,
    weights: Floats | None,
) -> Construction:
    """`linear` gives the inputs of a linear model, with nominal features as indicators."""
    rows = slice(None, None, -(-len(encoded) // _MOST_ROWS))
    encoded, outputs, weights = encoded[rows], outputs[rows], or_ones(weights, len(outputs))[rows]
    used, values = [terms[column] for column in linear.columns], encoded[:, linear.columns]
    numbers = [
        at for at, term in enumerate(used) if term.level is None and len(set(values[:, at])) > 2
    ]
    positive = [at for at in numbers if values[:, at].min() >= 0]
    shifts = np.array([np.quantile(own[own > 0], 0.05) / 2 for own in values.T[positive]], float)
    unfitted = Construction(linear.columns, linear.columns[positive], shifts, shifts, shifts)
    basis = unfitted.basis(encoded)
    logs = {at: len(used) + number for number, at in enumerate(positive)}

    places, scale = np.arange(len(used)), linear.scale.astype(np.float64)
    for at in (at for at in positive if is_skewed(basis[:, at])):
        places[at], scale[at] = logs[at], 1 / basis[:, logs[at]].std()
    scaled = (basis[:, places] - basis[:, places].mean(axis=0)) * scale
    ridge = fit_ridge(scaled.astype(np.float32), outputs, weights)
    slopes = np.zeros((basis.shape[1], outputs.shape[1]))
    slopes[places] = ridge.coefficients * scale[:, None]

    features = np.array([-1 if term.level is None else term.feature for term in used])
    levels = [np.flatnonzero(features == one) for one in np.unique(features[features >= 0])]
    orders = [_order_of_levels(slopes, own) for own in levels if len(own) > 2]
    pairs = useful_pairs(basis, numbers, logs, outputs, weights)
    matrix = np.column_stack([slopes, *orders, *pairs])
    # From 1 upwards, so that 32 bits round away the last digits, in which runtimes differ.
    sums = basis @ matrix
    spread = np.where(np.ptp(sums, axis=0) > 0, sums.std(axis=0), 1)
    return replace(unfitted, matrix=matrix / spread, bias=1 - sums.min(axis=0) / spread)


def _order_of_levels(slopes: Floats, levels: Rows) -> Floats:
    """The first principal component of their slopes, so that one split can part many levels."""
    order = np.zeros(len(slopes))
    order[levels] = np.linalg.svd(slopes[levels], full_matrices=False)[0][:, 0]
    return order
