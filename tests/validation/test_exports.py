"""The layouts of survey tools and statistics packages."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from tests.validation.builders import as_prediction_reads, codebook, drafted, picks, write
from toeboard_core.codebook import load_codebook, parse_codebook
from toeboard_validation.loading import load


def gated(path, *targets):
    """With the drafted codebook, which prediction must read the same way."""
    result = load(path, targets=targets).for_training()
    book = parse_codebook(result.report.draft)
    values, bad = as_prediction_reads(path, book)
    assert (result.report.quarantined, list(bad)) == (0, [])
    assert_array_equal(values, result.values)
    return book, values


@pytest.mark.parametrize("header_rows", [2, 3])
def test_qualtrics(tmp_path, header_rows):
    head = [
        "StartDate,Status,IPAddress,Progress,ResponseId,RecipientEmail,LocationLatitude,Q1,Q2",
        "Start Date,Type,IP Address,Progress,Response ID,Email,Latitude,I wear my PPE,Years here",
        ",".join(['"{""ImportId"":""x""}"'] * 9),
    ][:header_rows]
    rows = [
        f"2024-01-02,0,192.0.2.{n},{90 + n},R_{n},,1.{n},{n % 2 + 1},{n * 7 % 5}" for n in range(8)
    ]
    book, values = gated(write(tmp_path, "\n".join(head + rows)), "i wear my ppe")
    assert list(values) == ["Q1", "Q2"]
    assert list(values.index) == list(range(header_rows + 1, header_rows + 9))
    assert (book.targets[0].name, book.targets[0].wording) == ("Q1", "I wear my PPE")
    assert book.column_with_role("id") == "ResponseId"


def test_surveymonkey(tmp_path):
    head = "Respondent ID,Collector ID,Hurt?,Which PPE?,,Rate these,\n"
    head += ",,Response,Hat,Gloves,Tools,Light\n"
    rows = "11,5,Yes,Hat,,Good,Poor\n12,5,No,,Gloves,Poor,Poor\n13,5,No,Hat,Gloves,Good,Good\n"
    _, values = gated(write(tmp_path, head + rows))
    assert values.to_dict("list") == {
        "Hurt?": [1, 0, 0],
        "Which PPE? [Hat]": [1, 0, 1],
        "Which PPE? [Gloves]": [0, 1, 1],
        "Rate these [Tools]": [1, 0, 1],
        "Rate these [Light]": [0, 0, 1],
    }


def test_google_forms(tmp_path):
    hazards = ["Slip, trip, or fall", "Heat", "Noise (drills, saws)"]
    chosen = np.array(picks([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 0, 1]]))
    pd.DataFrame(
        {
            "Timestamp": "2024/03/01 9:15:02 AM GMT+1",
            "How often, if ever? [Harness]": picks(["Always", "Never", "Sometimes"]),
            "Hazards": [", ".join(np.compress(row, hazards)) for row in chosen],
        }
    ).to_csv(tmp_path / "a.csv", index=False)
    book, values = gated(tmp_path / "a.csv")
    assert book.columns["How often, if ever? [Harness]"].levels == ("Never", "Sometimes", "Always")
    assert_array_equal(values[[f"Hazards [{option}]" for option in hazards]], chosen)
    assert values.shape[1] == 4


def test_microsoft_forms(tmp_path):
    head = "ID,Start time,Completion time,Email,Name,PPE\n"
    rows = [
        f"{n},1/2/24 9:00,1/2/24 9:05,anonymous,,{one}"
        for n, one in enumerate(picks(["Hat;", "Hat;Vest;", "Vest;Hat;", "Vest;"]))
    ]
    _, values = gated(write(tmp_path, head + "\n".join(rows)))
    assert list(values) == ["PPE [Hat]", "PPE [Vest]"]


def test_kobotoolbox_counts_each_multi_select_once(tmp_path):
    head = "start;PPE;PPE/Hard hat;PPE/Vest;_id;_uuid;_index\n"
    rows = "2024-01-01;Hard hat Vest;1;1;7;a;1\n2024-01-02;Vest;0;1;8;b;2\n"
    _, values = gated(write(tmp_path, head + rows))
    assert values.to_dict("list") == {"PPE [Hard hat]": [1, 0], "PPE [Vest]": [1, 1]}


def test_limesurvey(tmp_path):
    head = "Response ID,Date submitted,Last page,Start language,Seed,Safe? [Lifts],Total time\n"
    _, values = gated(write(tmp_path, head + "1,2024-01-01,3,en,81,Yes,50.1\n2,,1,en,92,No,12.5\n"))
    assert list(values) == ["Safe? [Lifts]"]


def test_spss_labels_and_missing_codes_go_into_the_codebook(tmp_path):
    frame = pd.DataFrame({"v1": [1, 2, 7, 9, 2, 1], "crew": ["a", "", "b", "a", "b", "a"]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        column_labels={"v1": "I trust my foreman"},
        variable_value_labels={"v1": {1: "Never", 2: "Sometimes", 7: "Always", 9: "Skipped"}},
        missing_ranges={"v1": [9]},
    )
    book, values = gated(tmp_path / "a.sav")
    column = book.columns["v1"]
    assert (column.type, column.levels, column.missing) == ("ordinal", (1, 2, 7), (9,))
    assert (column.labels[2], column.wording) == ("Always", "I trust my foreman")
    assert_array_equal(values.T, [[0, 1, 2, np.nan, 1, 0], [0, np.nan, 1, 0, 1, 0]])
    in_words = codebook('[columns.v1]\ntype = "ordinal"\nlevels = ["Never", "Sometimes", "Always"]')
    assert_array_equal(as_prediction_reads(tmp_path / "a.sav", in_words)[0]["v1"], values["v1"])


def test_value_labels_that_are_names_stay_out_of_the_codebook(tmp_path):
    labels = {"foreman": {1: "Zed Quorn", 2: "Ilsa Varga"}}
    frame = pd.DataFrame({"foreman": picks([1, 2]), "q": picks([1, 2, 3], seed=1)})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    assert "Quorn" not in drafted(tmp_path / "a.sav").text


def test_stata_labels_and_lettered_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"hurt": [1, 2, "a", 1], "n": [1.5, 2, 3, 4]}),
        tmp_path / "a.dta",
        variable_value_labels={"hurt": {1: "Yes", 2: "No", "a": "Refused"}},
        missing_user_values={"hurt": ["a"]},
    )
    book, values = gated(tmp_path / "a.dta", "hurt")
    (hurt,) = book.targets
    assert hurt.labels[hurt.positive] == "Yes"
    assert_array_equal(values["hurt"], [0, 1, np.nan, 0])


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("google-forms-workers.csv", 337),
        ("surveymonkey-risk.csv", 550),
        ("qualtrics.csv", 1),
        ("qualtrics-legacy.csv", 1),
        ("kobo.csv", 3),
        ("limesurvey.csv", 3),
        ("spss.sav", 5),
        ("stata.dta", 5),
    ],
)
def test_a_real_export_is_accepted_by_its_own_draft(real_data, name, rows):
    assert len(gated(real_data / "exports" / name)[1]) == rows


def test_the_raw_osha_file_keeps_its_leaks_and_codes_out(real_data):
    book, _ = gated(real_data / "raw" / "osha-accidents.csv", "Degree of Injury")
    features = {one.name for one in book.features}
    assert {"Event type", "Part of Body", "Task Assigned"} <= features
    assert features.isdisjoint({"summary_nr", "Event Date", "event_type", "part_of_body"})
    assert book.targets[0].levels[book.targets[0].positive] == "Fatal"


def test_a_real_target_does_not_leak_through_its_code(real_data):
    for target, twin in (("Task Assigned", "task_assigned"), ("task_assigned", "Task Assigned")):
        result = load(real_data / "raw" / "osha-accidents.csv", targets=[target]).for_training()
        assert twin not in result.values


@pytest.mark.parametrize("task", ["accident-type", "personality-risk", "work-injury"])
def test_real_tasks_raise_no_alarm(real_data, task):
    book = load_codebook(real_data / "tasks" / f"{task}.toml")
    result = load(real_data / "tasks" / f"{task}.csv", book).for_training()
    assert (result.report.problems, result.notes) == ([], [])


def test_few_patterns_among_many_people_are_not_duplicates(real_data):
    path = real_data / "reference" / "gss82.csv"
    dataset = load(path, drafted(path).codebook).for_analysis()
    assert len(set(dataset.design.clusters)) == 1202
