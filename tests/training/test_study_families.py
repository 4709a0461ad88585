import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

from toeboard_core.errors import ModelError, ToeboardError
from toeboard_training.families import FAMILIES
from toeboard_training.families.family import EncodedData
from toeboard_training.onnx_graph import Graph
from toeboard_training.options import Options

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(200, 3)).astype(np.float32)
INPUTS -= INPUTS.mean(axis=0)
OUTPUTS = INPUTS[:, :1] + RNG.normal(0, 0.5, (200, 1))
NEW = RNG.normal(size=(100, 3)).astype(np.float32)


def fitted(family, classes=None, **settings):
    examples = EncodedData(INPUTS, OUTPUTS, classes, None, seed=0)
    return FAMILIES[family].fit(examples, {**FAMILIES[family].defaults, **settings})


@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]])
def test_the_exact_svm_names_the_class_that_scikit_learn_does(cuts):
    classes = np.searchsorted(cuts, OUTPUTS[:, 0])
    probabilities = fitted("exact_svm", classes, cost=3).predict(NEW, {})
    expected = SVC(C=3, break_ties=True).fit(INPUTS, classes).predict(NEW)
    assert (probabilities.argmax(axis=1) == expected).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_one_fit_answers_for_any_number_of_neighbours():
    model = fitted("knn", neighbours=500)
    expected = KNeighborsRegressor(7).fit(INPUTS, OUTPUTS).predict(NEW)
    assert model.predict(NEW, {"neighbours": 7}) == pytest.approx(expected)
    assert model.predict(NEW, {"neighbours": 500}) == pytest.approx(OUTPUTS.mean())


def test_no_leaf_of_a_tree_is_smaller_than_asked():
    leaves = fitted("tree", depth=10, leaf_rows=12).predict(INPUTS, {})
    sizes = np.unique(leaves, return_counts=True)[1]
    assert len(sizes) > 5
    assert sizes.min() >= 12


@pytest.mark.parametrize("family", ["exact_svm", "knn"])
def test_a_model_that_holds_rows_is_never_stored(family):
    with pytest.raises(ToeboardError, match="Choose the model families"):
        Options(families=[family])
    with pytest.raises(ModelError, match="respondents' answers"):
        fitted(family).export(Graph(), "inputs")


def test_catboost_learns_the_same_from_unpacked_yes_no_answers(monkeypatch):
    inputs = (INPUTS > 0).astype(np.float32)
    examples, family = EncodedData(inputs, OUTPUTS, None, None, seed=0), FAMILIES["catboost"]
    unpacked = family.fit(examples, family.defaults).predict(inputs, family.defaults)
    monkeypatch.setattr("toeboard_training.families.boosting._MOST_UNPACKED_ROWS", 0)
    packed = family.fit(examples, family.defaults).predict(inputs, family.defaults)
    assert 0 < np.abs(packed - unpacked).max() < 0.15
