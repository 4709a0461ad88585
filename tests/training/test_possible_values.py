import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.training.problems import NUMBER, no_yes, noise_features, table_of
from toeboard_core.inference.predictor import Predictor
from toeboard_training.data import TrainingData
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.preprocessing.link import choose_transforms
from toeboard_training.preprocessing.ranges import answer_ranges
from toeboard_validation.loading import load

QUICK = Options(trials=2, families=["linear"])


def amounts(rows, seed):
    rng = np.random.default_rng(seed)
    x, age = rng.normal(size=rows), rng.integers(18, 66, rows)
    targets = {
        "cost": (NUMBER, np.exp(7 + 1.2 * x + rng.normal(size=rows))),
        "score": (NUMBER, np.clip(80 + 18 * x + rng.normal(0, 5, rows), 0, 100).round()),
        "unreached": (NUMBER, np.clip(60 + 11 * x + rng.normal(0, 2, rows), 0, 100)),
    }
    return table_of({"x": (NUMBER, x), "age": (NUMBER, age)}, targets), np.exp(7.5 + 1.2 * x)


@pytest.fixture(scope="module")
def fitted():
    return fit_model(amounts(500, 0)[0], QUICK)


def test_a_skewed_cost_is_predicted_near_its_mean_at_every_size(fitted):
    fresh, means = amounts(4000, 1)
    predicted = Predictor(fitted.model).predict(fresh.values)
    fifths = pd.qcut(means, 5)
    ratios = predicted["cost"].groupby(fifths).mean() / pd.Series(means).groupby(fifths).mean()
    assert ratios.between(0.75, 1.3).all()
    assert predicted["cost"].min() > 0
    assert fresh.values["cost"].between(predicted["cost:low"], predicted["cost:high"]).mean() > 0.86
    assert np.nanmin(fitted.held_out["cost"]) > 0


def test_a_score_stays_on_its_scale_whether_or_not_anyone_reached_the_top(fitted):
    rows = pd.DataFrame({"x": np.linspace(-4, 4, 50), "age": 40})
    predicted = Predictor(fitted.model).predict(rows).filter(regex="score|unreached")
    assert (predicted.min(axis=None) >= 0, predicted.max(axis=None)) == (True, 100)


def test_a_skewed_target_that_is_linear_keeps_its_own_scale():
    rng = np.random.default_rng(0)
    x = rng.exponential(size=300)
    targets = {
        "linear": (NUMBER, 10 * x + rng.random(300)),
        "curved": (NUMBER, np.exp(x + rng.normal(0, 0.3, 300))),
        "signed": (NUMBER, np.exp(x) - 3),
    }
    data = TrainingData.from_dataset(table_of({"x": (NUMBER, x)}, targets))
    assert choose_transforms(data, 0) == {1: "log"}


def test_an_answer_far_outside_the_training_data_gets_a_problem(fitted):
    ages = [999, 120, 0, 16, 70, None]
    problems = Predictor(fitted.model).predict(pd.DataFrame({"x": 0.0, "age": ages}))["problem"]
    assert problems.str.contains('"age": the answer is far outside').tolist() == [1, 1, 1, 0, 0, 0]
    assert "999" not in problems[0]


@given(seed=st.integers(0, 1000), strays=st.integers(0, 30), unit=st.sampled_from([1e-3, 1, 1e4]))
def test_codes_among_the_training_answers_do_not_stretch_the_range(seed, strays, unit):
    ages = np.random.default_rng(seed).integers(18, 66, 200)
    answers = np.r_[ages, np.full(strays, 999)] * unit
    dataset = table_of({"age": (NUMBER, answers)}, {"y": (NUMBER, answers)})
    low, high = answer_ranges(TrainingData.from_dataset(dataset))["age"]
    assert 0 <= low <= ages.min() * unit
    assert ages.max() * unit < high < 130 * unit


@pytest.mark.parametrize("dtype", [bool, "boolean", object, "category"])
def test_a_boolean_target_comes_back_as_booleans(dtype):
    x = np.random.default_rng(0).normal(size=120)
    frame = pd.DataFrame({"x": x, "hurt": pd.Series(x + np.roll(x, 1) > 0).astype(dtype)})
    predictor = Predictor(fit_model(load(frame, targets=["hurt"]).for_training(), QUICK).model)
    predicted = predictor.predict(pd.DataFrame({"x": [-2, 2]}))
    assert (predicted["hurt"].dtype, predicted["hurt"].tolist()) == (bool, [False, True])
    assert predicted["hurt:true"].is_monotonic_increasing
    spoilt = predictor.predict(pd.DataFrame({"x": [2, "?!"]}))["hurt"]
    assert (spoilt.dtype, spoilt.tolist()) == ("boolean", [True, pd.NA])


def test_the_words_true_and_false_stay_words():
    x = np.random.default_rng(0).normal(size=120)
    frame = pd.DataFrame({"x": x, "hurt": np.where(x + np.roll(x, 1) > 0, "TRUE", "FALSE")})
    predictor = Predictor(fit_model(load(frame, targets=["hurt"]).for_training(), QUICK).model)
    assert predictor.predict(pd.DataFrame({"x": [2]}))["hurt"].tolist() == ["TRUE"]


def test_two_leaks_that_stand_in_for_each_other_are_named_together():
    rng = np.random.default_rng(0)
    hurt = rng.random(400) < 0.4
    harm = 2 * hurt + rng.normal(size=400)
    leaks = {name: (NUMBER, harm + rng.normal(0, 0.4, 400)) for name in ("days", "claim")}
    dataset = table_of(noise_features(rng, 400, 6) | leaks, {"hurt": no_yes(hurt)})
    rest = fit_model(dataset, QUICK).model.manifest.targets["hurt"].dominant
    assert ({rest.column, *rest.related}, rest.low < 0.5) == ({"days", "claim"}, True)


def test_only_a_column_that_carries_most_of_the_skill_is_named():
    rng = np.random.default_rng(0)
    features = noise_features(rng, 500, 9)
    answers = np.column_stack([column for _, column in features.values()]) - 3
    targets = {
        "one": no_yes(1.2 * answers[:, 6] + rng.logistic(size=500) > 0),
        "many": no_yes(0.6 * answers[:, :5].sum(axis=1) + rng.logistic(size=500) > 0),
    }
    cards = fit_model(table_of(features, targets), QUICK).model.manifest.targets
    assert (cards["many"].beats_baseline, cards["many"].dominant) == (True, None)
    assert cards["one"].dominant.column == "q6"
    assert cards["one"].dominant.low < 0.5 < cards["one"].dominant.high < cards["one"].low


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_true_and_false_in_a_file_come_back_as_pandas_reads_them(ending, tmp_path):
    x = np.random.default_rng(0).normal(size=120)
    frame, path = pd.DataFrame({"x": x, "hurt": x + np.roll(x, 1) > 0}), tmp_path / f"a.{ending}"
    (frame.to_csv if ending == "csv" else frame.to_excel)(path, index=False)
    predictor = Predictor(fit_model(load(path, targets=["hurt"]).for_training(), QUICK).model)
    assert predictor.predict(pd.DataFrame({"x": [-2, 2]}))["hurt"].tolist() == [False, True]
