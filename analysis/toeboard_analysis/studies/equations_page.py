"""The personality study's fitted network and regression, as tables."""

import numpy as np
import pandas as pd

from toeboard_analysis.page import Block, DataTable, Details, Heading, Prose
from toeboard_analysis.studies.equations import NetworkEquation, RegressionEquation
from toeboard_analysis.studies.personality import TargetResult
from toeboard_analysis.studies.wording import settings_text
from toeboard_core.codebook import Variable

_MOST_UNFOLDED = 12
_INPUTS = (
    "Both are fitted on all rows. A number or a scale's score enters as it is, an ordered answer "
    "as its position counting from 0, and an input in brackets as 1 or 0. A missing answer is "
    "replaced by the mean. For the network, a number far beyond the others is pulled in."
)


def blocks(result: TargetResult) -> list[Block]:
    tables = [_regression(result.regression, result.target)] if result.regression else []
    if result.network:
        tables += _network(result.network, result.target)
    if not tables:
        return []
    shown: list[Block] = [*tables]
    if max(len(table.frame) for table in tables) > _MOST_UNFOLDED:
        shown = [Details(f"Coefficients and weights: {result.target.wording}", tables)]
    return [Heading("The fitted regression and network"), Prose(_INPUTS, "quiet"), *shown]


def _regression(regression: RegressionEquation, target: Variable) -> DataTable:
    terms = [("Intercept", regression.intercept)]
    terms += [(term.wording, each) for term, each in regression.terms.items()]
    frame = pd.DataFrame(
        {"Term": name, "Coefficient": each.value, "Standard error": each.error}
        | {"Low": each.estimate.low, "High": each.estimate.high, "p": each.p}
        for name, each in terms
    )
    outcome = f", of the chance of “{target.labels[target.positive]}”" if target.labels else ""
    errors = "classical" if regression.intercept.kind == "model" else "robust"
    note = (
        f"Least squares on {regression.rows:,} rows{outcome}, with {errors} standard errors and "
        "95% intervals; p is not corrected for the number of terms. A level is compared with those "
        "of its question that are not listed."
    )
    formats = dict.fromkeys(frame, "z.3f") | {"p": "p"}
    return DataTable(f"Linear regression: {target.wording}", frame, formats, note)


def _network(network: NetworkEquation, target: Variable) -> list[DataTable]:
    *hidden, output, units = network.layers
    names = [
        [f"H{'′' * depth}{neuron + 1}" for neuron in range(len(layer.biases))]
        for depth, layer in enumerate(hidden)
    ]
    names.append([f"O{neuron + 1}" for neuron in range(len(output.biases))])
    names.append([f"Chance of {label}" for label in target.labels] or ["Prediction"])
    titles = [f"hidden layer {depth + 1}" for depth in range(len(hidden))]
    titles += ["output layer", "back to the target's units"]
    sources = [[each.wording for each in network.inputs], *names]
    tables = []
    for layer, title, rows, columns in zip(network.layers, titles, sources, names, strict=False):
        frame = pd.DataFrame(np.vstack([layer.weights, layer.biases]), columns=columns)
        frame.insert(0, "From", [*rows, "Bias"])
        total = "the bias plus the weighted sum of the rows"
        note = f"Each column is {total if layer is units else f'{layer.activation} of {total}'}."
        if layer is hidden[0]:
            note += f" The best network has {settings_text(network.strategy)}."
        if np.isnan(layer.weights).any():
            note += " A dash is an input that too few people have for its weights to be shown."
        formats = dict.fromkeys(columns, "z.4f")
        tables.append(DataTable(f"Network, {title}: {target.wording}", frame, formats, note))
    return tables
