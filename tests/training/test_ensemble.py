from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.training.problems import NUMBER, noise_features, table_of
from toeboard_training.data import TrainingData
from toeboard_training.evaluation import scoring
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.evaluation.ensemble import Candidates, fit_weights
from toeboard_training.evaluation.estimate import Estimate, estimate_score, verdicts
from toeboard_training.evaluation.folds import make_folds


def candidates(deviations, truth, portfolio):
    deviations, truth = np.array(deviations)[:, :, None], truth[:, None]
    errors = ((deviations - truth) ** 2).sum(axis=2)
    return Candidates(deviations, truth, errors, np.arange(len(deviations)) < portfolio)


@given(seed=st.integers(0, 1000))
def test_members_that_are_alike_share_the_weight_and_the_unit_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    signal = rng.normal(0, 0.4, 300)
    members, truth = signal + rng.normal(0, 0.1, (4, 300)), signal + rng.normal(size=300)
    weights = fit_weights(candidates(members, truth, 4), np.ones(300))
    assert weights == pytest.approx(0.26, abs=0.1)
    assert fit_weights(candidates(1e6 * members, 1e6 * truth, 4), np.ones(300)) == pytest.approx(
        weights
    )


@given(seed=st.integers(0, 1000))
def test_a_searched_trial_that_is_clearly_better_takes_over(seed):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=300)
    members = [*rng.normal(0, 0.2, (8, 300)), signal]
    weights = fit_weights(candidates(members, signal + rng.normal(0, 0.5, 300), 4), np.ones(300))
    assert weights[-1] > 0.85
    assert (weights >= 0).all()


@given(seed=st.integers(0, 1000))
def test_rows_left_out_of_a_resample_have_no_say(seed):
    rng = np.random.default_rng(seed)
    members, truth = rng.normal(size=(9, 60)), rng.normal(size=60)
    counts = rng.poisson(1, 60).astype(float)
    tampered = np.where(counts == 0, 50 * members[-1], truth)
    before, after = (fit_weights(candidates(members, y, 3), counts) for y in (truth, tampered))
    assert before == pytest.approx(after)


@pytest.mark.parametrize(
    ("p_values", "skills", "expected"),
    [
        ([0.009], [0.1], [True]),
        ([0.009, 0.006], [0.1, 0.1], [False, False]),
        ([0.009, 0.004], [0.1, 0.1], [True, True]),
        ([0.0001, 0.5], [-0.1, 0.1], [False, False]),
    ],
)
def test_verdicts_hold_one_percent_over_all_targets(p_values, skills, expected):
    estimates = [
        Estimate(0.7, 0.6, 0.8, s, p, np.zeros(0)) for p, s in zip(p_values, skills, strict=True)
    ]
    assert verdicts(estimates) == expected


def test_no_row_is_scored_under_weights_that_it_helped_to_choose():
    rng = np.random.default_rng(0)
    truth, members = rng.normal(size=60), rng.normal(0, 0.5, (12, 60))
    data = TrainingData.from_dataset(table_of(noise_features(rng, 60, 1), {"y": (NUMBER, truth)}))
    validation = CrossValidation(data, make_folds(data, 5, 0), 0)

    def held_out(outcomes):
        choose = partial(scoring._deviations, candidates(members, outcomes, 4))
        return estimate_score(validation, 0, choose, 0).deviations[:, 0]

    before, after = held_out(truth), held_out(np.r_[truth[0] + 5, truth[1:]])
    assert before[0] == pytest.approx(after[0], abs=1e-12)
    assert np.abs(before - after).max() > 0.001
