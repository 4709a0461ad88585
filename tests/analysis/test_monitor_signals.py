"""What the monitor calls a trend, a step, a signal or news."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.analysis.monitored import Scenario, reviewed
from tests.analysis.test_monitor import LOG, gated, review, said, summary
from toeboard_analysis.logs.monitor.report import build
from toeboard_analysis.logs.monitor.summary import as_json
from toeboard_analysis.logs.overview_page import course_figure
from toeboard_analysis.page import render


def test_a_spike_is_new_in_its_month_and_not_in_the_next():
    extra = LOG[LOG.Date.str.startswith("2022-11")].assign(Severity="First aid")
    log = pd.concat([LOG, extra, extra]).drop(columns=["Report ID", "Description"])
    dataset = gated(log)
    then, later = summary(dataset, as_of=np.datetime64("2022-11-30")), summary(dataset)
    assert "November 2022 is above its limit" in then["new"][0]
    assert "points to reporting" in then["new"][0]
    assert (later["new"], later["periods"][-2]["signal"]) == ([], "high")


@pytest.mark.parametrize(
    ("change", "explanation"),
    [({"ratio": 1.4}, None), ({"minor_ratio": 1.6}, "reporting")],
)
def test_a_rise_in_minor_reports_alone_is_called_reporting(change, explanation):
    course = reviewed(Scenario(per_month=60, **change), np.random.default_rng(0)).now.course
    assert (course.direction, course.explained_by) == ("rising", explanation)


def simulated(**change):
    return as_json(reviewed(Scenario(**change), np.random.default_rng(0)), [])


def test_a_step_is_dated_and_leaves_the_limits_narrow():
    found = simulated(step=3, stepped=(24, 30))
    assert [(each["start"], each["end"]) for each in found["steps"]] == [
        ("2023-01-01", "2023-06-30")
    ]
    assert [at for at, each in enumerate(found["periods"]) if each["signal"]] == [*range(24, 30)]
    assert found["periods"][-1]["high"] < 2.2 * found["periods"][-1]["expected"]
    assert "stepped up" in found["findings"][0]


def test_a_drive_for_minor_reports_is_called_reporting():
    found = simulated(minor_step=2.5, stepped=(24, 36))
    assert [each["explained_by"] for each in found["steps"]] == ["reporting"]
    assert "change in reporting" in said(found)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"site_step": 6, "stepped": (34, 36)}, "“Site 0” has risen"),
        ({"site_step": 6, "stepped": (34, 36), "has_hours": False}, "may be more work"),
        ({"site_step": 0, "stepped": (30, 36), "per_month": 80}, "“Site 0” has gone silent"),
        ({"entered": 3.5, "days_unreached": 21}, "December 2023 already has"),
        ({"step": 2, "stepped": (28, 36)}, "in a run above"),
    ],
)
def test_a_recent_change_is_new(change, words):
    found = simulated(**change)
    assert words in " ".join(found["new"])
    assert "Nothing is new" not in said(found)


def test_a_death_is_always_new_and_identifies_nobody():
    log = LOG.copy()
    log.loc[log.index[-3], "Severity"] = "Fatality"
    found = review(gated(log))
    new = as_json(found, [])["new"]
    assert new == [
        f"1 record in December 2022 involved a death. By “Kind”: “{log.Kind.iloc[-3]}” 1. "
        f"See row {len(log) - 1} of the file. Earlier ones: none."
    ]
    assert "Records by severity" in render(build(found, []))


@pytest.mark.parametrize("is_unusual", [False, True])
def test_where_deaths_are_routine_only_an_unusual_number_is_new(is_unusual):
    log, _ = Scenario(months=14, sites=2, per_month=100).files(np.random.default_rng(0))
    is_latest = log.Date >= "2022-02"
    died = (log.Severity == "Lost time") | (is_latest & is_unusual)
    found = summary(gated(log.assign(Severity=np.where(died, "Fatal", "First aid"))))
    words = f"{(died & is_latest).sum()} records in February 2022 involved a death."
    assert words in said(found)
    assert "A usual month has about" in said(found)
    assert any(words in each and "By “Site”" in each for each in found["new"]) == is_unusual
    assert bool(found["new"]) == is_unusual


def test_limits_too_wide_to_draw_are_given_in_words():
    course = reviewed(
        Scenario(16, per_month=300, month_cv=0.6, has_hours=False), np.random.default_rng(0)
    ).now.course
    assert f" to {course.limits.high[-1]:,.0f} for April 2022" in course_figure(course).note


def test_a_late_entered_month_is_left_out_and_is_no_signal():
    course = reviewed(Scenario(per_month=100, entered=0.5), np.random.default_rng(0)).now.course
    assert (course.late, course.is_complete[-1], course.signals.any()) == ([35], False, False)


def test_false_reports_are_rare_and_a_bad_site_is_found():
    rng, quiet = np.random.default_rng(0), Scenario(season=0.3, month_cv=0.2)
    alarms = found = 0
    for _ in range(60):
        now = reviewed(quiet, rng).now
        alarms += bool(
            now.course.direction or now.course.signals.any() or now.comparisons[0].outliers
        )
        worst = reviewed(replace(quiet, sites=20, worst=3), rng).now.comparisons[0].groups[0]
        found += (worst.name, worst.outlier) == ("Site 0", "high")
    assert alarms <= 4
    assert found >= 54
