import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from toeboard_stats.binning import quantile_bins, quartiles

numbers = st.lists(st.integers(-9, 9), min_size=1, max_size=60).map(lambda x: np.array(x, float))


def test_without_ties_the_bins_are_pandas():
    values = np.append(np.random.default_rng(0).normal(size=100), np.nan)
    assert quantile_bins(values, 5).tolist() == pd.qcut(values, 5).codes.tolist()


def test_a_value_that_most_rows_share_still_leaves_two_bins():
    assert np.bincount(quantile_bins(np.repeat([1.0, 2, 3], [5, 5, 90]), 2)).tolist() == [10, 90]


@given(numbers, st.integers(1, 8), st.integers(1, 6))
def test_bins_keep_order_and_ties_and_are_never_small(values, count, fewest):
    values.sort()
    bins = quantile_bins(values, count, fewest)
    assert set(np.diff(bins)) <= {0, 1}
    assert not np.diff(bins)[np.diff(values) == 0].any()
    assert bins.max() < count
    assert np.bincount(bins).min() >= min(fewest, len(values))


@given(numbers)
def test_a_number_on_a_quartile_is_in_the_lower_quarter(values):
    above = values[:, None] > np.quantile(values, [0.25, 0.5, 0.75])
    assert quartiles(values).tolist() == above.sum(axis=1).tolist()
