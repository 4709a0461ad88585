import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper

from tests.samples import CODEBOOK, stored_model, survey
from toeboard_core.errors import ModelError
from toeboard_core.inference.encoding import MISSING_LEVEL, EncodedFeature, Encoding
from toeboard_core.inference.explanation import Explainer
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import GRAPH_INPUT, GRAPH_OUTPUT, Interval

PREDICTOR = Predictor(stored_model())


def with_card(target, **fields):
    model = stored_model()
    targets = model.manifest.targets
    targets = targets | {target: targets[target].model_copy(update=fields)}
    return replace(model, manifest=model.manifest.model_copy(update={"targets": targets}))


def with_steps(*terms):
    """Like a tree: its outputs are the terms' values rounded, the last being `strain`."""
    graph = helper.make_graph(
        [helper.make_node("Round", [GRAPH_INPUT], [GRAPH_OUTPUT])],
        "steps",
        [helper.make_tensor_value_info(GRAPH_INPUT, TensorProto.FLOAT, [None, len(terms)])],
        [helper.make_tensor_value_info(GRAPH_OUTPUT, TensorProto.FLOAT, [None, len(terms)])],
    )
    onnx = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    model = stored_model()
    encoding = Encoding(features=model.manifest.encoding.features, terms=terms)
    manifest = model.manifest.model_copy(update={"encoding": encoding})
    return replace(model, manifest=manifest, graph=onnx.SerializeToString())


def test_predictions_follow_the_models_formula_over_several_runs_of_the_graph():
    frame = survey(9000)
    predicted = PREDICTOR.predict(frame)
    risk = 1 / (1 + np.exp(1.2 * (frame["trust"] - 1) - 1.5))
    np.testing.assert_allclose(predicted["hurt:yes"], risk, atol=1e-6)
    np.testing.assert_allclose(
        predicted["strain"], 0.1 * frame["hours"].clip(20, 70) - 1, atol=1e-5
    )


def test_a_bad_row_keeps_its_place_and_its_index():
    frame = survey(3).astype({"trust": object}).set_axis(["a", "b", "a"])
    frame.iloc[1, 0] = "perhaps"
    predicted = PREDICTOR.predict(frame)
    assert list(predicted.index) == ["a", "b", "a"]
    assert predicted.drop(columns="problem").isna().sum(axis=1).tolist() == [0, 6, 0]
    assert ['"trust"' in problem for problem in predicted["problem"]] == [False, True, False]
    assert predicted["hurt:yes"].dtype == float


def test_headers_may_differ_in_case_and_order_and_the_frame_is_left_alone():
    frame = survey(5).rename(columns=lambda name: f" {name.upper()}").iloc[:, ::-1]
    pd.testing.assert_frame_equal(PREDICTOR.predict(frame), PREDICTOR.predict(survey(5)))
    assert " TRUST" in frame


def test_no_rows_give_the_columns_alone():
    assert list(PREDICTOR.predict(survey(0))) == list(PREDICTOR.predict(survey(1)))


@pytest.mark.parametrize(("threshold", "label"), [(0.28, "yes"), (0.30, "no")])
def test_the_label_turns_at_the_threshold(threshold, label):
    row = pd.DataFrame([{"trust": 3, "trade": "mason", "hours": 40}])
    assert Predictor(with_card("hurt", threshold=threshold)).predict(row)["hurt"][0] == label


def test_an_interval_stays_within_the_possible_values():
    row = pd.DataFrame([{"trust": 3, "trade": "mason", "hours": 58}])
    predicted = Predictor(with_card("strain", bounds=(1, 5))).predict(row)
    assert predicted.loc[0, ["strain:low", "strain:high"]].tolist() == pytest.approx([4, 5])


def test_a_stored_interval_follows_the_prediction_and_widens_for_a_missing_answer():
    stored = {"knots": [2, 4], "below": [1, 3], "above": [2, 6], "widening": [0, 10, 0]}
    model = stored_model()
    intervals = {"strain": Interval(**stored, usual_widening=1)}
    model = replace(model, manifest=model.manifest.model_copy(update={"intervals": intervals}))
    rows = pd.DataFrame({"trust": 3, "trade": ["mason", None], "hours": 40})
    predicted = Predictor(model).predict(rows)
    assert predicted["strain:low"].tolist() == pytest.approx([3 - 2, 3 - 13**0.5], abs=1e-5)
    assert predicted["strain:high"].tolist() == pytest.approx([3 + 4, 3 + 5], abs=1e-5)


def test_a_row_with_hardly_an_answer_is_predicted_with_a_word():
    rows = pd.DataFrame({"trust": [None, 2], "trade": None, "hours": None})
    predicted = PREDICTOR.predict(rows)
    assert predicted["hurt:yes"].notna().all()
    assert ["0 of 3 answers" in problem for problem in predicted["problem"]] == [True, False]


def trades(written, levels=("mason", "None", "welder"), **reading):
    codebook = CODEBOOK.with_columns({"trade": {"levels": list(levels)}})
    text = "trust,trade,hours\n" + "".join(f"2,{trade},40\n" for trade in written)
    frame = pd.read_csv(io.StringIO(text), **reading)
    return Predictor(replace(stored_model(), codebook=codebook)), frame


@pytest.mark.parametrize("reading", [{}, {"dtype": "category"}, {"dtype": object}])
@pytest.mark.parametrize("level", ["None", "none", "N/A"])
def test_an_answer_that_pandas_may_have_made_missing_is_not_guessed(level, reading):
    written = level.replace("none", "None")
    predictor, frame = trades([written, "mason"], ("mason", level, "welder"), **reading)
    predicted = predictor.predict(frame)
    assert predicted["hurt:yes"].isna().tolist() == [True, False]
    assert "keep_default_na=False" in predicted["problem"][0]


def test_a_missing_answer_can_still_be_given_beside_such_a_level():
    predictor, frame = trades(["", "mason"])
    frames = [
        frame.fillna(""),
        frame.assign(trade=pd.Series([None, "mason"], dtype=object)),
        trades(["", "mason"], keep_default_na=False)[1],
        trades(["", "None"], keep_default_na=False, na_values=[""])[1],
        trades(["", "none"])[1],
    ]
    for each in frames:
        assert predictor.predict(each)["problem"].tolist() == ["", ""]
    assert PREDICTOR.predict(frame)["problem"].tolist() == ["", ""]


@pytest.mark.parametrize(
    "model", [replace(stored_model(), graph=b"junk"), with_steps(EncodedFeature(feature=0, mean=1))]
)
def test_a_model_that_does_not_run_is_refused_when_opened(tmp_path, model):
    model.save(tmp_path)
    with pytest.raises(ModelError, match="does not run"):
        Predictor.open(tmp_path)


VALUE = st.just(np.nan) | st.integers(0, 3).map(float) | st.floats(-1e18, 1e18)
TERM = st.builds(
    EncodedFeature,
    feature=st.integers(0, 1),
    mean=st.floats(0, 1),
    level=st.none() | st.integers(MISSING_LEVEL, 3),
    high=st.floats(1, 5),
)


@given(st.lists(TERM, min_size=1, max_size=5), st.lists(st.tuples(VALUE, VALUE), min_size=1))
def test_the_encoding_does_what_each_term_says(terms, rows):
    def expected(term, value):
        if term.level is not None:
            return (MISSING_LEVEL if np.isnan(value) else value) == term.level
        return term.mean if np.isnan(value) else min(max(value, term.low), term.high)

    encoded = Encoding(features=("a", "b"), terms=terms).apply(np.array(rows))
    plain = [[expected(term, row[term.feature]) for term in terms] for row in rows]
    np.testing.assert_array_equal(encoded, np.float32(plain))


@given(st.floats(20, 70).filter(lambda hours: abs(hours - 42) > 0.01))
def test_in_a_linear_model_an_influence_is_the_slope_times_the_distance_from_the_mean(hours):
    (influence,) = Explainer(PREDICTOR).explain(np.array([0, 1, hours]))["strain"]
    assert (influence.column, influence.answer, influence.level) == ("hours", hours, None)
    assert influence.effect == pytest.approx(0.1 * (hours - 42), abs=1e-5)


@pytest.mark.parametrize(
    ("term", "answer", "effect"),
    [
        (EncodedFeature(feature=0, mean=0.7), 1, 0.3),
        (EncodedFeature(feature=1, mean=0.7, level=1), 1, 0.3),
        (EncodedFeature(feature=1, mean=0.7, level=1), 2, -0.7),
        (EncodedFeature(feature=1, mean=0.1, level=MISSING_LEVEL), np.nan, 0.9),
    ],
)
def test_the_commonest_answer_has_an_influence_in_a_model_of_steps(term, answer, effect):
    hours = EncodedFeature(feature=2, mean=0)
    explainer = Explainer(Predictor(with_steps(hours, hours, term)))
    (influence,) = explainer.explain(np.array([answer, answer, 0.0]))["strain"]
    assert influence.effect == pytest.approx(effect)


def test_no_digit_of_the_manifest_can_change_unnoticed(tmp_path):
    stored_model().save(tmp_path)
    text = (tmp_path / "manifest.json").read_text(encoding="utf-8")
    exact = re.sub(r"\d{13,}", lambda digits: digits[0][:12] + "x" * (len(digits[0]) - 12), text)
    for place in (at for at, letter in enumerate(exact) if letter.isdigit()):
        changed = text[:place] + str((int(text[place]) - 1) % 10) + text[place + 1 :]
        (tmp_path / "manifest.json").write_text(changed, encoding="utf-8")
        with pytest.raises(ModelError, match="damaged"):
            Predictor.open(tmp_path)
