import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from tests.samples import CODEBOOK, survey
from toeboard_core.inference.predictor import Predictor
from toeboard_training.families.family import EncodedData
from toeboard_training.families.network import ACTIVATIONS, NETWORK, Network, back_propagate
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.strategy import Strategy
from toeboard_validation.dataset import Dataset

activations = st.sampled_from(list(ACTIVATIONS))


@given(activations, activations, st.integers(0, 1000))
def test_the_gradient_is_that_of_the_loss(hidden, output, seed):
    rng = np.random.default_rng(seed)
    layers = [rng.normal(size=shape) for shape in ((4, 3), (4, 3), (4, 2))]
    network = Network(layers, [hidden, hidden, output], rng.random(2), rng.random(2))
    rows = rng.normal(size=(9, 3)), rng.normal(size=(9, 2)), rng.random((9, 1))
    numeric = approx_fprime(
        network.flattened(), lambda flat: back_propagate(network.with_numbers(flat), *rows, 0.7)[0]
    )
    assert back_propagate(network, *rows, 0.7)[1] == pytest.approx(numeric, rel=1e-3, abs=1e-3)


def fitted(inputs, outputs, weights=None, **settings):
    examples = EncodedData(inputs.astype(np.float32), outputs, None, weights, seed=0)
    return NETWORK.fit(examples, NETWORK.defaults | settings)


@pytest.mark.parametrize("output", ACTIVATIONS)
def test_it_learns_a_curve_through_any_output_activation(output):
    inputs = np.random.default_rng(0).normal(size=(1200, 2))
    curve = np.abs(inputs[:, :1]) + 0.5 * inputs[:, 1:]
    curve -= curve.mean()
    predicted = fitted(inputs[:600], curve[:600], output=output).predict(inputs[600:], {})
    assert np.mean((predicted - curve[600:]) ** 2) < 0.15 * curve.var()


def test_it_does_not_memorise_noise():
    rng = np.random.default_rng(0)
    inputs, noise = rng.normal(size=(600, 40)), rng.normal(size=(200, 1))
    assert fitted(inputs[:200], noise, decay=0.03).predict(inputs[200:], {}).var() < 0.1


def test_rows_count_by_their_weights():
    inputs = np.tile(np.linspace(-1, 1, 200), 2)[:, None]
    outputs = inputs * np.repeat([1, -1], 200)[:, None]
    network = fitted(inputs, outputs, np.repeat([1.9, 0.1], 200))
    assert network.predict(np.array([[0.8]]), {})[0, 0] == pytest.approx(0.72, abs=0.1)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_network_is_stored_and_predicts_like_any_family(activation):
    settings = {"hidden": activation, "output": activation, "layers": 2}
    portfolio = [Strategy("network", settings, pooled=activation == "tansig")]
    options = Options(trials=1, families=["network"], portfolio=portfolio)
    model = fit_model(Dataset.from_frame(survey(300), CODEBOOK), options).model
    assert model.manifest.targets["strain"].members.keys() == {"0011N"}

    new = Dataset.from_frame(survey(300, seed=1), CODEBOOK).values
    predicted = Predictor(model).score(new[["trust", "trade", "hours"]].to_numpy())
    assert np.corrcoef(predicted["strain"][:, 0], new["strain"])[0, 1] > 0.65
