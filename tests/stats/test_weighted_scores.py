from dataclasses import astuple, replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score, roc_auc_score

from toeboard_stats import metrics
from toeboard_stats.curves import calibration_curve, roc_curve
from toeboard_stats.score_intervals import auc_estimate, r2_estimate
from toeboard_stats.shift import Answers, shift
from toeboard_stats.weights import weighted_quantiles


@given(st.integers(0, 1000))
def test_auc_and_r2_are_scikit_learns_with_ties_and_zero_weights(seed):
    rng = np.random.default_rng(seed)
    truth, scores = np.arange(40) % 2.0, rng.integers(0, 6, 40) / 5
    weights = rng.lognormal(size=40) * (rng.random(40) < 0.9)
    both = np.column_stack([1 - scores, scores])
    auc = roc_auc_score(truth, scores, sample_weight=weights)
    assert metrics.auc(np.eye(2)[truth.astype(int)], both, weights=weights) == pytest.approx(auc)
    assert r2_estimate(truth, both[:, 1:], np.arange(40), weights).value == pytest.approx(
        r2_score(truth, scores, sample_weight=weights)
    )


def test_curves_count_a_row_as_often_as_its_weight():
    rng = np.random.default_rng(0)
    truth, scores, weights = (rng.integers(*ends, 200) for ends in ((0, 2), (0, 4), (1, 4)))
    for curve in (roc_curve, calibration_curve):
        repeated = curve(truth.repeat(weights), scores.repeat(weights), 20, 1)
        np.testing.assert_allclose(curve(truth, scores, 20, 1, weights), repeated)


def test_the_weighted_auc_interval_covers_the_populations():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        truth, weights = np.arange(300) % 2.0, rng.lognormal(size=300)
        scores = truth + rng.normal(size=300)
        found = auc_estimate(truth, np.column_stack([-scores, scores]), np.arange(300), 5, weights)
        covered.append(found.low < 0.7602 < found.high)
    assert 0.92 < np.mean(covered) < 0.995


def test_quantiles_are_weibulls_and_follow_the_weights():
    values, levels = np.random.default_rng(0).random(4000), (0.05, 0.95)
    plain = np.quantile(values[:30], levels, method="weibull")
    assert weighted_quantiles(values[:30], levels, np.full(30, 7.0)) == pytest.approx(plain)
    assert weighted_quantiles(values, levels, values) == pytest.approx(np.sqrt(levels), abs=0.02)


def test_a_weighted_change_is_weighted_least_squares_in_any_unit():
    rng = np.random.default_rng(0)
    weights, is_new = rng.lognormal(0, 0.6, 900), np.arange(900) >= 400
    values = rng.normal(0.1 * is_new, weights)
    old, new = (Answers.plain(values[rows], weights[rows]) for rows in (~is_new, is_new))
    fit = sm.WLS(values, sm.add_constant(1.0 * is_new), weights).fit(cov_type="HC2")
    moved = shift(old, new)
    assert moved.change == pytest.approx(fit.params[1])
    assert moved.high - moved.change == pytest.approx(1.97 * fit.bse[1], rel=0.03)
    rescaled = shift(old, replace(new, weights=1e6 * new.weights))
    assert astuple(rescaled) == pytest.approx(astuple(moved))


def test_sites_count_for_their_share_of_the_population():
    sites, weights = np.repeat([0, 1], 100), np.repeat([9.0, 1.0], 100)
    old = Answers(np.arange(200.0) % 5, sites, np.full(200, -1), weights)
    assert shift(old, replace(old, values=old.values + sites)).change == pytest.approx(0.1)


def test_a_rare_outcome_that_changed_only_by_weight_survives_the_permutation_check():
    hurt = 1.0 * (np.arange(300) < 24)
    old, new = Answers.plain(hurt, np.ones(300)), Answers.plain(hurt, 1 + 4 * hurt)
    assert shift(old, new).p < 0.01


def test_a_weighted_panel_has_the_interval_of_its_weighted_differences():
    rng, people = np.random.default_rng(0), np.arange(300)
    weights, before, moves = rng.lognormal(size=300), rng.normal(size=300), rng.normal(size=300)
    old = Answers(before, 0 * people, people, weights)
    moved = shift(old, replace(old, values=before + moves))
    low, high = sm.WLS(moves, np.ones(300), weights).fit(cov_type="HC2").conf_int()[0]
    assert moved.low <= low < high <= moved.high
    assert moved.high - moved.low < 1.5 * (high - low)
