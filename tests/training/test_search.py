import numpy as np
import pytest

from tests.samples import with_design
from tests.training.problems import NUMBER, no_yes, noise_features, table_of
from toeboard.terminal import show_scores
from toeboard_training import fitting
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.ablation import leading_strategies
from toeboard_training.evaluation.cross_validation import Evaluation
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.portfolio import PORTFOLIO
from toeboard_training.search.plan import ROUND, Plan, Trial
from toeboard_training.strategy import Strategy

LINEAR = Options(families=["linear"])


def straight(rows=200):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    features = {"x": (NUMBER, x), **noise_features(rng, rows, 2)}
    return table_of(features, {"y": (NUMBER, x + rng.normal(size=rows))})


def test_where_the_portfolio_is_enough_the_sampler_gets_one_round():
    fitted = fit_model(straight())
    origins = [trial.from_portfolio for trial in fitted.trials]
    assert origins == [True] * len(PORTFOLIO) + [False] * ROUND
    assert "did not clearly improve" in fitted.model.manifest.search


def test_a_number_of_trials_is_kept_to():
    fitted = fit_model(straight(), Options(trials=9, families=["linear"]))
    assert len(fitted.trials) == 9
    assert "asked for" in fitted.model.manifest.search


def test_an_interaction_brings_in_deep_boosting_whose_trees_are_exported():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 300))
    dataset = table_of({"a": (NUMBER, a), "b": (NUMBER, b)}, {"y": (NUMBER, np.sin(2 * a) * b)})
    options = Options(trials=5, families=["linear", "catboost"])
    fitted = fit_model(dataset, options)
    deep = [trial.conditional for trial in fitted.trials]
    assert sum(deep) == 1
    assert fitted.weights[deep].sum() > 0.5
    assert fitted.model.manifest.targets["y"].skill > 0.7


@pytest.mark.parametrize("switches", [{"constructed": True}, {"linear_start": "offset"}])
def test_histogram_boosting_with_several_outputs_is_exported(switches):
    rng = np.random.default_rng(0)
    x = rng.normal(size=120)
    kinds = {"type": "nominal", "levels": ["a", "b", "c"]}
    kind = np.array(kinds["levels"])[np.digitize(x, [-0.5, 0.5])]
    strategy = Strategy("histogram", {"trees": 40, "leaves": 3}, **switches)
    options = Options(trials=1, families=["histogram"], portfolio=[strategy])
    fitted = fit_model(table_of({"x": (NUMBER, x)}, {"kind": (kinds, kind)}), options)
    assert fitted.model.manifest.targets["kind"].estimate > 0.9


@pytest.mark.parametrize(
    ("rows", "named", "searched"),
    [(200, {}, False), (1200, {}, True), (200, {"families": ["linear", "histogram"]}, True)],
)
def test_histogram_boosting_is_for_many_rows_unless_it_is_named(rows, named, searched):
    validation = fitting._cross_validation(TrainingData.from_dataset(straight(rows)), 0)
    plan = Plan(validation, Options(**named))
    assert ("histogram" in plan.space.families) == searched
    assert any(start.family == "histogram" for start in plan.starts) == bool(named)


def test_a_column_is_judged_by_the_models_that_the_ensemble_rests_on():
    strategies = [Strategy(family) for family in ("linear", "svm", "forest", "histogram")]
    weights = np.array([[0.0, 0.1], [0.05, 0.0], [0.0, 0.5], [0.95, 0.4]])
    found = leading_strategies(strategies, weights)
    assert [strategy.family for strategy in found] == ["linear", "histogram", "forest"]


@pytest.mark.parametrize(("share_found", "goes_on"), [(0.0, False), (0.9, True)])
def test_a_round_earns_the_next_by_improving_the_ensemble(share_found, goes_on):
    data = TrainingData.from_dataset(straight())
    validation = fitting._cross_validation(data, 0)
    plan, residuals = Plan(validation, LINEAR), data.truth - validation.baselines
    rng = np.random.default_rng(1)

    def trial(share, from_portfolio):
        deviations = share * residuals + rng.normal(0, 0.05, residuals.shape)
        return Trial(Evaluation(Strategy("linear"), deviations, 0), [], from_portfolio, False)

    trials = [trial(0.3, True) for _ in plan.starts]
    assert plan.next_batch(trials) == [None] * ROUND
    trials += [trial(share_found, False) for _ in range(ROUND)]
    assert bool(plan.next_batch(trials)) == goes_on


def risks(rows, seed, shift):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    hurt = (2 if shift == 0 else 0.8) * x + rng.logistic(size=rows) > shift
    return table_of({"x": (NUMBER, x)}, {"hurt": no_yes(hurt)})


@pytest.mark.parametrize(("shift", "beats_guessing"), [(0, True), (2.5, False)])
def test_a_model_that_ranks_well_but_labels_no_better_than_guessing_is_named(
    shift, beats_guessing, capsys
):
    dataset = risks(1500, 0, shift)
    fitted = fit_model(dataset, LINEAR)
    cards, hurt = fitted.model.manifest.targets, dataset.values.hurt
    found, predicted = cards["hurt"].accuracy, fitted.held_out["hurt"]
    assert cards["hurt"].beats_baseline
    assert found.guess_accuracy == pytest.approx(max(hurt.mean(), 1 - hurt.mean()))
    assert found.accuracy == pytest.approx((predicted.argmax(axis=1) == hurt).mean())
    labels = predicted[:, 1] >= cards["hurt"].threshold
    assert (found.label_accuracy or found.accuracy) == pytest.approx((labels == hurt).mean())
    assert found.beats_guessing == beats_guessing
    show_scores(cards)
    shown = capsys.readouterr().out
    assert f"{found.guess_accuracy:.0%}" in shown
    assert ("not shown to label better" in shown) != beats_guessing


def test_with_weights_the_commonest_class_is_the_populations():
    dataset = risks(400, 0, 0)
    weights = np.where(dataset.values.hurt == 1, 1.0, 4.0)
    fitted = fit_model(with_design(dataset, weights=weights), LINEAR)
    found, hurt = fitted.model.manifest.targets["hurt"].accuracy, dataset.values.hurt
    assert found.guess_accuracy == pytest.approx(np.average(hurt == 0, weights=weights))
    is_right = fitted.held_out["hurt"].argmax(axis=1) == hurt
    assert found.accuracy == pytest.approx(np.average(is_right, weights=weights))
