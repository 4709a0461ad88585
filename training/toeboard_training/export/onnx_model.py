"""Writes the weighted members as one ONNX graph, and checks it against them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from toeboard_core.arrays import Floats
from toeboard_core.errors import ModelError
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import GRAPH_INPUT
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.probabilities import LOWEST_STEP, as_predictions
from toeboard_training.member import Member
from toeboard_training.onnx_graph import Graph
from toeboard_training.preprocessing.link import InverseLink
from toeboard_training.strategy import Strategy
from toeboard_training.text.features import FittedText

# In probability, or in standard deviations of a numeric target.
_TOLERANCE = 1e-4
_CHECKED_ROWS, _CHECKED_DESCRIPTIONS = 1000, 50

Links = Mapping[int, InverseLink]
"""By the target's position."""


@dataclass(frozen=True, eq=False)
class WeightedMember:
    strategy: Strategy
    member: Member
    weights: Floats
    """One for each prediction column."""


def export_graph(
    data: TrainingData, members: Sequence[WeightedMember], links: Links, terms: int
) -> bytes:
    graph, width = Graph(), len(data.baseline)
    # The first block only gives an ensemble with no members its number of rows.
    sources = [graph.add("Gather", GRAPH_INPUT, np.zeros(1, dtype=np.int64), axis=1)]
    blocks, bias = [np.zeros((1, width))], data.baseline.copy()
    for weighted in members:
        for submodel in weighted.member.submodels:
            inputs, placed = (
                submodel.export_inputs(graph),
                np.diag(weighted.weights)[submodel.span],
            )
            sources.append(submodel.model.export(graph, inputs))
            blocks.append(submodel.decode @ placed)
            bias += submodel.bias @ placed
            if submodel.offset is not None:
                sources.append(inputs)
                blocks.append(submodel.offset @ placed)
    joined = graph.cast(graph.add("Concat", *sources, axis=1), np.float64)
    raw = graph.add("Gemm", joined, np.vstack(blocks), bias)
    predictions = _as_predictions(graph, raw, data)
    return graph.serialise(_untransformed(graph, predictions, data, links), terms, width)


def _untransformed(graph: Graph, numbers: str, data: TrainingData, links: Links) -> str:
    """`InverseLink.apply`, for the targets that have one."""
    if not links:
        return numbers
    columns = [data.spans[target].start for target in links]
    intercept, slope, low, high, is_root = parameters = np.zeros((5, len(data.baseline)))
    parameters[:, columns] = np.transpose([astuple(link) for link in links.values()])
    held = graph.add("Min", graph.add("Max", numbers, low), high)
    logs = graph.add("Where", is_root > 0, graph.add("Log", held), held)
    amounts = graph.add("Exp", graph.add("Add", graph.add("Mul", logs, slope), intercept))
    return graph.add("Where", np.isin(np.arange(len(low)), columns), amounts, numbers)


def _as_predictions(graph: Graph, raw: str, data: TrainingData) -> str:
    """`as_predictions`, for all targets at once."""
    widths = [target.width for target in data.targets]
    categorical = np.repeat([target.is_categorical for target in data.targets], widths)
    soft = data.softness
    steps = graph.add("Max", graph.add("Div", raw, soft), np.array(LOWEST_STEP))
    eased = graph.add("Softplus", graph.cast(steps, np.float32))
    positive = graph.add("Mul", graph.cast(eased, np.float64), soft * categorical)
    totals = graph.add("MatMul", positive, block_diag(*(np.ones((w, w)) for w in widths)))
    return graph.add("Where", categorical, graph.add("Div", positive, totals), raw)


def check_export(
    predictor: Predictor,
    data: TrainingData,
    members: Sequence[WeightedMember],
    links: Links,
    text: FittedText | None,
) -> None:
    """Runs training rows, and a row with no answers, through both the graph and its sources."""
    blank = np.full((1, len(data.features)), np.nan)
    answers, texts = np.vstack([data.answers[:_CHECKED_ROWS], blank]), None
    if text:
        checked = data.take(np.arange(min(len(data), _CHECKED_DESCRIPTIONS)))
        answers, texts = checked.answers, checked.texts
    encoded = predictor.model.manifest.encoding.apply(answers)
    if text:
        encoded = np.hstack([encoded, text.answers(checked)[:, len(data.features) :]], dtype="f")
    raw = np.tile(data.baseline, (len(answers), 1))
    for each in members:
        raw += each.weights * each.member.deviations(encoded, each.strategy.full_settings)
    exported = predictor.score(answers, texts)
    soft = data.softness
    for position, (target, span) in enumerate(zip(data.targets, data.spans, strict=True)):
        expected = as_predictions(target, raw[:, span], soft[span])
        unit: Any = 1 if target.is_categorical else np.nanstd(data.truth[:, span])
        if link := links.get(position):
            expected = link.apply(expected)
            unit = expected * max(link.slope * unit, 1)
        difference = (np.abs(exported[target.name] - expected) / unit).max()
        if not difference <= _TOLERANCE:
            raise ModelError(
                f'The exported model differs from the fitted one for "{target.name}" '
                f"(by {difference:.2g}), so it was not registered. Please report this."
            )
