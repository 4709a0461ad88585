import numpy as np
import pandas as pd
import pytest

from tests.validation.builders import likert, likert_codebook
from toeboard_core.errors import DataError
from toeboard_core.reading.workbook import SeveralSheets
from toeboard_validation.loading import load, read_files
from toeboard_validation.overlap import Responses, find_overlap

ID = '[columns.badge]\nrole = "id"\n'


def shared(first, second, has_ids=False, days=(0, 0)):
    """How many rows of each are found in the other. The index holds the ids."""
    files = (
        Responses(
            (one - 1.0).reset_index(drop=True),
            one.index.to_numpy() if has_ids else np.full(len(one), -1),
            np.full(len(one), 86_400.0 * day),
        )
        for one, day in zip((first, second), days, strict=True)
    )
    found = find_overlap(*files, likert_codebook(first.shape[1]))
    return tuple(int(rows.sum()) for rows in found)


def pooled(folder, book, **frames):
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return load([folder / f"{name}.csv" for name in frames], book).for_analysis()


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("items", [4, 20])
def test_a_wave_is_found_in_a_cumulative_export_whole_or_in_part(items, has_ids):
    everyone = likert(300, items)
    assert shared(everyone[:120], everyone, has_ids) == (120, 120)
    assert shared(everyone.sample(frac=1, random_state=0), everyone[120:], has_ids) == (180, 180)
    assert shared(everyone[:200], everyone[140:], has_ids) == (60, 60)


def test_one_question_is_enough_for_a_block_but_a_cycle_is_not():
    everyone, cycle = likert(300, 1), pd.DataFrame({"q0": [1, 2, 3] * 30})
    assert shared(everyone[:40], everyone) == (40, 40)
    assert shared(cycle[:60], cycle) == (0, 0)


def test_rows_that_were_edited_since_are_copies_too():
    everyone = likert(300, 10)
    wave = everyone[:150].copy()
    wave.loc[:9, "q0"] = wave.q0 % 5 + 1
    assert shared(wave, everyone) == shared(wave, everyone, has_ids=True) == (150, 150)


@pytest.mark.parametrize("items", [1, 2, 3, 6, 20])
def test_strangers_with_the_same_answers_are_all_kept(items):
    for seed, rows in enumerate([8, 40, 300]):
        first, second = likert(rows, items, seed), likert(600, items, seed + 10)
        assert shared(first, second) == shared(first, second, has_ids=True) == (0, 0)
        assert shared(*(one.sort_values(list(one)) for one in (first, second))) == (0, 0)


@pytest.mark.parametrize(("items", "kept"), [(3, 0.97), (6, 0.9), (20, 0.95)])
def test_people_who_mostly_answer_as_before_have_answered_twice(items, kept):
    before = likert(300, items)
    is_kept = np.random.default_rng(0).random(before.shape) < kept
    after = before.where(is_kept, likert(300, items, seed=1))
    assert shared(before, after, has_ids=True) == shared(before, after[:200], True) == (0, 0)
    assert shared(before, after[:200].sample(frac=1, random_state=0)) == (0, 0)
    assert shared(before, before, has_ids=True, days=(0, 180)) == (0, 0)


def test_pooled_files_count_each_response_once_and_say_so(tmp_path):
    everyone = likert(300).astype(object).assign(badge=[f"w{n}" for n in range(300)])
    everyone.loc[::25, "q1"] = "canary"  # 4%, which must not count twice.
    spring, autumn = everyone[:200], everyone[200:]
    found = pooled(tmp_path, likert_codebook(6, ID), spring=spring, all=everyone, autumn=autumn)
    report = found.report
    assert (len(found), report.accepted, report.quarantined) == (288, 288, 12)
    assert report.counts.endswith("300 already in another file")
    assert report.to_json()["rows"]["repeated"] == 300
    assert "200 rows hold a response that is also in all.csv" in found.notes[0]

    report.set_aside.assign(q1=3).to_csv(tmp_path / "set-aside.csv", index=False)
    mended = load(sorted(tmp_path.glob("*.csv")), likert_codebook(6, ID)).for_analysis()
    assert (len(mended), mended.report.quarantined) == (300, 0)


def test_the_files_of_a_log_stay_whole(tmp_path):
    days = pd.date_range("2024-01-01", periods=200).strftime("%Y-%m-%d")
    kinds = np.random.default_rng(0).choice(["fall", "cut", "burn"], 200)
    log = pd.DataFrame({"Date": days, "Kind": kinds})
    assert len(pooled(tmp_path, None, june=log[:150], july=log)) == 350


def workbook(folder, **frames):
    with pd.ExcelWriter(folder / "sites.xlsx") as writer:
        for name, frame in frames.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return folder / "sites.xlsx"


@pytest.mark.parametrize("items", [1, 8])
def test_like_sheets_are_never_dropped_unasked(tmp_path, items):
    notes = pd.DataFrame({"About": ["Collected in May"]})
    north, south = likert(40, items), likert(90, items, seed=1)
    path, book = workbook(tmp_path, Notes=notes, North=north, South=south), likert_codebook(items)
    with pytest.raises(SeveralSheets, match=r'"North", "South".*"\*" for all') as refusal:
        read_files(path)
    assert refusal.value.sheets == ["North", "South"]
    both = load(path, book, sheet="*").for_analysis()
    assert (len(both), both.report.title) == (130, "sites.xlsx [North], sites.xlsx [South]")
    assert load(path, book, sheet="north").counts.title == "sites.xlsx [North]"


def test_an_extract_or_a_blank_form_beside_the_data_is_no_obstacle(tmp_path):
    everyone = likert(90, 8)
    path = workbook(tmp_path, Blank=everyone[:0], North=everyone[::3], All=everyone)
    for choice in (None, "*"):
        assert [(one.tab, len(one)) for one in read_files(path, sheet=choice)] == [("All", 90)]
    with pytest.raises(DataError, match="no sheet"):
        read_files(path, sheet="South")
