import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from toeboard_registry.gain import mean_gain, squared_errors


@given(st.integers(0, 1000), st.integers(3, 200))
def test_independent_rows_give_the_paired_t_interval(seed, rows):
    savings = np.random.default_rng(seed).normal(size=rows)
    gain = mean_gain([np.append(savings, np.nan)], np.arange(rows + 1))
    assert (gain.low, gain.high) == pytest.approx(
        stats.ttest_1samp(savings, 0).confidence_interval()
    )
    assert gain.rows == rows


def test_the_interval_holds_when_rows_cluster_in_unequal_sites():
    rng = np.random.default_rng(0)
    sites = np.repeat(np.arange(8), [150, 80, 40, 20, 20, 10, 10, 10])
    gains = [
        mean_gain([rng.normal(size=8)[sites] + rng.normal(size=len(sites))], sites)
        for _ in range(600)
    ]
    assert np.mean([gain.low < 0 < gain.high for gain in gains]) > 0.9


def test_squared_errors_are_brier_scores_for_classes():
    errors = squared_errors(np.array([1, 0, np.nan]), np.array([[0.2, 0.8]] * 3))
    np.testing.assert_allclose(errors, [0.08, 1.28, np.nan])


def test_a_class_that_is_never_predicted_changes_no_error():
    truth, two = np.array([1.0, 0.0]), np.array([[0.2, 0.8], [0.6, 0.4]])
    three = np.column_stack([two, np.zeros(2)])
    np.testing.assert_allclose(squared_errors(truth, two), squared_errors(truth, three))


def test_a_weighted_gain_follows_the_heavy_rows_and_is_less_sure():
    rng, rows = np.random.default_rng(0), np.arange(400)
    weights = np.where(rows < 80, 30.0, 1)
    savings = rng.normal(np.where(rows < 80, -0.5, 0.5))
    plain, weighted = mean_gain([savings], rows), mean_gain([savings], rows, weights)
    assert weighted.estimate == pytest.approx(np.average(savings, weights=weights))
    assert weighted.high < 0 < plain.low
    assert weighted.high - weighted.low > 1.5 * (plain.high - plain.low)
