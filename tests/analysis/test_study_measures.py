from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from tests.samples import CODEBOOK, survey
from toeboard_analysis.studies import inputs, strategies
from toeboard_analysis.studies.measures import classification, errors
from toeboard_analysis.studies.split import split_rows
from toeboard_analysis.studies.tuning import paired
from toeboard_core.errors import DataError
from toeboard_training.comparison.choice import CandidateScores, choose
from toeboard_training.comparison.fitted import garson
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import Evaluation
from toeboard_training.strategy import Strategy
from toeboard_validation.dataset import Dataset

DATA = TrainingData.from_dataset(Dataset.from_frame(survey(268), CODEBOOK))
VALIDATION = inputs.cross_validation(DATA, 4, seed=0)
DATES = np.datetime64("2020-01-01") + np.random.default_rng(0).permutation(268)
seeds = st.integers(0, 10_000)


def test_the_published_garson_weights():
    to_hidden = [
        [0.617, 0.1, -0.459, 0.065, 3.925, 1.434, 3.006, -2.514],
        [-4.368, 1.439, -2.976, 0.342, 3.888, -0.671, 1.456, 1.332],
        [1.888, -1.036, 2.561, -0.369, -0.734, -8.384, -1.224, 1.2],
        [2.222, -0.722, 1.07, -0.186, -1.412, -0.783, 3.461, 0.957],
    ]
    from_hidden = [
        [-0.469, 2.493, 0.325, -5.334, 0.2, 1.535, 0.038, 1.301],
        [-0.717, -0.363, -1.189, -4.906, 0.284, 4.369, -0.826, 3.982],
    ]
    expected = [[11.29, 32.58, 38.19, 17.94], [18.48, 24.85, 40.59, 16.08]]
    shares = garson([np.array(to_hidden), np.array(from_hidden).T])
    assert pytest.approx(np.array(expected), abs=0.01) == 100 * shares.T


def test_the_published_split():
    assert [len(part) for part in split_rows(DATA, seed=0)] == [188, 40, 40]


@pytest.mark.parametrize(
    ("mse", "printed"),
    [(0.651, 0.162), (0.442, 0.11), (0.087, 0.022), (0.424, 0.106), (0.956, 0.239)],
)
def test_the_published_nrmse_takes_no_root(mse, printed):
    truth = np.array([[1.0], [5.0]])
    measured = errors(truth, truth + mse**0.5, value_range=4)
    assert measured.mse_over_range == pytest.approx(printed, abs=0.001)
    assert measured.nrmse == pytest.approx(mse**0.5 / 4)


def test_the_published_codes():
    by_code = {each.code: each for each in strategies.candidates(292)}
    assert set(by_code) == {f"{bits:04b}{letter}" for bits in range(16) for letter in "LSRC"}
    example = by_code["0101R"]
    assert (example.selection, example.smote, example.one_hot, example.scaling) == (0, 1, 0, 1)
    assert {each.code for each in strategies.candidates(5000)} == set(by_code)


def test_thresholds_and_a_percentage_of_zero():
    truth = np.array([[2.0], [4.0]])
    assert errors(truth, truth + 0.45, 4).mape == pytest.approx((0.45 / 2 + 0.45 / 4) / 2)
    assert errors(truth, truth + 0.45, 4).thresholds_met == ["mse", "mse_over_range"]
    assert np.isnan(errors(truth - 2, truth, 4).mape)


@given(seeds, st.sampled_from(["hurt", "trade"]))
def test_classification_agrees_with_scikit_learn(seed, name):
    rng, target = np.random.default_rng(seed), CODEBOOK.variables[name]
    actual, weights = rng.permutation(30) % target.width, rng.random(30)
    predictions = rng.random((30, target.width)) * rng.random(target.width)
    ours = classification(target, np.eye(target.width)[actual], predictions, weights)
    expected = precision_recall_fscore_support(
        actual,
        predictions.argmax(axis=1),
        average="binary" if name == "hurt" else "macro",
        sample_weight=weights,
        zero_division=0,
    )
    assert (ours.precision, ours.recall, ours.f1) == pytest.approx(expected[:3])


@given(seeds, st.integers(3, 100))
def test_a_split_shares_out_every_row_and_keeps_groups_whole(seed, groups):
    clusters = np.random.default_rng(seed).integers(groups, size=len(DATA)) * 3
    parts = split_rows(replace(DATA, clusters=clusters), seed)
    assert sorted(np.concatenate(parts)) == list(range(len(DATA)))
    assert sum(len(set(clusters[part])) for part in parts) == len(set(clusters))


def test_a_dated_split_tests_on_the_latest_rows():
    training, validation, test = (DATES[p] for p in split_rows(replace(DATA, times=DATES), 0))
    assert training.max() < validation.min() <= validation.max() < test.min()


def guesses(count, seed):
    noise = np.random.default_rng(seed).normal(0, 0.1, (count, len(DATA), 1)).round(1)
    return [Evaluation(Strategy("linear"), each * [-1, 1, 1], 0) for each in noise]


@given(seeds)
def test_a_resampled_auc_agrees_with_scikit_learn_through_ties(seed):
    candidates = guesses(2, seed)
    counts = np.random.default_rng(seed).poisson(1, len(DATA)).astype(float)
    expected = [
        roc_auc_score(DATA.outcomes[:, 0], each.deviations[:, 1], sample_weight=counts)
        for each in candidates
    ]
    assert CandidateScores(VALIDATION, 0, candidates).scores(counts) == pytest.approx(expected)


def test_the_best_of_many_guesses_looks_good_until_corrected():
    by_target = [CandidateScores(VALIDATION, 0, guesses(100, seed)) for seed in range(5)]
    choices = [choose(candidates, [candidates], seed=0) for candidates in by_target]
    assert np.mean([choice.naive for choice in choices]) > 0.57
    assert np.mean([choice.corrected.value for choice in choices]) == pytest.approx(0.5, abs=0.02)
    assert np.bincount(choices[0].places, choices[0].weights) == pytest.approx(1)


def test_overlapping_splits_do_not_make_a_small_lead_significant():
    leads = np.tile([0.025, -0.005], 20)
    assert paired(leads, overlap=0)[1] < 0.001
    estimate, p = paired(leads, overlap=0.25)
    assert p > 0.05
    assert estimate.low < 0 < estimate.value == pytest.approx(0.01)


def test_leave_one_out_leaves_out_whole_groups():
    assert [len(f.test) for f in inputs.cross_validation(DATA, None, 0).folds] == [1] * 268
    grouped = replace(DATA, clusters=np.arange(268) % 9)
    folds = inputs.cross_validation(grouped, None, 0).folds
    assert sorted(tuple(set(grouped.clusters[f.test])) for f in folds) == [(n,) for n in range(9)]


def test_leave_one_out_is_refused_where_it_would_mislead_or_never_end():
    with pytest.raises(DataError, match="earlier rows from later"):
        inputs.cross_validation(replace(DATA, times=DATES), None, 0)
    with pytest.raises(DataError, match="600 times"):
        inputs.cross_validation(
            TrainingData.from_dataset(Dataset.from_frame(survey(600), CODEBOOK)), None, 0
        )
