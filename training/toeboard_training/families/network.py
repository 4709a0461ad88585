"""A small back-propagation network, with a choice of activation in every layer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy.optimize import minimize
from scipy.special import expit

from toeboard_core.arrays import Floats
from toeboard_training.families.family import EncodedData, Family
from toeboard_training.onnx_graph import Graph
from toeboard_training.ridge import Inputs

# Fitting ends once the error on rows kept back has not fallen for `_PATIENCE` steps.
_STOPPING_SHARE, _PATIENCE, _MOST_STEPS = 0.15, 15, 200
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Activation:
    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """From the activation's value, not its argument."""
    operation: str
    """Its name in ONNX."""
    output_range: tuple[float, float]
    """As the last layer, the values that stand for the lowest and the highest output."""


ACTIVATIONS = {
    "relu": Activation(lambda z: np.maximum(z, 0), np.sign, "Relu", (0.5, 4.5)),
    "softplus": Activation(
        lambda z: np.logaddexp(0, z), lambda a: -np.expm1(-a), "Softplus", (0.5, 4.5)
    ),
    "tansig": Activation(np.tanh, lambda a: 1 - a * a, "Tanh", (-0.9, 0.9)),
    "logsig": Activation(expit, lambda a: a * (1 - a), "Sigmoid", (0.05, 0.95)),
    "purelin": Activation(lambda z: z, np.ones_like, "Identity", (-2.0, 2.0)),
}


@dataclass(frozen=True, eq=False)
class Network:
    layers: Sequence[Floats]
    """Each has a row per input, then a row of biases, and a column per neuron."""
    activations: Sequence[str]
    gain: Floats
    shift: Floats
    """With `gain`, from the last layer's values to the outputs."""
    classifies: bool = False

    @property
    def weights(self) -> list[Floats]:
        return [layer[:-1] for layer in self.layers]

    def signals(self, inputs: Floats) -> list[Floats]:
        """The inputs, and then each layer's values."""
        signals = [inputs]
        for layer, name in zip(self.layers, self.activations, strict=True):
            signals.append(ACTIVATIONS[name].apply(signals[-1] @ layer[:-1] + layer[-1]))
        return signals

    def predict(self, inputs: Inputs, settings: Mapping[str, Any]) -> Floats:
        return self.signals(inputs.astype(np.float64))[-1] * self.gain + self.shift

    def export(self, graph: Graph, inputs: str) -> str:
        for layer, name in zip(self.layers, self.activations, strict=True):
            sums = graph.affine(inputs, layer[:-1], layer[-1])
            inputs = graph.add(ACTIVATIONS[name].operation, sums)
        return graph.affine(inputs, np.diag(self.gain), self.shift)

    def flattened(self) -> Floats:
        return np.concatenate([layer.ravel() for layer in self.layers])

    def with_numbers(self, flat: Floats) -> "Network":
        layers, start = [], 0
        for layer in self.layers:
            layers.append(flat[start : start + layer.size].reshape(layer.shape))
            start += layer.size
        return Network(layers, self.activations, self.gain, self.shift)


def back_propagate(
    network: Network, inputs: Floats, outputs: Floats, weights: Floats, decay: float
) -> tuple[float, Floats]:
    """Half of the squared error plus weight decay, and its gradient. `weights` is a column."""
    signals = network.signals(inputs)
    errors = signals[-1] * network.gain + network.shift - outputs
    loss, gradient = np.vdot(weights * errors, errors), weights * errors * network.gain
    gradients = []
    for depth, links in reversed(list(enumerate(network.weights))):
        gradient = gradient * ACTIVATIONS[network.activations[depth]].slope(signals[depth + 1])
        gradients += [gradient.sum(axis=0), (signals[depth].T @ gradient + decay * links).ravel()]
        loss += decay * np.vdot(links, links)
        if depth:
            gradient = gradient @ links.T
    return float(loss / 2), np.concatenate(gradients[::-1])


def _untrained(data: EncodedData, settings: Mapping[str, Any], rng: np.random.Generator) -> Network:
    outputs, last = data.outputs, ACTIVATIONS[settings["output"]]
    low, high = last.output_range
    gain = np.maximum(np.ptp(outputs, axis=0), 1e-9) / (high - low)
    shift = outputs.min(axis=0) - low * gain

    widths = [data.inputs.shape[1], *[settings["neurons"]] * settings["layers"], len(gain)]
    layers = [rng.normal(0, 0.5 / np.sqrt(a), (a + 1, b)) for a, b in pairwise(widths)]
    # Faint, so that what the inputs' weights come to is learnt and not left over from chance.
    layers[0][:-1] /= 5 * max(float(data.inputs.std()), 1)
    # Starting at the outputs' means keeps the last layer off its flat ends, where it cannot learn.
    sums = np.linspace(-6, 6, 121)
    layers[-1][:-1] /= 2
    layers[-1][-1] = np.interp((outputs.mean(axis=0) - shift) / gain, last.apply(sums), sums)
    names = [settings["hidden"]] * settings["layers"] + [settings["output"]]
    return Network(layers, names, gain, shift)


def _fit(data: EncodedData, settings: Mapping[str, Any]) -> Network:
    rng = np.random.default_rng(data.seed)
    order = rng.permutation(len(data.inputs))[:_MOST_ROWS]
    weights = np.ones(len(data.inputs)) if data.weights is None else data.weights
    stopping, fitting = (
        (data.inputs[rows].astype(np.float64), data.outputs[rows], weights[rows, None])
        for rows in np.split(order, [max(1, round(_STOPPING_SHARE * len(order)))])
    )
    start = _untrained(data, settings, rng)
    # The more inputs there are, the less each is likely to matter.
    decay = settings["decay"] * data.inputs.shape[1]
    steps: list[tuple[float, Network]] = []

    def watch(flat: Floats) -> None:
        network = start.with_numbers(flat.copy())
        steps.append((back_propagate(network, *stopping, 0)[0], network))
        if np.argmin([error for error, _ in steps]) < len(steps) - _PATIENCE:
            raise StopIteration

    watch(start.flattened())
    minimize(
        lambda flat: back_propagate(start.with_numbers(flat), *fitting, decay),
        start.flattened(),
        jac=True,
        method="L-BFGS-B",
        callback=watch,
        options={"maxiter": _MOST_STEPS, "ftol": 1e-6},
    )
    return min(steps, key=lambda step: step[0])[1]


NETWORK = Family(
    letter="N",
    fit=_fit,
    space={
        "neurons": IntDistribution(4, 8),
        "layers": IntDistribution(1, 2),
        "hidden": CategoricalDistribution(list(ACTIVATIONS)),
        "output": CategoricalDistribution(list(ACTIVATIONS)),
        "decay": FloatDistribution(0.03, 3, log=True),
    },
    defaults={"neurons": 8, "layers": 1, "hidden": "tansig", "output": "purelin", "decay": 0.4},
)
