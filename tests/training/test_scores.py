import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss, roc_auc_score

from toeboard_core.codebook import Variable
from toeboard_stats import metrics
from toeboard_training.data import softness
from toeboard_training.evaluation.probabilities import as_predictions
from toeboard_training.preprocessing.target_coding import fit_target_coding
from toeboard_training.ridge import fit_ridge

seeds = st.integers(0, 10_000)


def variable(kind, width):
    levels = tuple(range(width)) if kind != "numeric" else ()
    return Variable("y", kind, "target", "y", ("y",), levels, tuple(map(str, levels)))


@given(seed=seeds, width=st.integers(2, 5))
def test_auc_and_brier_agree_with_scikit_learn_under_ties(seed, width):
    rng = np.random.default_rng(seed)
    classes = rng.permutation(60) % width
    predicted = rng.dirichlet(np.ones(width), 7)[rng.integers(0, 7, 60)]
    theirs = predicted[:, 1] if width == 2 else predicted
    truth = np.eye(width)[classes]
    assert metrics.auc(truth, predicted) == pytest.approx(
        roc_auc_score(classes, theirs, multi_class="ovr")
    )
    assert metrics.squared_error(truth, predicted) == pytest.approx(
        brier_score_loss(classes, theirs)
    )


@given(seed=seeds, rows=st.integers(20, 10**6))
def test_raw_predictions_become_probabilities_in_the_same_order(seed, rows):
    rng = np.random.default_rng(seed)
    share, raw = rng.random(), np.sort(rng.normal(0.5, 1, 50))
    soft = softness(np.array([1 - share, share]), rows)
    probabilities = as_predictions(variable("binary", 2), np.c_[1 - raw, raw], soft)
    assert (probabilities > 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (np.diff(probabilities[:, 1]) > -1e-12).all()


@given(
    seed=seeds,
    kinds=st.lists(st.sampled_from(["nominal", "ordinal", "numeric"]), min_size=1, max_size=4),
)
def test_the_target_coding_loses_nothing(seed, kinds):
    rng = np.random.default_rng(seed)
    columns = [
        rng.normal(0, 1e4, (40, 1)) if kind == "numeric" else np.eye(4)[rng.integers(0, 3, 40)]
        for kind in kinds
    ]
    deviations = np.hstack(columns) - np.hstack(columns).mean(axis=0)
    coding = fit_target_coding([variable(kind, 4) for kind in kinds], deviations, None)
    assert deviations @ coding.encode @ coding.decode == pytest.approx(deviations, abs=1e-6)


@pytest.mark.parametrize("width", [10, 150])
def test_ridge_matches_scikit_learn_at_its_penalty_also_for_left_out_rows(width):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(120, width)).astype(np.float32)
    inputs[:, : width // 2] += 2 * inputs[:, -1:]
    outputs = inputs[:, :1] + rng.normal(size=(120, 1))
    ridge = fit_ridge(inputs, outputs)
    theirs = Ridge(alpha=ridge.penalties[0]).fit(inputs[1:], outputs[1:, 0])
    assert ridge.left_out()[0, 0] == pytest.approx(theirs.predict(inputs[:1])[0], abs=0.1)
    expected = theirs.fit(inputs, outputs[:, 0]).coef_
    assert ridge.coefficients[:, 0] == pytest.approx(expected, abs=0.02)
