import json

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
from great_expectations.datasource.fluent.interfaces import Batch
from numpy.testing import assert_array_equal

from tests.samples import CODEBOOK, CODEBOOK_TEXT, survey
from tests.validation.builders import codebook, likert, likert_codebook, picks
from toeboard_core.codebook import parse_codebook
from toeboard_core.errors import AnswerError, CodebookError, DataError
from toeboard_validation.dataset import Dataset
from toeboard_validation.gate.report import Refused
from toeboard_validation.loading import load, only_present, read_files, run_gate
from toeboard_validation.times import parse_times

HURT = '[columns.hurt]\nrole = "target"\ntype = "binary"\nlevels = ["no", "yes"]\n'


def spoilt(rows):
    frame = survey(100).astype({"trust": object, "hours": object})
    frame.loc[rows, "trust"] = "canary"
    return frame


def test_a_few_bad_rows_are_set_aside_and_the_counts_add_up():
    frame = spoilt([3, 10, 20, 30])
    frame.loc[[3, 50], "hours"] = "forty"
    frame.loc[60, "hurt"] = None
    result = load(frame, CODEBOOK).for_training()
    assert result.report.to_json()["rows"] == {"read": 100, "accepted": 95, "quarantined": 5}
    places = [(one.row, one.column) for one in result.report.problems]
    assert places[:3] == [(5, "trust"), (5, "hours"), (12, "trust")]
    assert '"canary" is not in the codebook; expected one of 1, 2' in str(result.report.problems[0])
    clean = Dataset.from_frame(frame.drop([3, 10, 20, 30, 50]), CODEBOOK)
    assert result.digest == clean.digest
    assert list(result.report.set_aside["source row"]) == [5, 12, 22, 32, 52]


def test_more_than_the_share_stops_the_run():
    with pytest.raises(Refused, match=r'6 of 100 rows have a bad answer \(6 in "trust"') as refusal:
        load(spoilt(range(6)), CODEBOOK).for_training()
    assert len(refusal.value.report.problems) == 7
    assert load(spoilt(range(6)), CODEBOOK, max_bad_share=0.1).for_training().report.accepted == 94


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.rename(columns={"hours": "hour"}), '"hours": .*missing .did you mean "hour"'),
        (lambda f: f.assign(trade=None), '"trade": the column is empty'),
        (lambda f: f.assign(hours=" "), '"hours": the column is empty'),
        (lambda f: f.assign(hurt="no"), '"hurt": the target has only one value'),
        (lambda f: f.assign(trust=2.5), "100 of 100 rows"),
        (lambda f: f[:0], "a header and no rows"),
    ],
)
def test_refusals_name_their_cause(change, message):
    with pytest.raises(Refused, match=message):
        load(change(survey(100)), CODEBOOK).for_training()


def test_a_sparse_column_passes_and_a_range_is_held():
    frame = survey(100)
    frame.loc[2:, "trade"] = None
    frame.loc[7, "hours"] = 400
    book = CODEBOOK.with_columns({"hours": {"range": (0, 100)}})
    (problem,) = load(frame, book).for_training().report.problems
    assert (problem.row, problem.cause) == (9, "is outside the range 0 to 100")


EVERY_KIND = CODEBOOK.with_columns(
    {
        "hours": {"range": (0, 100)},
        "crew": {"type": "ordinal", "levels": (1, 2.5, "3 or more")},
        "gear": {"type": "multi", "levels": ("hard hat", "gloves (cut)", "boots")},
        "site": {"role": "group"},
        "day": {"role": "time"},
    }
)


def rerun(suite_json, frame):
    """As the manual tells a user of Great Expectations to."""
    context = gx.get_context(mode="ephemeral")
    suite = gx.ExpectationSuite(**json.loads(suite_json))
    batch = context.data_sources.pandas_default.read_dataframe(frame)
    return batch.validate(suite, result_format="COMPLETE")


@pytest.mark.parametrize("seed", range(4))
def test_the_stored_suite_run_by_the_library_alone_finds_the_same_bad_cells(seed):
    rng = np.random.default_rng(seed)
    frame = survey(100, seed).assign(
        crew=pd.Series([1, 2.5, "3 or more", None] * 25),
        gear=["hard hat; boots", "gloves (cut)", "boots", None] * 25,
        site=["north", "south"] * 50,
        day=pd.date_range("2024-01-01", periods=100),
    )
    wrong = {"trust": 7, "trade": "pilot", "hours": 400, "crew": 9, "gear": "boots; cape"}
    for name, answer in (wrong | {"day": pd.Timestamp("1850-01-01")}).items():
        frame.loc[rng.choice(100, seed, replace=False), name] = answer
    report = load(frame, EVERY_KIND, max_bad_share=0.5).for_analysis().report
    theirs = rerun(report.artifacts["gate/suite.json"], frame)
    bad_cells = {
        (row + 2, result.expectation_config.kwargs["column"])
        for result in theirs.results
        for row in result.result.get("unexpected_index_list", [])
    }
    assert theirs.success == (seed == 0)
    assert len(bad_cells) == 6 * seed
    assert bad_cells == {(problem.row, problem.column) for problem in report.problems}


def test_the_librarys_verdict_on_the_real_suite_decides(monkeypatch):
    validate = Batch.validate

    def passing_everything(*arguments, **options):
        verdict = validate(*arguments, **options)
        for result in verdict.results:
            result.success, result.result = True, {}
        return verdict

    frame = survey(100).assign(hours=400)
    book = CODEBOOK.with_columns({"hours": {"range": (0, 100)}})
    with pytest.raises(Refused, match="100 of 100 rows"):
        load(frame, book)
    monkeypatch.setattr(Batch, "validate", passing_everything)
    assert len(load(frame, book).for_analysis()) == 100


def test_the_artifacts_hold_the_suite_and_no_cell():
    artifacts = (
        load(spoilt([1]).assign(email="canary@example.org"), CODEBOOK)
        .for_training()
        .report.artifacts
    )
    assert "canary" not in "".join(artifacts.values())
    assert "expect_column_values_to_be_in_set" in artifacts["gate/suite.json"]
    results = json.loads(artifacts["gate/result.json"])[0]["results"]
    assert [(r["column"], r["unexpected_rows"]) for r in results if not r["success"]] == [
        ("trust", 1)
    ]


def test_files_pool_and_a_problem_names_its_file(tmp_path):
    first, second = tmp_path / "a.csv", tmp_path / "b.xlsx"
    survey(50, seed=1).to_csv(first, index=False)
    spoilt([0]).rename(columns=str.upper).iloc[:, ::-1].to_excel(second, index=False)
    result = load([first, second], CODEBOOK).for_training()
    (problem,) = result.report.problems
    assert (len(result), problem.file, problem.row) == (149, "b.xlsx", 2)
    assert load([first, second], targets=["hurt"]).for_training().report.read == 150
    with pytest.raises(DataError, match="the same rows"):
        load([first, first], CODEBOOK).for_training()


def test_an_open_list_learns_only_common_answers():
    book = codebook(
        '[columns.trade]\ntype = "nominal"\nopen = true\naliases = {mason = ["brickie"]}'
    )
    answers = ["Brickie"] * 2 + ["roofer"] * 3 + ["Roofer "] * 2 + ["canary"] * 4
    dataset = load(pd.DataFrame({"trade": answers}), book).for_analysis()
    assert dataset.codebook.variables["trade"].levels == ("mason", "roofer", "(other)")
    assert dataset.values["trade"].tolist() == [0] * 2 + [1] * 5 + [2] * 4


def test_spellings_show_what_an_open_list_pooled():
    frame = pd.DataFrame({"trade": ["mason", "Mason "] * 30 + ["thatcher"]})
    spellings = load(frame).for_analysis().spellings("trade")
    assert spellings.value_counts().to_dict() == {"mason": 60, "thatcher": 1}


def test_the_same_rows_can_be_read_under_another_codebook():
    result = load(spoilt([0]).assign(extra=1), CODEBOOK).for_training()
    other = codebook(
        '[columns.trade]\ntype = "binary"\nlevels = ["welder", "mason"]\n'
        '[columns.extra]\ntype = "numeric"'
    )
    expected = result.values["trade"].map({0: 1, 2: 0})
    assert_array_equal(result.under(other).values["trade"], expected)
    assert result.under(codebook('[columns.absent]\ntype = "numeric"')) is None


def test_absent_columns_can_leave_the_codebook_with_their_scales():
    book = likert_codebook(3, '[scales.s]\nitems = ["q1", "q2"]')
    sheets = read_files(likert(items=2))
    result = run_gate(sheets, only_present(book, sheets)).for_analysis()
    assert list(result.values) == ["q0", "q1"]


def test_another_target_does_not_turn_the_old_ones_into_features():
    book = load(survey(), CODEBOOK, targets=["Trust"]).for_training().codebook
    assert [one.name for one in book.targets + book.features] == ["trust", "trade", "hours"]


def test_sites_and_repeated_ids_are_never_split():
    book = parse_codebook(
        CODEBOOK_TEXT + '[columns.site]\nrole = "group"\n[columns.who]\nrole = "id"'
    )
    frame = survey(8).assign(
        site=["A", "a ", "B", "B", "C", "", "", "D"], who=["1", "2", "3", "x", "X", "", "", "8"]
    )
    dataset = load(frame, book).for_training()
    assert dataset.design.clusters.tolist() == [0, 0, 1, 1, 1, 2, 3, 4]
    assert list(dataset.design.groups.categories) == ["A", "B", "C", "D"]


def test_a_file_without_the_id_leaves_the_others_repeats_in_force(tmp_path):
    survey(6).assign(who=[1, 1, 2, 3, 4, 5]).to_csv(tmp_path / "a.csv")
    survey(2, seed=1).to_csv(tmp_path / "b.csv")
    book = parse_codebook(CODEBOOK_TEXT + '[columns.who]\nrole = "id"')
    dataset = load([tmp_path / "a.csv", tmp_path / "b.csv"], book).for_training()
    assert dataset.design.clusters.tolist() == [0, 0, 1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(("items", "units"), [(30, 203), (4, 204)])
def test_only_a_long_match_is_a_duplicate_and_straight_liners_are_not(items, units):
    frame = likert(204, items)
    frame.iloc[200], frame.iloc[201:] = frame.iloc[0], 5
    dataset = load(frame, likert_codebook(items)).for_analysis()
    assert (len(dataset), len(set(dataset.design.clusters))) == (204, units)


@pytest.mark.parametrize(
    "written",
    [
        ["2024-03-01", "2024-03-25 14:30:00"],
        ["01/03/2024", "25/03/2024 14:30"],
        ["3/1/24", "3/25/24 2:30:00 PM"],
        ["1.3.2024", "25.3.2024 14:30"],
        ["2024/03/01", "2024/03/25 2:30:00 pm GMT+1"],
        ["1 March 2024", "Mar 25, 2024 14:30"],
        ["45352", "2024-03-25T15:30:00+01:00"],
    ],
    ids=lambda written: written[0],
)
def test_dates_are_right_where_the_column_settles_them(written):
    expected = np.array(["2024-03-01", "2024-03-25T14:30"], dtype="datetime64[s]")
    assert_array_equal(parse_times(pd.Index(written), None), expected)


def test_columns_that_come_twice_do_not_make_a_match_look_longer():
    frame = likert(500, 6).iloc[:, np.repeat(range(6), 2)].set_axis(likert(1, 12).columns, axis=1)
    assert len(set(load(frame, likert_codebook(12)).for_analysis().design.clusters)) == 500


def test_dates_that_could_go_either_way_get_a_message():
    book = likert_codebook(1, '[columns.when]\nrole = "time"')
    frame = pd.DataFrame({"q0": 1, "when": ["01/02/2024", "03/04/2024", "", "soon"]})
    with pytest.raises(Refused, match='"when": the dates could be day-first or month-first'):
        load(frame, book).for_analysis()
    book = book.with_columns({"when": {"dates": "day-first"}})
    result = load(frame, book, max_bad_share=0.3).for_analysis()
    assert result.design.times.astype("datetime64[D]").astype(str).tolist() == [
        "2024-02-01",
        "2024-04-03",
        "NaT",
    ]
    assert result.report.problems[0].cause == "is not a date"
    with pytest.raises(AnswerError, match="mix"):
        parse_times(pd.Index(["13/02/2024", "02/13/2024"]), None)


def test_a_leak_stops_a_declared_codebook_and_leaves_a_drafted_one():
    frame = likert(items=2).assign(hurt=picks(["no", "yes"], 200))
    frame["claim"] = (frame["hurt"] == "yes") * (100 + frame.index % 50)
    book = likert_codebook(2, HURT + '[columns.claim]\ntype = "numeric"\n')
    with pytest.raises(Refused, match=r'"claim": it is filled in only .* "consequence"'):
        load(frame, book).for_training()
    assert (
        "claim"
        in load(frame, book.with_columns({"claim": {"trusted": True}})).for_training().values
    )
    result = load(frame, targets=["hurt"]).for_training()
    assert [feature.name for feature in result.codebook.features] == ["q0", "q1"]
    assert parse_codebook(result.report.draft).columns["claim"].role == "consequence"
    twinned = load(frame.assign(claim=frame["hurt"].str.upper()), targets=["hurt"]).for_training()
    assert list(twinned.values) == ["q0", "q1", "hurt"]
    assert 'Set aside (it gives away the target "hurt"): "claim".' in twinned.notes


def test_a_target_may_not_take_the_name_of_the_problem_column():
    with pytest.raises(CodebookError, match="another name"):
        load(survey().rename(columns={"hurt": "problem"}), targets=["problem"]).for_training()


def test_an_export_that_holds_an_earlier_one_is_seen_however_short_the_survey():
    frame = likert(150, items=3)
    alone = load(frame, likert_codebook(3)).for_analysis().design.clusters
    pooled = load(pd.concat([frame[:100], frame]), likert_codebook(3)).for_analysis()
    assert len(set(alone)) == len(set(pooled.design.clusters)) == 150
    assert (pooled.design.clusters[:100] == pooled.design.clusters[100:200]).all()


def test_a_shuffled_second_copy_of_a_short_survey_is_seen():
    frame = likert(150, items=9, loading=0.3)
    twice = pd.concat([frame, frame]).sample(frac=1, random_state=0)
    units = load(twice, likert_codebook(9)).for_analysis().design.clusters
    assert (pd.Series(units).groupby(twice.index).nunique() == 1).mean() > 0.8


WHO_AND_WHERE = '[columns.who]\nrole = "id"\n[columns.site]\nrole = "group"\n'


def test_a_single_site_keeps_its_repeated_respondents_together():
    frame = likert(60, items=3).assign(who=np.arange(60) // 2 + 1, site="A")
    units = load(frame, likert_codebook(3, WHO_AND_WHERE)).for_analysis().design.clusters
    assert_array_equal(units, np.arange(60) // 2)


def test_ids_that_restart_at_each_site_do_not_chain_the_sites_together():
    frame = likert(60, items=3).assign(who=np.arange(60) % 10 + 1, site=np.arange(60) // 10)
    dataset = load(frame, likert_codebook(3, WHO_AND_WHERE)).for_analysis()
    assert_array_equal(dataset.design.clusters, np.arange(60) // 10)
    assert "Groups are kept apart" in dataset.notes[-1]
