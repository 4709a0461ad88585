from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.training.problems import every_kind, no_yes, noise_features, table_of
from toeboard_core.errors import DataError
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.folds import make_folds, rebalanced

DATA = TrainingData.from_dataset(every_kind(120))


def days(numbers):
    return np.datetime64("2020-01-01") + np.asarray(numbers).astype("timedelta64[D]")


@given(seed=st.integers(0, 1000), count=st.integers(2, 130), clusters=st.integers(2, 120))
def test_every_row_is_tested_once_and_no_unit_is_on_both_sides(seed, count, clusters):
    data = replace(DATA, clusters=np.random.default_rng(seed).permutation(120) % clusters * 7)
    folds = make_folds(data, count, seed)
    assert len(folds) == min(count, clusters)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(120))
    for fold in folds:
        assert len(fold.test) > 0
        assert len(fold.train) + len(fold.test) == 120
        assert not set(data.clusters[fold.train]) & set(data.clusters[fold.test])


@given(seed=st.integers(0, 1000))
def test_the_rare_classes_of_all_targets_are_spread_evenly(seed):
    rng = np.random.default_rng(seed)
    targets = {name: no_yes(rng.permutation(120) < n) for name, n in (("a", 17), ("b", 5))}
    data = TrainingData.from_dataset(table_of(noise_features(rng, 120, 1), targets))
    folds = make_folds(data, 5, seed)
    cases = np.array([data.outcomes[fold.test].sum(axis=0) for fold in folds])
    assert set(cases[:, 0]) <= {3, 4}
    assert set(cases[:, 1]) == {1}
    assert np.ptp([len(fold.test) for fold in folds]) <= 3


@given(
    seed=st.integers(0, 1000), dates=st.integers(2, 400), clusters=st.sampled_from([6, 100, 120])
)
def test_in_time_order_only_earlier_rows_of_other_clusters_predict(seed, dates, clusters):
    rng = np.random.default_rng(seed)
    times = days(rng.integers(0, dates, 120))
    times[:3] = np.datetime64("NaT")
    data = replace(DATA, times=times, clusters=rng.permutation(120) % clusters)
    folds = make_folds(data, 5, seed)
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) >= 30
    for fold in folds:
        assert times[fold.train].max() < times[fold.test].min()
        assert not set(data.clusters[fold.train]) & set(data.clusters[fold.test])


def test_a_single_date_is_refused_with_the_remedy():
    with pytest.raises(DataError, match='role = "ignore"'):
        make_folds(replace(DATA, times=days(np.zeros(120))), 5, 0)


@given(seed=st.integers(0, 1000), count=st.integers(2, 130), clusters=st.integers(4, 120))
def test_no_folds_class_counts_tell_what_it_left_out(seed, count, clusters):
    data = replace(DATA, clusters=np.random.default_rng(seed).permutation(120) % clusters)
    before, folds = data.outcomes.copy(), make_folds(data, count, seed)
    trainings = rebalanced(data, folds, seed)
    counts = {np.nansum(each.truth[:, :-1], axis=0).tobytes() for each in trainings}
    assert len(counts) == 1
    for fold, training in zip(folds, trainings, strict=True):
        kept = ~np.isnan(training.outcomes)
        assert (training.outcomes[kept] == before[fold.train][kept]).all()
        np.testing.assert_array_equal(training.outcomes[:, -1], before[fold.train, -1])
    np.testing.assert_array_equal(data.outcomes, before)
