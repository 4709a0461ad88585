import time
from dataclasses import replace

import numpy as np
import pytest

from tests.samples import with_design
from tests.training.problems import NUMBER, every_kind, no_yes, noise_features, table_of
from toeboard_core.errors import DataError, ModelError
from toeboard_core.inference.predictor import Predictor
from toeboard_stats import metrics
from toeboard_training import fitting
from toeboard_training.data import TrainingData, check_learnable
from toeboard_training.families.forest import Forest
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options

LINEAR = Options(trials=2, families=["linear"])


@pytest.fixture(scope="module")
def fitted():
    return fit_model(every_kind(250), Options(trials=12))


def predict(model, dataset):
    answers = dataset.values[list(model.manifest.encoding.features)].to_numpy()
    return Predictor(model).predict_values(answers)


def test_every_kind_of_target_is_learnt_and_scored_near_its_true_score(fitted):
    fresh = TrainingData.from_dataset(every_kind(4000, seed=1))
    predicted = Predictor(fitted.model).score(fresh.answers)
    for target, span, outcome in zip(fresh.targets, fresh.spans, fresh.outcomes.T, strict=True):
        card, known = fitted.model.manifest.targets[target.name], ~np.isnan(outcome)
        truth, guess = fresh.truth[known, span], predicted[target.name][known]
        skill = metrics.skill(truth, guess, np.array(card.baseline))
        assert card.beats_baseline
        assert skill > 0.1
        true_score = metrics.auc(truth, guess) if card.metric == "auc" else skill
        standard_error = (card.high - card.low) / 4
        assert abs(card.estimate - true_score) < 3 * standard_error < 0.2


def test_labels_and_prediction_intervals_do_what_the_card_says(fitted):
    fresh = every_kind(4000, seed=1, gaps=0.05)
    columns, card = predict(fitted.model, fresh), fitted.model.manifest.targets["hurt"]
    assert ((columns["hurt"] == "yes") == (columns["hurt:yes"] >= card.threshold)).all()
    assert (columns["hurt"] == "yes")[fresh.values["hurt"] == 1].mean() > 0.65
    assert 0 < columns["event:drowning"].max() < 0.01
    inside = fresh.values["strain"].between(columns["strain:low"], columns["strain:high"])
    assert 0.85 < inside[fresh.values["strain"].notna()].mean() < 0.95


def test_every_answered_row_has_a_held_out_prediction(fitted):
    for name, predictions in fitted.held_out.items():
        answered = every_kind(250).values[name].notna()
        assert (np.isfinite(predictions).all(axis=1) == answered).all()
        assert fitted.model.manifest.targets[name].rows == answered.sum()


def test_a_stopped_search_resumes_to_the_model_of_an_unbroken_one(tmp_path):
    dataset, options = every_kind(80), Options(trials=9, families=["linear", "svm"])

    def stop(stage, share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_model(dataset, replace(options, checkpoints=tmp_path), stop)
    resumed = fit_model(dataset, replace(options, checkpoints=tmp_path))
    assert [trial.resumed for trial in resumed.trials[:3]] == [True] * 3
    assert not resumed.trials[-1].resumed
    assert resumed.model.graph == fit_model(dataset, options).model.graph
    other = fit_model(every_kind(80, seed=1), replace(LINEAR, checkpoints=tmp_path))
    assert not any(trial.resumed for trial in other.trials)


def test_a_deadline_that_has_passed_still_gives_a_model():
    assert len(fit_model(every_kind(80), Options(deadline=time.monotonic())).trials) == 1


@pytest.mark.parametrize("nested", [False, True])
def test_pure_noise_is_scored_at_chance_and_beats_no_baseline(nested):
    rng = np.random.default_rng(0)
    targets = {name: no_yes(rng.random(200) < 0.25) for name in "abcd"}
    dataset = table_of(noise_features(rng, 200, 40), targets | {"e": (NUMBER, rng.random(200))})
    options = Options(trials=2 if nested else 16, families=["linear"], nested=nested)
    cards = fit_model(dataset, options).model.manifest.targets
    assert not any(card.beats_baseline for card in cards.values())
    assert np.mean([cards[name].estimate for name in "abcd"]) < 0.55
    assert cards["e"].estimate < 0.02


def test_a_model_that_only_recognises_the_site_gets_no_credit_when_sites_are_declared():
    rng = np.random.default_rng(0)
    site = np.arange(300) % 15
    features = {
        f"x{n}": (NUMBER, rng.normal(size=15)[site] + rng.normal(0, 0.1, 300)) for n in range(20)
    }
    dataset = table_of(features, {"hurt": no_yes(rng.random(300) < rng.beta(0.5, 0.5, 15)[site])})
    naive = fit_model(dataset, LINEAR).model.manifest.targets["hurt"]
    grouped = fit_model(with_design(dataset, clusters=site), LINEAR).model.manifest.targets["hurt"]
    assert naive.beats_baseline
    assert not grouped.beats_baseline
    assert grouped.low < 0.5
    assert grouped.high - grouped.low > 2 * (naive.high - naive.low)


def test_a_class_of_two_is_named_kept_and_never_looks_certain():
    rng = np.random.default_rng(0)
    hours = np.r_[9, 10, rng.normal(size=78)]
    dataset = table_of({"hours": (NUMBER, hours)}, {"fatal": no_yes(np.arange(80) < 2)})
    (note,) = check_learnable(TrainingData.from_dataset(dataset))
    assert '"fatal"' in note
    assert '"yes" has only 2 rows' in note
    card = fit_model(dataset, Options(trials=9)).model.manifest.targets["fatal"]
    assert not card.beats_baseline
    assert card.low < 0.7


def test_too_few_rows_are_refused():
    with pytest.raises(DataError, match="too few"):
        fit_model(every_kind(15))


@pytest.mark.parametrize("typed", [400, 4e30])
def test_one_mistyped_number_spoils_no_trial_for_the_other_rows(typed):
    clean, dataset = every_kind(200, gaps=0), every_kind(200, gaps=0)
    dataset.values.loc[0, "hours"] = typed
    strain = clean.values["strain"].to_numpy()

    def errors(rows):
        trials = fit_model(rows, LINEAR).trials
        return [np.var((strain - trial.evaluation.deviations[:, -1])[1:]) for trial in trials]

    assert errors(dataset) == pytest.approx(errors(clean), rel=0.15)


def test_past_the_row_limits_a_sample_is_used_and_the_card_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_FITTED_ROWS", 400)
    monkeypatch.setattr(fitting, "MAX_SEARCHED_ROWS", 250)
    dataset = every_kind(500, gaps=0)
    result = fit_model(dataset, LINEAR)
    assert result.model.manifest.rows == 400
    assert "random 250 rows" in result.model.manifest.validation
    scored = np.isfinite(result.held_out["strain"][:, 0])
    assert scored.sum() == 250
    assert (
        np.corrcoef(result.held_out["strain"][scored, 0], dataset.values["strain"][scored])[0, 1]
        > 0.7
    )


def test_an_export_that_differs_from_its_source_is_refused(monkeypatch):
    export = Forest.export
    monkeypatch.setattr(Forest, "export", lambda self, *rest: export(Forest(self.trees[1:]), *rest))
    with pytest.raises(ModelError, match="differs from the fitted one"):
        fit_model(every_kind(80), Options(trials=1, families=["forest"]))


def strain_answered(where):
    dataset = every_kind(len(where), gaps=0)
    dataset.values.loc[~where, "strain"] = np.nan
    return dataset


@pytest.mark.parametrize("alone", [False, True])
def test_a_target_answered_at_one_site_trains_and_claims_nothing(alone):
    site = np.arange(160) % 4
    dataset = with_design(strain_answered(site == 0), clusters=site)
    if alone:
        dataset.values.loc[site > 0, ["hurt", "event", "worry"]] = np.nan
    assert any(
        "one group only" in note for note in check_learnable(TrainingData.from_dataset(dataset))
    )
    manifest = fit_model(dataset, LINEAR).model.manifest
    assert not manifest.targets["strain"].beats_baseline
    interval = manifest.intervals["strain"]
    assert all(30 < np.median(side) < 250 for side in (interval.below, interval.above))


def test_a_target_first_asked_in_a_later_period_is_scored_from_then_on():
    day = np.arange(240)
    dataset = with_design(strain_answered(day >= 120), times=np.datetime64("2020-01-01") + day)
    result = fit_model(dataset, LINEAR)
    assert np.nanmin(result.held_out["strain"]) > 700
    assert result.model.manifest.targets["strain"].estimate > 0.4


def test_nested_validation_works_with_two_sites():
    dataset = with_design(every_kind(120), clusters=np.arange(120) % 2)
    cards = fit_model(dataset, replace(LINEAR, nested=True)).model.manifest.targets
    assert cards["strain"].estimate > 0.3


def test_a_count_is_never_predicted_to_be_negative_but_a_change_can_be():
    rng = np.random.default_rng(0)
    x = rng.normal(size=150)
    targets = {"cuts": (NUMBER, rng.poisson(np.exp(x - 1))), "change": (NUMBER, x)}
    dataset = table_of({"x": (NUMBER, x)}, targets)
    columns = predict(fit_model(dataset, LINEAR).model, dataset)
    assert columns["cuts"].min() > columns["cuts:low"].min() == 0
    assert columns["change"].min() < -1


def test_the_positive_level_may_be_listed_first():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    hurt = x + rng.normal(0, 0.5, 200) > 1
    column, answers = no_yes(hurt)
    declared = column | {"levels": ["yes", "no"], "positive": "yes"}
    dataset = table_of({"x": (NUMBER, x)}, {"hurt": (declared, answers)})
    model = fit_model(dataset, LINEAR).model
    assert model.manifest.targets["hurt"].threshold == pytest.approx(hurt.mean())
    assert ((predict(model, dataset)["hurt"] == "yes") == hurt).mean() > 0.75


def test_in_time_order_following_a_drift_does_not_inflate_r2():
    rng = np.random.default_rng(0)
    late = np.arange(400) >= 120
    hours = rng.normal(size=400) + 4 * late
    strain = hours + rng.normal(size=400)
    dataset = table_of({"hours": (NUMBER, hours)}, {"strain": (NUMBER, strain)})
    days = np.datetime64("2020-01-01") + np.arange(400).astype("timedelta64[D]")
    card = fit_model(with_design(dataset, times=days), LINEAR).model.manifest.targets["strain"]
    assert card.estimate == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("fall", [0.0, 2.5])
def test_after_a_drift_predictions_are_at_the_latest_level_and_earn_no_skill_for_it(fall):
    rng = np.random.default_rng(0)
    hours, is_late = rng.normal(size=1000), np.arange(1000) >= 500
    hurt = hours + 1 - fall * is_late + rng.logistic(size=1000) > 0
    dataset = table_of({"hours": (NUMBER, hours)}, {"hurt": no_yes(hurt)})
    days = np.datetime64("2020-01-01") + np.arange(1000).astype("timedelta64[D]")
    model = fit_model(with_design(dataset, times=days), LINEAR).model
    predicted = Predictor(model).score(hours[:, None])["hurt"][:, 1]
    assert predicted.mean() == pytest.approx(hurt[is_late].mean(), abs=0.09)
    assert ("has drifted" in model.manifest.validation) == bool(fall)
    assert model.manifest.targets["hurt"].beats_baseline
    assert model.manifest.targets["hurt"].skill < 0.22
