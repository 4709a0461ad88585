from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.training.problems import NO_YES, NUMBER, every_kind, no_yes, noise_features, table_of
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation, predict_rows
from toeboard_training.evaluation.folds import make_folds
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.portfolio import DEFAULT_FAMILIES
from toeboard_training.preprocessing.prepared import PreparedData
from toeboard_training.preprocessing.resampling import oversample
from toeboard_training.strategy import Strategy
from toeboard_training.workers import open_workers

TABLE = every_kind(100)
DATA = TrainingData.from_dataset(TABLE)


def quick(family):
    return {"trees": 40, "leaves": 3} if family == "histogram" else {}


def strategies(family):
    names = ("selection", "smote", "one_hot", "scaling", "pooled", "constructed")
    switches = dict.fromkeys(names, st.booleans())
    start = st.sampled_from(["none", "input", "offset"])
    return st.builds(
        Strategy, st.just(family), st.just(quick(family)), linear_start=start, **switches
    )


def evaluated(data, strategy, count=4):
    validation = CrossValidation(data, make_folds(data, count, 0), 0)
    with open_workers() as workers:
        return validation, validation.evaluate([strategy], workers)[0].deviations


@pytest.mark.parametrize("family", DEFAULT_FAMILIES)
@settings(max_examples=3)
@given(draws=st.data())
def test_a_rows_own_outcome_cannot_reach_its_prediction(family, draws):
    strategy = draws.draw(strategies(family))
    fold = make_folds(DATA, 4, 0)[0]
    outcomes = DATA.outcomes.copy()
    outcomes[fold.test] = outcomes[fold.test[::-1]]
    answers = DATA.answers.copy()
    answers[fold.test[1:]] = answers[fold.test[:0:-1]]
    answers[fold.test[1:], 1] += 100
    results = []
    with open_workers() as workers:
        for data in (DATA, replace(DATA, outcomes=outcomes, answers=answers)):
            (evaluation,) = CrossValidation(data, [fold], 0).evaluate([strategy], workers)
            results.append(evaluation.deviations[fold.test[0]])
    assert np.abs(results[0]).max() > 0
    assert results[0] == pytest.approx(results[1], abs=1e-9)


@pytest.mark.parametrize("family", DEFAULT_FAMILIES)
def test_pure_noise_stays_at_chance_with_smote_and_selection_on(family):
    rng = np.random.default_rng(1)
    targets = {name: no_yes(rng.random(200) < 0.2) for name in "abcd"}
    data = TrainingData.from_dataset(table_of(noise_features(rng, 200, 80), targets))
    validation, deviations = evaluated(
        data, Strategy(family, quick(family), selection=True, smote=True)
    )
    assert np.mean([validation.score(t, deviations).value for t in range(4)]) < 0.57


@pytest.mark.parametrize("family", DEFAULT_FAMILIES)
def test_smote_leaves_the_average_probability_where_it_was(family):
    rng = np.random.default_rng(2)
    hours = rng.normal(size=600)
    features = {"hours": (NUMBER, hours), **noise_features(rng, 600, 3)}
    rare = {"hurt": no_yes(1.5 * hours + rng.logistic(size=600) > 3)}
    data = TrainingData.from_dataset(table_of(features, rare))
    validation, deviations = evaluated(data, Strategy(family, quick(family), smote=True))
    predicted = validation.predictions(0, np.arange(600), deviations)
    assert predicted[:, 1].mean() == pytest.approx(data.baseline[1], abs=0.03)
    assert validation.score(0, deviations).value > 0.7


@pytest.mark.parametrize("kinds", [(NO_YES, NO_YES), (NUMBER, NUMBER), (NO_YES, NUMBER)])
@pytest.mark.parametrize("cases", [2, 9])
def test_smote_suits_the_columns_and_a_tiny_class(kinds, cases):
    rng = np.random.default_rng(3)
    features = {
        f"x{n}": no_yes(rng.random(40) < 0.5) if kind is NO_YES else (NUMBER, rng.random(40))
        for n, kind in enumerate(kinds)
    }
    data = TrainingData.from_dataset(table_of(features, {"hurt": no_yes(np.arange(40) < cases)}))
    answers, classes, weights = oversample(data, 0, seed=0)
    assert (classes == 1).sum() == (classes == 0).sum() == 40 - cases
    assert weights[classes == 1].sum() == pytest.approx(cases)
    assert (set(answers[:, 0]) <= {0, 1}) == (kinds[0] is NO_YES)


def test_leave_one_out_scores_a_constant_model_at_chance_not_zero():
    constant = {"x": (NUMBER, np.ones(30))}
    data = TrainingData.from_dataset(table_of(constant, {"hurt": no_yes(np.arange(30) < 10)}))
    validation, deviations = evaluated(data, Strategy("linear"), count=30)
    assert validation.score(0, deviations).value == 0.5


def test_strategies_that_share_a_fit_predict_as_they_would_alone():
    shared = [
        Strategy("catboost", {"trees": trees}, scaling=scaling)
        for trees in (50, 80)
        for scaling in (False, True)
    ]
    together = predict_rows(PreparedData(DATA, 0), DATA.answers, shared)
    for strategy, (deviations, _) in zip(shared, together, strict=True):
        ((alone, _),) = predict_rows(PreparedData(DATA, 0), DATA.answers, [strategy])
        assert deviations == pytest.approx(alone, abs=1e-12)
    assert not np.allclose(together[0][0], together[2][0], atol=0.02)


@pytest.mark.parametrize("family", DEFAULT_FAMILIES)
@settings(max_examples=2)
@given(draws=st.data())
def test_any_strategy_exports_to_a_graph_that_passes_its_check(family, draws):
    options = Options(trials=1, families=[family], portfolio=[draws.draw(strategies(family))])
    cards = fit_model(TABLE, options).model.manifest.targets
    assert all(code.endswith(Strategy(family).code[-1]) for code in cards["strain"].members)
    assert cards["strain"].estimate > 0.2
