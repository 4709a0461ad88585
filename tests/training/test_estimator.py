"""The scikit-learn estimators, used as a notebook would use them."""

import pickle
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.inspection import partial_dependence
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import toeboard
from tests.training.problems import LIKERT, NO_YES, NUMBER
from toeboard import ToeboardClassifier, ToeboardError, ToeboardRegressor
from toeboard_core.codebook import Codebook

QUICK = {"trials": 1, "families": "linear"}
FEATURES = ["trust", "hours", "trade"]
COLUMNS = {
    "trust": LIKERT,
    "hours": NUMBER,
    "trade": {"type": "nominal", "levels": ["mason", "roofer", "welder"]},
}

FEW_ROWS = "it fits fewer than the 20 rows that an honest score needs"
LEAK = "each of its features gives the target away, so the gate sets all aside"
NOT_VALUE_ERROR = "the data is refused, but with a ToeboardError and not a ValueError"
EXPECTED_FAILURES = {
    "check_classifier_data_not_an_array": FEW_ROWS,
    "check_fit2d_1feature": FEW_ROWS,
    "check_n_features_in_after_fitting": FEW_ROWS,
    "check_regressor_multioutput": FEW_ROWS,
    "check_regressors_no_decision_function": FEW_ROWS,
    "check_sample_weights_pandas_series": FEW_ROWS,
    "check_sample_weights_not_an_array": FEW_ROWS,
    "check_sample_weights_shape": FEW_ROWS,
    "check_sample_weights_not_overwritten": FEW_ROWS,
    "check_classifiers_one_label_sample_weights": FEW_ROWS,
    "check_sample_weight_equivalence_on_dense_data": "a sampling weight is not a count of rows",
    "check_classifiers_classes": LEAK,
    "check_estimators_pickle": LEAK,
    "check_pipeline_consistency": LEAK,
    "check_classifiers_one_label": NOT_VALUE_ERROR,
    "check_classifiers_regression_target": NOT_VALUE_ERROR,
    "check_fit2d_1sample": NOT_VALUE_ERROR,
    "check_supervised_y_no_nan": NOT_VALUE_ERROR,
    "check_classifier_multioutput": "a binary label is cut at the training share, not at a half",
}


def survey(rows=150, seed=0):
    rng = np.random.default_rng(seed)
    trust, hours = rng.integers(1, 6, rows), rng.normal(40, 8, rows).round(2)
    risk = (3 - trust) / 1.2 + (hours - 40) / 8
    return pd.DataFrame(
        {
            "trust": trust,
            "hours": hours,
            "trade": rng.choice(COLUMNS["trade"]["levels"], rows),
            "hurt": np.where(risk + rng.logistic(size=rows) > 1, "yes", "no"),
            "worry": np.clip(np.round(3 + risk + rng.normal(size=rows)), 1, 5).astype(int),
            "strain": (50 + 5 * risk + rng.normal(0, 4, rows)).round(2),
        }
    )


def codebook(**more):
    return Codebook(name="survey", columns=COLUMNS | more)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [ToeboardClassifier(**QUICK), ToeboardRegressor(**QUICK)],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("is_drafted", [True, False])
def test_predictions_and_scores_are_those_of_train(is_drafted, tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path))
    frame, new = survey(), survey(30, seed=1)[FEATURES]
    frame["site"] = [f"S{row % 12}" for row in range(len(frame))]
    book = None if is_drafted else codebook(hurt=NO_YES, strain=NUMBER, site={"role": "group"})
    kind, target = (ToeboardClassifier, "hurt") if is_drafted else (ToeboardRegressor, "strain")
    if book:
        book = book.with_columns({"hurt": {"role": "ignore"}})
    search = {"trials": 4, "families": ("linear", "forest")}

    trained = toeboard.train(
        frame[[*FEATURES, "site", target]], book, target=target, seed=7, **search
    )
    served = toeboard.load(trained.model).predict(new)
    model = kind(book, random_state=7, **search).fit(frame[FEATURES], frame[target], frame["site"])

    assert model.predict(new).tolist() == served[target].tolist()
    if is_drafted:
        np.testing.assert_allclose(model.predict_proba(new), served[["hurt:no", "hurt:yes"]])
    card = trained.targets[target]
    shown = model.scores_.loc[target, ["estimate", "low", "high"]]
    assert shown.tolist() == [card.estimate, card.low, card.high]


def test_fitting_writes_nothing_and_survives_pickle_and_clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A folder that does not exist, so that even a temporary file would fail.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    for name in ("TOEBOARD_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    frame = survey()
    X, y = frame[FEATURES], frame["hurt"]
    model = ToeboardClassifier(codebook(hurt=NO_YES), **QUICK).fit(X, y)
    assert not list(tmp_path.iterdir())
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


def test_every_row_has_its_place_in_the_out_of_fold_output():
    frame = survey().astype({"trust": object}).set_axis(np.arange(150)[::-1] * 2)
    frame.iloc[3, 0], frame.iloc[10:12, -1] = "often", np.nan
    with pytest.warns(UserWarning, match="1 set aside"):
        model = ToeboardRegressor(codebook(), **QUICK).fit(frame[FEATURES], frame["strain"])

    status = model.oof_status_["strain"]
    assert status.index.equals(frame.index)
    assert status[status != "scored"].tolist() == ["set aside", "no target", "no target"]
    assert np.flatnonzero(np.isnan(model.oof_prediction_)).tolist() == [3, 10, 11]
    scored = (status == "scored").to_numpy()
    r2 = r2_score(frame["strain"][scored], model.oof_prediction_[scored])
    assert r2 == pytest.approx(model.scores_.loc["strain", "estimate"], abs=0.05)


def test_its_warnings_are_shown_in_a_fresh_interpreter(tmp_path):
    """pytest catches warnings itself, so it cannot see that a library has silenced them."""
    survey().assign(copy=lambda frame: frame["strain"]).to_csv(tmp_path / "s.csv", index=False)
    code = (
        "import pandas, toeboard; X = pandas.read_csv('s.csv'); y = X.pop('strain'); "
        "toeboard.ToeboardRegressor(trials=1).fit(X, y)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert 'UserWarning: Not used as features: "copy"' in done.stderr


def test_a_class_that_is_taken_for_a_missing_code_is_not_dropped_silently():
    frame = survey()
    y = frame["worry"].mask(frame.index < 20, 99)
    with pytest.warns(UserWarning, match='"worry" that are read as no answer: 20'):
        model = ToeboardClassifier(**QUICK).fit(frame[FEATURES], y)
    assert model.classes_.tolist() == [1, 2, 3, 4, 5]


def test_the_earliest_rows_of_a_dated_table_are_not_tested():
    frame = survey().assign(date=pd.date_range("2020-01-01", periods=150, freq="W"))
    model = ToeboardRegressor(**QUICK).fit(frame[[*FEATURES, "date"]], frame["strain"])
    assert model.oof_status_["strain"].tolist() == ["not tested"] * 60 + ["scored"] * 90


def test_repeated_rows_earn_no_score():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.integers(1, 6, (60, 30)), (3, 1)), np.tile(rng.random(60).round(), 3)
    model = ToeboardRegressor(trials=2, families="forest").fit(X, y)
    assert r2_score(y, model.oof_prediction_) < 0.1
    assert not model.scores_["beats_baseline"].any()


def test_groups_stay_on_one_side_of_every_fold():
    rng, sites = np.random.default_rng(0), np.repeat(np.arange(15), 10)
    X = rng.normal(size=(15, 30))[sites] + rng.normal(0, 0.5, (150, 30))
    y = rng.normal(size=15)[sites] + rng.normal(0, 0.3, 150)
    scores = [
        ToeboardRegressor(**QUICK).fit(X, y, groups).scores_.loc["y", "estimate"]
        for groups in (None, sites)
    ]
    assert scores[0] > 0.6 > 0.3 > scores[1]


def test_the_gate_does_not_swap_the_given_groups_for_better_ones():
    frame, rng = survey(300), np.random.default_rng(1)
    batch = rng.integers(20, size=300)
    X = frame[FEATURES].assign(batch=[f"B{each}" for each in batch])
    y = frame["strain"] + rng.normal(0, 20, 20)[batch]
    groups = pd.Series(np.arange(300) % 10, name="wave")
    assert ToeboardRegressor(**QUICK).fit(X, y).codebook_.column_with_role("group") == "batch"
    model = ToeboardRegressor(**QUICK).fit(X, y, groups)
    assert model.codebook_.column_with_role("group") == "groups"


def test_a_leak_is_set_aside_under_a_draft_and_refused_under_a_codebook():
    frame = survey()
    X, y = frame[FEATURES].assign(copy=frame["hurt"]), frame["hurt"]
    with pytest.warns(UserWarning, match='Not used as features: "copy"'):
        assert ToeboardClassifier(**QUICK).fit(X, y).scores_.loc["hurt", "estimate"] < 0.95
    with pytest.raises(ToeboardError, match="gives away"):
        ToeboardClassifier(codebook(copy=NO_YES), **QUICK).fit(X, y)


@pytest.mark.parametrize(
    "labels", [(False, True), (20, 10), (1.0, 0.0), (-1, 1), ("safe", "harmed"), (1, 3, 5)]
)
def test_classes_are_the_labels_of_y_in_sorted_order(labels):
    frame = survey()
    codes = pd.qcut(frame["strain"], len(labels), labels=False)
    y = np.array(labels)[codes]
    model = ToeboardClassifier(**QUICK).fit(frame[FEATURES], y)
    np.testing.assert_array_equal(model.classes_, np.unique(y))
    assert model.score(frame[FEATURES], y) > 0.6
    last = model.classes_.tolist().index(labels[-1])
    for probabilities in (model.predict_proba(frame[FEATURES]), model.oof_proba_):
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        assert roc_auc_score(y == labels[-1], probabilities[:, last]) > 0.8


def test_several_targets_come_in_the_order_of_y():
    frame = survey()
    X, book = frame[FEATURES], codebook(hurt=NO_YES, worry=LIKERT)
    classifier = ToeboardClassifier(book, **QUICK).fit(X, frame[["worry", "hurt"]])
    assert [each.shape for each in classifier.predict_proba(X)] == [(150, 5), (150, 2)]
    assert [set(each) for each in classifier.predict(X).T] == [{1, 2, 3, 4, 5}, {"no", "yes"}]
    regressor = ToeboardRegressor(**QUICK).fit(X, frame[["strain", "worry"]])
    assert regressor.scores_["metric"].to_dict() == {"strain": "r2", "worry": "r2"}
    assert regressor.score(X, frame[["strain", "worry"]]) > 0.5


def test_a_codebook_derives_cut_and_scale_targets_from_y():
    frame = survey()
    X, items = frame[FEATURES], pd.DataFrame({"a": frame["worry"], "b": survey(seed=1)["worry"]})
    cut = ToeboardClassifier(codebook(strain=NUMBER | {"cut": 50}), **QUICK).fit(X, frame["strain"])
    assert cut.classes_.tolist() == ["no", "yes"]
    assert roc_auc_score(frame["strain"] >= 50, cut.oof_proba_[:, 1]) > 0.8
    scales = {"mood": {"items": ["a", "b"], "role": "target"}}
    book = Codebook(name="survey", columns=COLUMNS | {"a": LIKERT, "b": LIKERT}, scales=scales)
    assert ToeboardRegressor(book, **QUICK).fit(X, items).score(X, items.mean(axis=1)) > 0.2


def test_scikit_learns_tools_take_it():
    frame = survey().astype({"trust": float})
    X, y = frame[FEATURES], frame["hurt"]
    # This recodes y as an unnamed array of 0 and 1, which the codebook's levels do not cover.
    model = ToeboardClassifier(codebook(hurt=NO_YES | {"role": "target"}), **QUICK)
    assert (
        roc_auc_score(y, cross_val_predict(model, X, y, cv=2, method="predict_proba")[:, 1]) > 0.7
    )
    (curve,) = partial_dependence(model.fit(X, y), X, ["trust"])["average"]
    assert (np.diff(curve) < 0).all()
    numbers = frame[["trust", "hours"]].mask(np.eye(150, 2, dtype=bool))
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), ToeboardRegressor(**QUICK))
    assert pipeline.fit(numbers, frame["strain"]).score(numbers, frame["strain"]) > 0.6


@pytest.fixture(scope="module")
def drafted():
    """A model that has seen no "Always" and no trust of 5, and a row to vary."""
    frame = survey().query("trust < 5")
    steps = np.array(["Never", "Rarely", "Sometimes", "Often", "Often"])
    X = frame[FEATURES].assign(worry=steps[frame["worry"] - 1])
    y = frame["strain"] + frame["trade"].map({"mason": -9, "roofer": 9, "welder": 0})
    return ToeboardRegressor(**QUICK).fit(X, y), X[:1]


@pytest.mark.filterwarnings("ignore:Answers that no training row gave")
def test_an_answer_that_no_training_row_gave_takes_its_place_on_the_question(drafted):
    model, row = drafted

    def given(**answers):
        return model.predict(row.assign(**answers))[0]

    assert given(trust=3) < given(trust=2.5) < given(trust=2)
    assert given(trust=5) == given(trust=4)
    assert given(trust=99) == given(trust=None) != given(trust=4)
    assert given(worry="Always") == given(worry="Often") != given(worry=None)
    known = [given(trade=trade) for trade in COLUMNS["trade"]["levels"]]
    with pytest.warns(UserWarning, match='no training row gave: 1, in "trade"'):
        assert min(known) < given(trade="diver") < max(known)


@pytest.mark.parametrize(
    "answer",
    [{"trust": 44}, {"trust": "Agree"}, {"hours": "lots"}, {"trade": 2}, {"worry": "Ofen"}],
)
def test_an_answer_that_cannot_be_read_is_refused(drafted, answer):
    model, row = drafted
    with pytest.raises(ToeboardError, match=f'At position 0: Column "{next(iter(answer))}"'):
        model.predict(row.assign(**answer))


def test_a_stray_that_the_draft_could_not_foresee_counts_as_blank(drafted):
    model, row = drafted
    rows = pd.concat([row] * 3)
    with pytest.warns(UserWarning, match='gave: 1, in "hours". Any that cannot be read'):
        predicted = model.predict(rows.assign(hours=["L130", None, 40]))
    assert predicted[0] == predicted[1]
    with pytest.raises(ToeboardError, match="cannot be read: 2"):
        model.predict(rows.assign(hours=["L130", "D150", 40]))


def test_a_users_codebook_allows_no_new_answer_and_none_that_pandas_ate():
    frame = survey().replace("mason", "None")
    book = codebook(trade={"type": "nominal", "levels": ["None", "roofer", "welder"]})
    model = ToeboardRegressor(book, **QUICK).fit(frame[FEATURES], frame["strain"])
    with pytest.raises(ToeboardError, match="cannot be read: 150"):
        model.predict(frame[FEATURES].assign(trade="diver"))
    with pytest.raises(ToeboardError, match="keep_default_na=False"):
        model.predict(frame[FEATURES].replace("None", np.nan))


@pytest.mark.parametrize(
    ("model", "target", "message"),
    [
        (ToeboardClassifier(), "strain", "Use ToeboardRegressor"),
        (ToeboardRegressor(), "hurt", "Use ToeboardClassifier"),
        (ToeboardRegressor(codebook(worry=LIKERT)), "worry", "ordinal in the codebook"),
        (ToeboardClassifier(codebook(worry=NUMBER)), "worry", "numeric in the codebook"),
        (ToeboardRegressor(), "hours", "in both X and y"),
        (ToeboardRegressor(budget=9, nested=True), "strain", "cannot keep to a budget"),
    ],
)
def test_a_mistake_says_what_to_do(model, target, message):
    frame = survey()
    with pytest.raises(ToeboardError, match=message):
        model.fit(frame[FEATURES], frame[target])


def test_a_class_of_two_rows_does_not_swing_the_score():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 4)), columns=[*"abcd"])
    y = np.where(X["a"] * 1.5 + rng.logistic(size=300) > 0, "minor", "slight")
    scores = []
    for rare in [[], *rng.choice(300, (4, 2), replace=False)]:
        labels = y.copy()
        labels[rare] = "fatal"
        model = ToeboardClassifier(trials=1, families="linear").fit(X, labels)
        scores.append(model.scores_["estimate"].iloc[0])
    assert np.ptp(scores) < 0.03
