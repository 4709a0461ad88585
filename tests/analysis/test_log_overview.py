import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.course import course_of
from toeboard_analysis.logs.overview import overview_of
from toeboard_analysis.logs.overview_page import course_figure, kind_blocks
from toeboard_analysis.logs.periods import calendar_of
from toeboard_analysis.logs.seriousness import find_severity
from toeboard_analysis.logs.trend_card import trend_card
from toeboard_core.errors import DataError
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting import draft_codebook
from toeboard_validation.loading import load


def drafted(frame):
    return Dataset.from_frame(frame, draft_codebook([read_sheet(frame)], kind="log").codebook)


def severity_of(header, counts, **asked):
    frame = pd.DataFrame({header: np.repeat(list(counts), list(counts.values()))})
    frame["Shift"] = np.resize(["Day", "Night"], len(frame))
    return find_severity(Columns(drafted(frame)), **asked)


def daily(first, last, each=3):
    return np.repeat(np.arange(np.datetime64(first), np.datetime64(last) + 1), each)


@pytest.mark.parametrize(
    ("header", "counts", "serious", "total"),
    [
        ("Injured", {0: 100, 1: 180, 2: 19, 5: 1}, 200, 300),
        ("Accident Level", {"I": 200, "II": 60, "III": 30, "IV": 9, "V": 1}, 40, 300),
        ("Severity", {1: 6, 2: 30, 3: 64, 4: 200}, 36, 300),
        (
            "DEGREE_INJURY",
            {"FATALITY": 2, "DAYS AWAY FROM WORK": 98, "NO DAYS AWAY": 200},
            100,
            300,
        ),
        ("Degree of Injury", {"Fatal": 200, "Nonfatal": 100}, 200, 300),
        (
            "Severity",
            {"No injury": 150, "Minor": 90, "Over 7 day": 30, "Specified injury": 25, "Fatal": 5},
            60,
            300,
        ),
        ("Severity", {"Near miss": 150, "FAC": 90, "MTC": 30, "RWC": 25, "LTI": 5}, 30, 300),
        (
            "Outcome",
            {"Report only": 150, "First aid": 90, "Recordable": 30, "DART": 25, "Fatality": 5},
            30,
            300,
        ),
        ("Risk rating", {"Low": 150, "Medium": 100, "High": 40, "Critical": 10}, 50, 300),
        ("Severity", {"Near miss": 200, "First aid": 94, "Lost time": 6}, 6, 300),
        ("Lost time?", {"Yes": 40, "No": 260}, 40, 300),
        (
            "Type",
            {"Notice (Green)": 90, "Notice (Amber)": 150, "Notice (Red)": 3, "Photo": 57},
            153,
            243,
        ),
    ],
)
def test_the_serious_level_is_a_cut_with_enough_records_behind_it(header, counts, serious, total):
    severity = severity_of(header, counts)
    assert (severity.count, severity.total) == (serious, total)


@pytest.mark.parametrize("header", ["Priority", "Wind"])
def test_low_and_high_alone_are_no_severity(header):
    assert severity_of(header, {"Low": 100, "Medium": 100, "High": 100}) is None


def test_a_level_that_cannot_be_graded_is_not_taken_for_minor():
    counts = {"Near miss": 150, "First aid": 90, "Schedule B": 30, "Lost time": 30}
    frame = pd.DataFrame({"Severity": np.repeat(list(counts), list(counts.values()))})
    frame["Shift"] = np.resize(["Day", "Night"], len(frame))
    found = overview_of(drafted(frame))
    assert (found.severity.count, found.severity.total) == (30, 270)
    assert "30 records whose level could not be graded (“Schedule B”)" in found.grading_doubt
    found = overview_of(drafted(frame.replace({"Lost time": "Schedule C"})))
    assert found.severity is None
    assert "in the options" in found.grading_doubt


def test_serious_levels_can_be_named():
    counts = {0: 100, 1: 180, 2: 15, 3: 5}
    for asked in (["2", "3"], ["2,3"], ["2+"], ["Injured=2+"]):
        assert severity_of("Injured", counts, serious=asked).count == 20
    with pytest.raises(DataError, match='no "Injured" level "bad"'):
        severity_of("Injured", counts, serious=["bad"])


def test_the_kind_is_what_happened_and_not_where_or_on_which_form():
    rng = np.random.default_rng(0)
    answers = {
        "Record type": ["Accident", "Incident", "Notification"],
        "District": ["North", "South", "East", "West", "Central"],
        "Check 2": ["Worker fell", "Struck by a load", "Other", "Scaffold collapse"],
    }
    frame = pd.DataFrame({name: rng.choice(levels, 300) for name, levels in answers.items()})
    assert overview_of(drafted(frame)).kind.name == "Check 2"


@given(st.integers(0, 400), st.integers(130, 900))
def test_periods_hold_every_record_and_a_part_month_is_never_whole(start, length):
    first = np.datetime64("2022-01-01") + start
    days = daily(first, first + length, 10)
    calendar = calendar_of(days)
    assert calendar.tally().sum() == len(days)
    assert calendar.is_whole.tolist() == (calendar.tally() == 10 * calendar.lengths).tolist()


def test_a_month_that_ends_in_a_weekend_is_whole_for_a_site_that_rests():
    days = daily("2024-01-01", "2024-06-28", 20)
    assert calendar_of(days[np.is_busday(days)]).is_whole.all()
    assert not calendar_of(days).is_whole[-1]


def test_a_mistyped_year_does_not_stretch_the_log():
    slips = np.array(["1924-03-01", "2042-03-01"], "datetime64[D]")
    calendar = calendar_of(np.append(daily("2024-01-01", "2024-12-31"), slips))
    assert (len(calendar), str(calendar.last_day)) == (12, "2024-12-31")


def test_a_log_dated_by_month_has_whole_months_and_a_short_one_has_weeks():
    months = np.repeat(np.arange("2024-01", "2024-09", dtype="datetime64[M]"), 30)
    assert calendar_of(months.astype("datetime64[D]")).is_whole.tolist() == [True] * 8
    assert calendar_of(daily("2024-01-01", "2024-03-10")).unit == "week"


def test_every_ungraded_level_is_counted_though_the_codebook_pools_the_rare():
    counts = {"Near miss": 200, "Lost time": 60, "Schedule A": 30, "Schedule B": 20}
    counts |= {f"Schedule {letter}": 1 for letter in "CDEFGHIJ"}
    frame = pd.DataFrame({"Severity": np.repeat(list(counts), list(counts.values()))})
    frame["Shift"] = np.resize(["Day", "Night"], len(frame))
    dataset = load(frame, kind="log").for_analysis()
    assert dataset.codebook.variables["Severity"].other is not None
    assert "“Schedule B” and 8 more)" in overview_of(dataset).grading_doubt


def test_the_severity_table_adds_up_to_the_headline():
    rows = [(0, 0)] * 90 + [(0, 1)] * 7 + [(1, 0)] * 60 + [(2, 0)] * 8 + [(5, 0), (1, 1)]
    frame = pd.DataFrame([*rows, (None, 1), (None, 0)], columns=["Injured", "Fatalities"])
    found = overview_of(drafted(frame))
    *_, table = kind_blocks(found)
    totals = table.frame.groupby("Counted as")["Records"].sum().to_dict()
    assert totals == {"Serious": 78, "Minor": 90, "Not graded": 1}
    assert (found.severity.count, found.severity.total) == (78, 168)
    assert "5" not in table.frame["Level"].tolist()


def course_with(counts):
    months = np.datetime64("2022-01") + np.arange(len(counts) + 1)
    edges = months.astype("datetime64[D]")
    days = [
        start + np.linspace(0, (end - start).astype(int) - 1, round(count)).astype(int)
        for start, end, count in zip(edges, edges[1:], counts, strict=False)
    ]
    return course_of(calendar_of(np.concatenate(days)))


@pytest.mark.parametrize(
    ("counts", "headline", "line"),
    [
        (np.geomspace(300, 60, 24), "a year.", "show it still falling"),
        ([*np.geomspace(60, 30, 18), *[30] * 12], "unclear whether", "too uncertain to say"),
        (np.geomspace(40, 20, 36), "a year.", None),
        (np.geomspace(300, 100, 14), "a year.", None),
    ],
)
def test_a_trend_says_what_the_latest_year_shows(counts, headline, line):
    card = trend_card(course_with(counts))
    assert card.headline.startswith("Records are falling")
    assert headline in card.headline
    lately = [each for each in card.lines if "latest 12 months" in each]
    assert [line in each for each in lately] == ([True] if line else [])


@pytest.mark.parametrize("swing", [0, 40])
def test_the_chart_says_whether_its_line_has_a_season(swing):
    course = course_with(100 + swing * np.sin(np.arange(36) * np.pi / 6))
    assert ("the season" in course_figure(course).note) == bool(swing)
