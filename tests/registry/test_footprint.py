import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.registry.builders import WIDE, enter, wide_survey
from tests.samples import CODEBOOK, survey, with_design
from toeboard_registry import versions
from toeboard_registry.footprint import Footprint
from toeboard_registry.rescoring import rescore
from toeboard_registry.store import Store
from toeboard_validation.dataset import Dataset
from toeboard_validation.loading import load

BOTH = Dataset.from_frame(wide_survey(600, seed=3), WIDE)
FEATURES = [feature.name for feature in WIDE.features]
FOOTPRINT = Footprint.of(BOTH.take(np.arange(300)), FEATURES)


def log(rows, seed):
    """Two dozen patterns, each shared by many rows."""
    return survey(rows, seed).assign(hours=40, strain=3)


def dataset(frame, codebook):
    times = frame["day"].to_numpy() if "day" in frame else None
    return with_design(Dataset.from_frame(frame, codebook), times=times)


def recognise(fitted, offered, codebook=CODEBOOK, earlier=None):
    features = [feature.name for feature in codebook.features]
    stored = Footprint.of(dataset(fitted, codebook), features).model_dump_json()
    before = None if earlier is None else dataset(earlier, codebook)
    return Footprint.model_validate_json(stored).recognise(
        dataset(offered, codebook), features, before
    )


@given(st.lists(st.integers(0, 599), min_size=1, max_size=400, unique=True))
def test_no_fitted_row_is_ever_taken_for_fresh(picked):
    rows = np.array(picked)
    assert FOOTPRINT.recognise(BOTH.take(rows), FEATURES).seen[rows < 300].all()


def test_about_one_stranger_in_eight_matches():
    strangers = Dataset.from_frame(wide_survey(4000, seed=9), WIDE)
    assert FOOTPRINT.recognise(strangers, FEATURES).seen.mean() == pytest.approx(0.12, abs=0.03)


def test_it_cannot_be_asked_for_one_respondents_outcome():
    fitted = wide_survey(300, seed=3)
    guesses = [fitted[::3].assign(hurt=guess) for guess in ("no", "yes")]
    assert all(recognise(fitted, guess, WIDE).seen.all() for guess in guesses)


def test_rows_of_few_patterns_cannot_be_listed_by_trying_them_all():
    fitted = survey(300).assign(hours=lambda frame: frame.hours.round())
    assert not Footprint.of(dataset(fitted, CODEBOOK), FEATURES[:3]).patterns
    assert not recognise(fitted, fitted[::2]).seen.any()


def test_it_takes_under_two_bytes_a_row():
    assert len(FOOTPRINT.patterns) + len(FOOTPRINT.stretches) < 2 * FOOTPRINT.rows


def test_a_reordered_log_is_found_between_other_waves():
    old = log(500, 1)
    found = recognise(old, pd.concat([log(200, 2), old.sort_values("trade"), log(100, 3)]))
    assert found.seen[200:700].all()
    assert found.seen.sum() <= 502
    assert not found.unsure.any()


def test_a_rolling_window_over_a_log_is_found_where_it_overlaps():
    whole = log(900, 1)
    found = recognise(whole[:600], whole[320:])
    assert np.flatnonzero(found.seen).tolist() == list(range(280))
    assert found.unsure[280:].all()


@pytest.mark.parametrize("order", [[], ["trust", "trade", "hurt"]])
def test_a_new_wave_of_the_same_patterns_is_not_taken_for_the_old(order):
    found = recognise(log(2000, 1).sort_values(order), log(2000, 2).sort_values(order))
    assert not found.seen.any()
    assert found.unsure.all()


def test_rows_are_still_known_after_a_column_is_cleaned():
    old, new = wide_survey(300, seed=1), wide_survey(300, seed=2)
    found = recognise(old, pd.concat([old.assign(hours=old.hours.round()), new]), WIDE)
    assert found.seen[:300].all()
    assert found.seen[300:].mean() < 0.2


def test_old_rows_that_come_again_after_their_block_are_seen_too():
    old = wide_survey(300, seed=1)
    found = recognise(old, pd.concat([old, wide_survey(50, seed=2), old[::7]]), WIDE)
    assert np.flatnonzero(~found.seen).tolist() == list(range(300, 350))


def test_rows_dated_after_the_last_fitted_one_are_new():
    days = pd.date_range("2024-01-01", periods=300).repeat(2)
    whole = log(600, 1).assign(day=days)
    shuffled = whole.sample(frac=1, random_state=0)
    assert (recognise(whole[:400], shuffled).unsure == (shuffled.index < 400)).all()


def test_the_wave_it_was_fitted_on_settles_that_the_next_is_new():
    old, new, other = (survey(300, seed) for seed in (1, 2, 3))
    assert not recognise(old, new, earlier=old).unsure.any()
    assert recognise(old, new, earlier=other).unsure.all()
    pooled = pd.concat([old, new]).sample(frac=1, random_state=0)
    assert recognise(old, pooled, earlier=old).unsure.all()


def test_nothing_in_mlflow_tells_one_respondent_from_a_stranger(store, tmp_path):
    fitted = wide_survey(300, seed=3)
    enter(store, fitted)
    mixed = load(pd.concat([fitted[:100:2], wide_survey(50, seed=4)]), WIDE).for_training()
    colleague = Store(tmp_path / "colleague", store.uri)
    version = versions.find(colleague, None)
    assert rescore(colleague, version, mixed).unsure.all()
    vouched = rescore(colleague, version, mixed, earlier=load(fitted, WIDE).for_training())
    assert vouched.fair.tolist() == [False] * 50 + [True] * 50
    assert rescore(store, versions.find(store, None), mixed).seen[:50].all()


def test_stored_footprints_keep_their_meaning():
    stored = Footprint(salt=1, rows=2, total=11112885144130274771, stretches=b"", patterns=b"")
    frame = pd.DataFrame(
        {"trust": [1, 2, 3], "trade": "mason", "hours": [40, None, 0.1], "hurt": "no", "strain": 2}
    )
    found = stored.recognise(Dataset.from_frame(frame, CODEBOOK), FEATURES[:3])
    assert found.seen.tolist() == [False, True, True]
