"""The arithmetic, each part against a plain or a library's version of it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array
from sklearn.linear_model import Ridge

from toeboard_core.text.terms import TermFrequencies, occurrences
from toeboard_core.text.words import WORD
from toeboard_stats.selective import confidence_threshold, probably_mislabelled
from toeboard_training.text.sparse_ridge import sparse_ridge


def column(texts):
    return np.array(texts, dtype=object).reshape(-1, 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Fell 3m; hit head", ["Fell", "3m", "hit", "head"]),
        ("从scaffold坠落", ["从", "scaffold", "坠", "落"]),
        ("सीढ़ी से गिरा।", ["सीढ़ी", "से", "गिरा"]),
        ("ตกบันได", list("ตกบันได")),
        ("a" * 30, ["a"] * 30),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert WORD.findall(text) == words


def test_the_keys_that_stored_models_rely_on_do_not_change():
    keys = occurrences(column(["Fell off 高处坠"]))[1]
    assert (len(keys), keys.sum()) == (13, 26324991212)


@given(st.lists(st.text("ab 坠落.É\ud800", max_size=40), min_size=1, max_size=6))
def test_a_row_has_the_same_unit_vector_alone_as_in_a_batch(texts):
    vocabulary = np.unique(occurrences(column(texts))[1])[::2]
    batch, scale = TermFrequencies.of(column(texts), vocabulary), np.ones(len(vocabulary), "f")
    for row, text in enumerate(texts):
        alone, taken = TermFrequencies.of(column([text]), vocabulary), batch.take(np.array([row]))
        assert np.array_equal(alone.terms, taken.terms)
        cells = batch.weighted(scale, opening=True)[batch.starts[row] : batch.starts[row + 1]]
        assert cells == pytest.approx(alone.weighted(scale, opening=True))
        assert cells @ cells == pytest.approx(float(len(cells) > 0), abs=1e-5)


def test_sparse_ridge_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    inputs = random_array((80, 120), density=0.1, format="csr", dtype=np.float32, rng=rng)
    outputs, weights = rng.normal(size=(80, 3)).astype("f"), rng.uniform(0.5, 2, 80).astype("f")
    theirs = Ridge(1.5).fit(inputs.toarray(), outputs, weights).coef_.T
    error = sparse_ridge(inputs, outputs, weights, 1.5) - theirs
    assert np.linalg.norm(error) < 0.05 * np.linalg.norm(theirs)


def test_a_threshold_keeps_its_precision_on_new_rows():
    rng, ones, reached = np.random.default_rng(0), np.ones(300), []
    for _ in range(300):
        confidence = rng.uniform(0.6, 1, 300)
        threshold = confidence_threshold(confidence, rng.random(300) < confidence, 0.9, ones, ones)
        reached += [(threshold + 1) / 2] if threshold else []
    assert len(reached) > 200
    assert np.mean(np.array(reached) < 0.87) < 0.02


def test_ties_and_copies_are_no_evidence_for_a_threshold():
    ones, is_right = np.ones(100), np.arange(100) < 60
    falling = np.linspace(1, 0.5, 100)
    assert confidence_threshold(falling, is_right, 0.9, ones, ones) > falling[65]
    assert confidence_threshold(ones, is_right, 0.9, ones, ones) is None
    assert confidence_threshold(falling, is_right, 0.9, ones, 5 * ones) is None


def test_a_rare_class_is_not_called_miscoded_for_being_rare():
    held_out, shares = np.array([[0.98, 0.02], [0.999, 0.001]]), np.array([0.98, 0.02])
    assert probably_mislabelled(held_out, np.array([1, 1]), shares).tolist() == [False, True]
