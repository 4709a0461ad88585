import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from tests.training.problems import NUMBER, noise_features, table_of
from toeboard_training.data import TrainingData
from toeboard_training.fitting import fit_model
from toeboard_training.member import fit_member
from toeboard_training.options import Options
from toeboard_training.preprocessing.prepared import PreparedData
from toeboard_training.strategy import Strategy

ROWS = 1500


def constructed(features, outcome):
    data = TrainingData.from_dataset(table_of(features, {"y": (NUMBER, outcome)}))
    training = PreparedData(data, 0)
    (submodel,) = fit_member(training, Strategy("linear", constructed=True)).submodels
    return submodel.construction.transform(training.encoded)


@pytest.mark.parametrize("combine", [np.add, np.subtract, np.multiply, np.divide])
def test_the_combination_that_drives_the_outcome_is_found(combine):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 20, size=(2, ROWS))
    hidden = combine(a, b)
    low, high = np.quantile(hidden, [0.3, 0.7])
    outcome = ((low < hidden) & (hidden < high)) + rng.normal(0, 0.3, ROWS)
    features = {"a": (NUMBER, a), "b": (NUMBER, b), **noise_features(rng, ROWS, 3)}
    first_pair = constructed(features, outcome)[:, 1]
    assert abs(spearmanr(first_pair, hidden).statistic) > 0.995


def test_a_month_and_its_days_make_a_date():
    rng = np.random.default_rng(0)
    month, day = rng.integers(1, 13, ROWS), rng.integers(1, 29, ROWS)
    date = 28 * month + day
    outcome = np.sin(date / 7) + rng.normal(0, 0.3, ROWS)
    found = constructed({"month": (NUMBER, month), "day": (NUMBER, day)}, outcome)
    assert abs(spearmanr(found[:, 1], date).statistic) > 0.9999


def test_an_additive_outcome_gets_no_pairs_and_levels_are_put_in_order():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, ROWS))
    trade, effects = rng.integers(6, size=ROWS), np.array([3, 0, 5, 1, 4, 2])
    trades = {"type": "nominal", "levels": list("abcdef")}
    features = {"a": (NUMBER, a), "b": (NUMBER, b)}
    features["trade"] = trades, np.array(trades["levels"])[trade]
    found = constructed(features, np.tanh(a) + b + effects[trade] + rng.normal(size=ROWS))
    assert found.shape[1] == 2
    assert abs(spearmanr(found[:, 1], effects[trade]).statistic) == pytest.approx(1)


@settings(max_examples=4)
@given(seed=st.integers(0, 1000), unit=st.sampled_from([1e-6, 0.25, 1e9]))
def test_ties_and_extreme_units_pass_the_exports_check(seed, unit):
    rng = np.random.default_rng(seed)
    a, b = 2.0 ** rng.integers(-3, 4, size=(2, 200)) * unit
    features = {"a": (NUMBER, a), "b": (NUMBER, b), "twin": (NUMBER, 3 * a)}
    dataset = table_of(features, {"y": (NUMBER, (a == b) + rng.normal(0, 0.1, 200))})
    strategy = Strategy("forest", {"input_share": 0.7}, constructed=True)
    fitted = fit_model(dataset, Options(trials=1, families=["forest"], portfolio=[strategy]))
    assert fitted.model.manifest.targets["y"].skill > 0.5
