"""A member: one strategy fitted to one set of training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import sklearn

from toeboard_core.arrays import Floats
from toeboard_training.families import FAMILIES
from toeboard_training.families.family import EncodedData, Model
from toeboard_training.onnx_graph import Graph
from toeboard_training.preprocessing.construction import Construction, fit_construction
from toeboard_training.preprocessing.prepared import PreparedData, TargetRows
from toeboard_training.preprocessing.target_coding import fit_target_coding
from toeboard_training.preprocessing.transformer import Transformer
from toeboard_training.ridge import Inputs, fit_ridge
from toeboard_training.strategy import Strategy

# Some of the linear prediction is left for the trees to find, and so to reshape.
_OFFSET_SHARE = 0.6
# Trees try a random share of their inputs, so the linear prediction is repeated to be one in:
_INPUTS_PER_LINEAR_INPUT = 8


@dataclass(frozen=True, eq=False)
class Submodel:
    """One fitted model, and the affine map from its numbers to deviations from the baseline."""

    transformer: Transformer
    model: Model
    span: slice
    decode: Floats
    bias: Floats
    offset: Floats | None
    """From the inputs straight to deviations."""
    construction: Construction | None = None

    def inputs(self, encoded: Inputs) -> Inputs:
        inputs = self.transformer.transform(encoded)
        if self.construction is None:
            return inputs
        return np.hstack([inputs, self.construction.transform(encoded)])

    def export_inputs(self, graph: Graph) -> str:
        inputs = self.transformer.export(graph)
        if self.construction is None:
            return inputs
        return graph.add("Concat", inputs, self.construction.export(graph), axis=1)


@dataclass(frozen=True, eq=False)
class Member:
    submodels: Sequence[Submodel]
    width: int

    def deviations(self, encoded: Inputs, settings: Mapping[str, Any]) -> Floats:
        """Predictions less the baseline, with all targets' columns side by side."""
        result = np.zeros((len(encoded), self.width))
        for submodel in self.submodels:
            inputs = submodel.inputs(encoded)
            result[:, submodel.span] = (
                submodel.model.predict(inputs, settings) @ submodel.decode + submodel.bias
            )
            if submodel.offset is not None:
                result[:, submodel.span] += inputs @ submodel.offset
        return result


def fit_member(
    training: PreparedData, strategy: Strategy, wanted: Sequence[int] | None = None
) -> Member:
    """Fits every target, or at least those at the `wanted` positions."""
    everything = range(len(training.data.targets))
    if strategy.family == "text":
        submodels: list[Submodel | None] = [
            _text_submodel(training, strategy, span) for span in training.data.spans
        ]
    elif strategy.pooled and not strategy.smote and len(everything) > 1:
        submodels = [_fit_submodel(training, strategy, everything, training.pooled_rows())]
    else:
        submodels = [
            _fit_submodel(training, strategy, [target], training.rows_for(target, strategy.smote))
            for target in (everything if wanted is None else wanted)
        ]
    shifts = training.level_shifts
    shifted = [replace(one, bias=one.bias + shifts[one.span]) for one in submodels if one]
    return Member(shifted, len(shifts))


def _text_submodel(training: PreparedData, strategy: Strategy, span: slice) -> Submodel:
    transformer, baseline = training.text_predictions(span), training.data.baseline[span]
    inputs, weights = transformer.transform(training.encoded), training.data.weights_of(slice(None))
    encoded = EncodedData(inputs, np.empty(0), None, weights, training.seed)
    model = FAMILIES["text"].fit(encoded, strategy.full_settings)
    return Submodel(transformer, model, span, np.eye(len(baseline)), -baseline, None)


def _fit_submodel(
    training: PreparedData, strategy: Strategy, positions: Sequence[int], rows: TargetRows
) -> Submodel | None:
    """Returns nothing where the rows leave nothing to learn, so that the baseline stands."""
    data, transformer = training.data, training.transformer(strategy)
    targets = [data.targets[position] for position in positions]
    span = slice(data.spans[positions[0]].start, data.spans[positions[-1]].stop)
    inputs = transformer.transform(rows.encoded)
    if len(inputs) < 2 or (inputs == inputs[0]).all() or not np.ptp(rows.deviations, axis=0).any():
        return None
    coding = fit_target_coding(targets, rows.deviations, rows.weights)
    outputs = rows.deviations @ coding.encode
    present = classes = offset = None
    if rows.outcomes is not None and targets[0].is_categorical:
        present, classes = np.unique(rows.outcomes.astype(np.intp), return_inverse=True)

    bias = np.zeros(span.stop - span.start)
    construction = None
    if strategy.constructed:
        linear = training.transformer(Strategy("linear", selection=strategy.selection))
        construction = training.once(
            ("construction", *positions, strategy.selection, strategy.smote),
            partial(
                fit_construction,
                training.encoding.terms,
                linear,
                rows.encoded,
                outputs,
                rows.weights,
            ),
        )
        inputs = np.hstack([inputs, construction.transform(rows.encoded)])
    elif strategy.linear_start != "none":
        ridge = fit_ridge(inputs, outputs, rows.weights)
        # Training rows get left-out predictions, which are no better than new rows will get.
        if strategy.linear_start == "input":
            copies = max(1, inputs.shape[1] // _INPUTS_PER_LINEAR_INPUT // outputs.shape[1])
            left_out = np.tile(ridge.left_out() - ridge.intercept, copies)
            transformer = replace(transformer, mixtures=np.tile(ridge.coefficients, copies))
            inputs = np.hstack([inputs, left_out.astype(np.float32)])
        else:
            outputs, classes = outputs - _OFFSET_SHARE * ridge.left_out(), None
            offset = _OFFSET_SHARE * ridge.coefficients @ coding.decode
            bias = _OFFSET_SHARE * ridge.intercept @ coding.decode

    encoded = EncodedData(inputs, outputs, classes, rows.weights, training.seed)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        model = FAMILIES[strategy.family].fit(encoded, strategy.full_settings)
    if model.classifies:
        decode = np.eye(len(bias))[present]
        return Submodel(transformer, model, span, decode, -data.baseline[span], None, construction)
    return Submodel(transformer, model, span, coding.decode, bias, offset, construction)
