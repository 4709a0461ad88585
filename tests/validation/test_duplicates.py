import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.validation.builders import likert, likert_codebook
from toeboard_validation.dataset import Dataset
from toeboard_validation.duplicates import duplicate_codes
from toeboard_validation.loading import load


def codes_of(frame):
    book = likert_codebook(frame.shape[1])
    return pd.Series(duplicate_codes(Dataset.from_frame(frame, book).values, book), frame.index)


def again(frame, changes, rng):
    answers = frame.to_numpy().copy()
    for row in answers:
        changed = rng.choice(len(row), changes, replace=False)
        row[changed] = row[changed] % 5 + 1
    return pd.DataFrame(answers, frame.index, frame.columns)


@given(
    seed=st.integers(0, 1000),
    items=st.integers(20, 90),
    changes=st.integers(0, 2),
    people=st.sampled_from([1, 20, 200]),
    copies=st.integers(1, 3),
)
def test_resubmissions_are_joined_and_nobody_else(seed, items, changes, people, copies):
    rng, frame = np.random.default_rng(seed), likert(200, items, seed, loading=0.5)
    repeats = [again(frame[:people], changes, rng) for _ in range(copies)]
    codes = codes_of(pd.concat([frame, *repeats]).sample(frac=1, random_state=seed))
    by_person = codes.groupby(level=0)
    assert ((by_person.min() >= 0) & (by_person.nunique() == 1))[:people].mean() > 0.97
    assert (by_person.max()[people:] >= 0).mean() < 0.02 if people < 200 else codes.nunique() > 195


@pytest.mark.parametrize("loading", [0, 1, 2])
@pytest.mark.parametrize(("rows", "items"), [(300, 3), (3000, 5), (300, 8), (3000, 12), (300, 40)])
def test_strangers_who_answer_alike_are_left_alone(rows, items, loading):
    assert (codes_of(likert(rows, items, loading=loading)) < 0).all()


def test_a_few_among_a_great_many_rows_are_found():
    frame = likert(200_000, 24, loading=0.5)
    codes = codes_of(pd.concat([frame, again(frame[:50], 2, np.random.default_rng(0))]))
    assert (codes[codes.index < 50] >= 0).mean() > 0.9
    assert (codes[codes.index >= 50] >= 0).sum() < 100


def test_answers_that_were_both_skipped_are_no_evidence():
    frame = likert(300, 40).astype(float)
    frame.iloc[:100, 3:] = np.nan
    assert (codes_of(frame) < 0).all()


@pytest.mark.parametrize("loading", [0, 1])
def test_an_abandoned_form_is_joined_to_its_completion_and_to_no_stranger(loading):
    frame = likert(400, 24, loading=loading).astype(float)
    stops = np.random.default_rng(0).integers(12, 20, 400)
    abandoned = frame.where(np.arange(24) < stops[:, None])
    assert (codes_of(pd.concat([frame[:200], abandoned[200:]])) < 0).all()
    by_person = codes_of(pd.concat([frame, abandoned[:100]])).groupby(level=0)
    assert ((by_person.min() >= 0) & (by_person.nunique() == 1))[:100].mean() > 0.95


def test_copies_of_measurements_are_joined_and_make_no_feature_a_leak():
    once = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)), columns=[*"abcd", "cost"])
    thrice = pd.concat([once] * 3).sample(frac=1, random_state=0)
    dataset = load(thrice, targets=["cost"]).for_training()
    assert [one.name for one in dataset.codebook.features] == [*"abcd"]
    assert len(set(dataset.design.clusters)) == 60
