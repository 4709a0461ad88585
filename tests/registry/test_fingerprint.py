import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.registry.builders import WIDE, enter, wide_survey
from tests.samples import CODEBOOK, CODEBOOK_TEXT, survey
from toeboard_core.codebook import parse_codebook
from toeboard_registry import versions
from toeboard_registry.fingerprint import Fingerprint, Overlap
from toeboard_registry.rescoring import rescore
from toeboard_registry.store import Store
from toeboard_validation.dataset import Dataset
from toeboard_validation.loading import load


def log(rows, seed):
    """A dozen combinations of features, each shared by many rows."""
    return survey(rows, seed).assign(hours=40)


def features(frame):
    codebook = WIDE if "q0" in frame else CODEBOOK
    return Dataset.from_frame(frame, codebook).values[[one.name for one in codebook.features]]


def match(fitted, offered):
    return Fingerprint.of(features(fitted), "digest").match(features(offered))


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("make", [wide_survey, survey, log])
@given(pieces=st.lists(st.tuples(st.integers(0, 11), st.booleans()), min_size=1, max_size=12))
def test_no_training_row_passes_for_new_however_the_file_is_cut_up(make, is_shared, pieces):
    rows = features(make(600, 3))
    fingerprint = Fingerprint.of(rows[:300], "digest")
    if is_shared:
        fingerprint = fingerprint.model_copy(update={"single_rows": b""})
    parts = [np.arange(50 * at, 50 * at + 50)[:: -1 if back else 1] for at, back in pieces]
    picked = pd.unique(np.concatenate(parts))
    found = fingerprint.match(rows.iloc[picked])
    assert (found.seen | found.unsure)[picked < 300].all()


@pytest.mark.parametrize("make", [wide_survey, survey, log])
def test_the_training_rows_in_their_order_settle_every_row(make):
    found = match(make(500, 1), pd.concat([make(200, 2), make(500, 1), make(100, 3)]))
    assert np.flatnonzero(found.seen).tolist() == list(range(200, 700))
    assert not found.unsure.any()


def test_a_fresh_wave_of_a_wide_survey_is_new_but_for_the_false_positives():
    found = match(wide_survey(300, 3), wide_survey(4000, 9))
    assert found.seen.mean() == pytest.approx(0.12, abs=0.03)
    assert not found.unsure.any()


@pytest.mark.parametrize("order", [[], ["trust", "trade", "hurt"]])
def test_nothing_is_claimed_about_a_fresh_wave_of_a_log(order):
    assert match(log(2000, 1).sort_values(order), log(2000, 2).sort_values(order)).unsure.all()


def test_a_rolling_export_of_a_log_is_seen_where_it_overlaps_and_unsure_elsewhere():
    whole = log(900, 1)
    found = match(whole[:600], whole[320:])
    assert np.flatnonzero(found.seen).tolist() == list(range(280))
    assert found.unsure[280:].all()


def test_part_of_a_log_given_twice_is_not_taken_for_the_whole():
    old = log(320, 1)
    found = match(old, pd.concat([old[:160], old[:160], old[:159:-1]]))
    assert found.unsure[320:].all()


def test_rows_are_still_known_after_a_column_is_cleaned():
    old, new = wide_survey(300, seed=1), wide_survey(300, seed=2)
    found = match(old, pd.concat([old.assign(hours=old.hours.round()), new]))
    assert np.flatnonzero(found.seen).tolist() == list(range(300))


def test_training_rows_that_come_a_second_time_are_seen_too():
    old = wide_survey(300, seed=1)
    found = match(old, pd.concat([old, wide_survey(50, seed=2), old[::7]]))
    assert np.flatnonzero(~found.seen).tolist() == list(range(300, 350))


def test_a_log_with_sites_is_seen_again_in_an_overlapping_export(store):
    codebook = parse_codebook(CODEBOOK_TEXT + '[columns.site]\nrole = "group"')
    whole = log(600, 1).assign(site=np.arange(600) % 7)
    enter(store, whole[:300], codebook=codebook)
    pooled = load(pd.concat([whole[:300], whole[170:]]), codebook).for_training()
    assert not rescore(store, versions.find(store, None), pooled).fair[:430].any()


def test_it_cannot_be_asked_for_one_respondents_outcome(store):
    fitted = wide_survey(300, seed=3)
    enter(store, fitted)
    guesses = load(fitted[::3].assign(hurt=["no", "yes"] * 50), WIDE).for_training()
    assert rescore(store, versions.find(store, None), guesses).seen.all()


def test_rows_of_a_short_survey_cannot_be_listed_by_trying_them_all():
    fitted = survey(300).assign(hours=lambda frame: frame.hours.round())
    assert match(fitted, fitted[::2]).unsure.all()


def test_it_takes_under_two_bytes_a_row():
    fingerprint = Fingerprint.of(features(wide_survey(300)), "digest")
    assert len(fingerprint.single_rows) + len(fingerprint.windows) < 2 * 300


def test_nothing_in_mlflow_tells_one_respondent_from_a_stranger(store, tmp_path):
    fitted = wide_survey(300, seed=3)
    enter(store, fitted)
    mixed = load(pd.concat([fitted[:100:2], wide_survey(50, seed=4)]), WIDE).for_training()
    colleague = Store(tmp_path / "colleague", store.uri)
    version = versions.find(colleague, None)
    assert rescore(colleague, version, mixed).unsure.all()
    after = rescore(colleague, version, mixed, earlier=load(fitted, WIDE).for_training())
    assert after.fair.tolist() == [False] * 50 + [True] * 50
    assert rescore(store, versions.find(store, None), mixed).seen[:50].all()


def test_an_earlier_wave_of_a_log_does_not_make_its_rows_new_in_the_next(store):
    old = log(300, 1)
    enter(store, old, codebook=CODEBOOK)
    later = pd.concat([old[100:], log(300, 2)]).sample(frac=1, random_state=0)
    before, after = (load(frame, CODEBOOK).for_training() for frame in (old, later))
    assert not rescore(store, versions.find(store, None), after, earlier=before).fair.any()


@pytest.mark.parametrize("fitted_on", [0, 5, 150, 300])
def test_an_overlap_is_counted_in_any_order_and_false_positives_are_not(fitted_on):
    old, new = features(wide_survey(300, seed=1)), features(wide_survey(300, seed=2))
    fingerprint = Fingerprint.of(old, "digest")
    offered = pd.concat([old[:fitted_on], new[: 0 if fitted_on == 5 else 300]])
    found = fingerprint.overlap(fingerprint.hashes(offered.sample(frac=1, random_state=0)))
    assert found.rows == pytest.approx(fitted_on, rel=0.1)
    both = fingerprint.hashes(pd.concat([new, old]))
    assert fingerprint.overlap(both) == Overlap(300, is_exact=True)


@pytest.mark.parametrize("is_rate_stored", [True, False])
def test_new_rows_of_a_log_that_repeats_itself_are_no_overlap(is_rate_stored):
    rng = np.random.default_rng(0)
    kinds = rng.integers(6, size=(50_000, 10))
    rows = pd.DataFrame(kinds[rng.zipf(1.05, 3000) % len(kinds)])
    fingerprint = Fingerprint.of(rows[:1500], "digest")
    if not is_rate_stored:
        fingerprint = fingerprint.model_copy(update={"repeated": None})

    def overlap(offered):
        return fingerprint.overlap(fingerprint.hashes(offered.sample(frac=1, random_state=0))).rows

    assert fingerprint.repeated is None or fingerprint.repeated > 300
    assert overlap(rows[1500:]) == 0
    assert overlap(rows[:700]) == 700
    assert overlap(rows[500:2000]) == pytest.approx(1000, rel=0.2)
