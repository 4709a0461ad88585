"""What the incident report opens with, on simulated logs that have the faults of real ones."""

import numpy as np
import pandas as pd
import pytest

import toeboard
from tests.analysis.logs import at_sites, noise, planted_log, table_of
from toeboard_analysis.logs.incidents import report
from toeboard_analysis.logs.incidents.analysis import analyse
from toeboard_analysis.logs.incidents.findings_section import findings
from toeboard_analysis.logs.incidents.log import MOST_GRADES, log_of
from toeboard_analysis.logs.incidents.severity import contrasts
from toeboard_analysis.page import Report, Section, render
from toeboard_validation.gate.report import GateReport
from toeboard_validation.loading import load
from toeboard_validation.page import render as gate_page
from toeboard_validation.quality import assess


@pytest.fixture(scope="module")
def city():
    """Falls injure. One record has five hurt, and the dead are not counted among the injured."""
    rng, rows = np.random.default_rng(0), 360
    kind = rng.choice(["Fall", "Struck", "Collapse"], rows)
    died = rng.random(rows) < 0.04
    injured = (rng.random(rows) < np.where(kind == "Fall", 0.9, 0.4)) * ~died * 1
    injured[injured.argmax()] = 5
    building = rng.integers(30, size=rows)
    is_accident = (injured > 0) ^ (rng.random(rows) < 0.1)
    return pd.DataFrame(
        {
            "Incident date": pd.date_range("2023-01-01", periods=rows, freq="2D").astype(str),
            "Filed as": np.where(is_accident, "Accident", "Incident"),
            "Kind": kind,
            "Injury": injured,
            "Fatality": died * 1,
            "Borough": np.array(["North", "South", "East"])[building % 3],
            **{f"Zone {n} code": 100 + rng.permutation(30)[building] for n in "abcde"},
        }
    )


@pytest.fixture(scope="module")
def dataset(city):
    return load(city, kind="log").for_analysis()


def first_screen(log):
    analysis = analyse(log, max_classes=3, classes_only=True)
    return render(Report("", "", False, [Section("", list(findings(analysis)))]))


def test_falls_go_with_injury_whatever_the_one_worst_record(city, dataset):
    log = log_of(dataset)
    (found,) = contrasts(log)
    falls = city.query("Kind == 'Fall'").eval("Injury + Fatality") > 0
    assert (found.column, found.outcome) == ("Kind", "Injury is 1 or more or someone died")
    assert [(r.label, r.serious, r.cases) for r in found.high] == [
        ("Fall", falls.sum(), len(falls))
    ]
    assert set(log.barred) == {"Filed as", "Fatality"}
    assert log.severity.counts[-1] == city["Fatality"].sum()
    page = first_screen(log)
    assert "ratio per year is" in page
    assert f"The serious ones are {falls.sum()} of {len(falls)} for “Fall”" in page


def test_a_numbered_district_is_a_finding_only_if_nothing_else_is():
    frame = planted_log()
    is_low = (frame["outcome"] == "hurt") & (frame["x0"] == "a")
    frame["District"] = np.where(is_low, "312", frame["x1"].map(ord).astype(str))

    def columns(frame):
        return [each.column for each in contrasts(log_of(table_of(frame, "outcome")))]

    assert columns(frame) == ["event", "place"]
    assert columns(frame[["District", "outcome"]]) == ["District"]


def test_serious_levels_can_be_named(dataset):
    assert log_of(dataset, severity="Fatality", serious=["1"]).barred.keys() == {
        "Filed as",
        "Injury",
    }


def test_classes_are_fitted_to_what_happened_and_not_to_places(dataset):
    analysis = analyse(log_of(dataset), max_classes=3, classes_only=True)
    assert [each.name for each in analysis.defining] == ["Kind", "Injury"]
    assert "Borough" in analysis.to_json()["columns"]


def test_incidents_at_one_building_are_not_copies_unless_on_one_day(city, dataset):
    assert dataset.report.duplicates == 0
    twice = load(pd.concat([city, city.head(40)]), kind="log").for_analysis()
    assert twice.report.duplicates == 40


def test_a_logs_gate_page_does_not_ask_for_385_rows(dataset):
    page = gate_page(GateReport("log.csv"), assess(dataset))
    assert "385" not in page
    assert "Survey" not in page


def test_the_model_rests_on_no_restatement_and_no_other_outcome(city, tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    frame = city.iloc[:, :5].assign(Injury=city["Injury"].clip(0, 1))
    result = toeboard.incidents(frame, target="Injury", trials=1, max_classes=1)
    model = toeboard.load(f"{result.training.model}/{result.training.version}")
    assert [each.name for each in model.model.codebook.features] == ["Kind"]


def test_a_class_is_named_in_words_with_its_columns():
    frame = planted_log()
    frame["agent code"] = np.where(frame["event"] == "fall", "9", frame["x0"].map(ord).astype(str))
    frame["tool"] = np.where(frame["place"] == "yard", "NO VALUE FOUND", frame["x1"])
    analysis = analyse(log_of(table_of(frame, "outcome")), max_classes=3, classes_only=True)
    assert "agent code" not in [each.name for each in analysis.defining]
    assert not any("NO VALUE FOUND" in each.labels for each in analysis.defining)
    assert any("event “fall”" in each.name for each in analysis.profiles)


def test_a_log_with_no_severity_says_so():
    assert "No severity column was found" in first_screen(log_of(table_of(noise(100, 3, 0))))


def test_the_page_never_denies_what_its_table_shows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"kind": rng.choice(["fall", "cut"], 200), "x": rng.choice(list("ab"), 200)}
    )
    mild = np.where(frame["kind"] == "fall", "minor", "first aid")
    frame["Severity"] = np.where(rng.random(200) < 0.2, "fatal", mild)
    page = render(report.build(analyse(log_of(table_of(frame)), max_classes=1), None, (), ()))
    assert "as the selection table shows" in page
    assert "No variable goes with it" not in page


def test_a_firm_on_one_site_is_named_with_that_site():
    rng, site = np.random.default_rng(0), np.arange(900) % 3
    firm = np.where((site == 0) & (rng.random(900) < 0.4), "Roofers", noise(900, 1, 1)["x0"])
    hurt = np.where(rng.random(900) < np.where(site == 0, 0.7, 0.2), "fatal", "minor")
    frame = pd.DataFrame({"Contractor": firm, "Severity": hurt})
    log = log_of(at_sites(table_of(frame), site, np.arange(900)))
    assert "may be the reason: “Roofers” to “S0”" in first_screen(log)


def test_a_target_of_many_classes_is_bounded_and_is_no_severity(tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    rng = np.random.default_rng(0)
    frame = noise(900, 1, 1).assign(source=[f"item {n}" for n in rng.permutation(900) % 148])
    frame.loc[(frame["x0"] == "a") & (rng.random(900) < 0.4), "source"] = "ladder"
    dataset = table_of(frame, "source")
    result = toeboard.incidents(frame, dataset.codebook, max_classes=1)
    assert result.training is None
    assert "the limit here is 20" in result.notes[-1]
    assert result.analysis.contrasts[0].outcome == "source is “ladder”"
    assert all(len(each.levels) <= MOST_GRADES for each in result.analysis.study.main_fields)
    assert result.to_json()["serious"] is None


def test_a_log_of_only_dates_and_severities_still_has_its_overview(city):
    log = log_of(load(city[["Incident date", "Injury"]], kind="log").for_analysis())
    assert "ratio per year is" in render(report.build(analyse(log, max_classes=2), None, (), ()))
