import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import toeboard
from tests.analysis.monitored import Scenario
from toeboard.commands.monitor import monitor
from toeboard.demos.monitor import RATIO_PER_YEAR, WORST_SITE
from toeboard.workflows.exports import each_record_once
from toeboard.workflows.models import open_store
from toeboard_analysis.logs.monitor.choices import Choices
from toeboard_analysis.logs.monitor.hours_file import read_hours
from toeboard_analysis.logs.monitor.log import log_of
from toeboard_analysis.logs.monitor.report import build
from toeboard_analysis.logs.monitor.review import review_of
from toeboard_analysis.logs.monitor.summary import as_json
from toeboard_analysis.page import render
from toeboard_core.errors import DataError
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.loading import load

NAMES = {
    "Site 0": "North Yard",
    "Site 1": "Harbour Bridge",
    "Site 2": "Mill Road",
    "Site 3": "East Depot",
}
LOG, HOURS = (
    frame.replace({"Site": NAMES})
    for frame in Scenario(months=24, sites=4, per_month=40).files(np.random.default_rng(3))
)


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="module")
def dataset():
    return gated(LOG)


def gated(data):
    return each_record_once(load(data, kind="log")).for_analysis()


def review(dataset, hours=None, **asked):
    choices = Choices(**asked)
    hours = None if hours is None else read_hours(read_sheet(hours))
    return review_of(log_of(dataset, choices, hours), choices)


def summary(dataset, hours=None, **asked):
    return as_json(review(dataset, hours, **asked), [])


def rates(found):
    return [each["rate"] for each in found["periods"]]


def said(found):
    return " ".join([*found["findings"], *found["cautions"]])


def test_the_demo_finds_what_was_planted_and_says_it_everywhere_alike(tmp_path):
    words = ["--json", "--workbook", str(tmp_path / "tables.xlsx")]
    found = json.loads(CliRunner().invoke(monitor, words, catch_exceptions=False).stdout)
    assert found["simulated"]
    assert len(found["findings"]) == 5
    assert found["trend"]["low"] < RATIO_PER_YEAR < found["trend"]["high"] < 1
    assert [(g["name"], g["outlier"]) for g in found["groups"] if g["outlier"]] == [
        (WORST_SITE, "high")
    ]
    assert [each["complete"] for each in found["periods"][-2:]] == [True, False]
    sheets = pd.read_excel(tmp_path / "tables.xlsx", sheet_name=None, engine="openpyxl")
    periods = next(frame for name, frame in sheets.items() if "by month" in name)
    assert periods["Rate"].dropna().tolist() == pytest.approx(rates(found)[:-1])
    with open_store().client() as client:
        metrics = client.get_run(found["run_id"]).data.metrics
    assert metrics["backlog.open"] == found["backlog"]["open"]


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        (
            "nyc-incidents",
            [
                "falling by 34% a year",
                "0.66 (95% interval 0.55 to 0.80)",
                "no clear change: their ratio per year is 0.89",
                "September 2025 is a part month",
                "376 of 957",
                "368 of 376",
                "9 of 35",
                "14 of those",
                "Low: “Staten Island”",
            ],
        ),
        (
            "mine-injuries",
            ["falling by 5%", "0.953 (95% interval 0.921 to 0.985)", "August 2014 is a part month"],
        ),
        (
            "site-observations",
            [
                "801 items are open, 348",
                "All 66",
                "project 1345",
                "“Safety” has one",
                "87% of 211",
                "(all or nearly all on “project 1343”)",
                "2 are still open",
                "126 days",
                "Ground Works",
                "Safey",
            ],
        ),
    ],
)
def test_the_first_screen_says_what_an_analyst_finds_in_a_real_log(real_data, name, phrases):
    first = render(toeboard.monitor(real_data / f"logs/{name}.csv").document).partition("<nav")[0]
    assert [each for each in phrases if each not in first] == []


def test_rates_and_the_backlog_are_those_of_pandas(dataset):
    found = summary(dataset, HOURS, per=1_000_000)
    by_month = LOG.groupby(LOG.Date.str[:7]).size() / HOURS.groupby("Month").Hours.sum() * 1e6
    assert rates(found) == pytest.approx(by_month.tolist())
    assert {g["name"]: g["observed"] for g in found["groups"]} == LOG.Site.value_counts().to_dict()
    left, today = LOG[LOG.Status == "Open"], pd.Timestamp(LOG.Date.max())
    assert found["backlog"]["open"] == len(left)
    assert (
        found["backlog"]["open_over_30_days"]
        == ((today - pd.to_datetime(left.Date)).dt.days > 30).sum()
    )
    assert found["backlog"]["overdue"] == (pd.to_datetime(left["Due date"]) < today).sum()
    # A twentieth close each day.
    assert found["backlog"]["median_days_to_close"] == pytest.approx(14, abs=1)


def test_as_of_shows_the_log_as_it_stood(dataset):
    found = summary(dataset, as_of=np.datetime64("2022-06-15"))
    raised = LOG[LOG.Date <= "2022-06-15"]
    assert found["records"] == len(raised)
    assert found["backlog"]["open"] == (~raised["Date closed"].between("2", "2022-06-15")).sum()
    assert [each["complete"] for each in found["periods"][-2:]] == [True, False]
    assert found["periods"][-1]["signal"] is None


def with_totals(hours):
    monthly = hours.groupby("Month", as_index=False).Hours.sum().assign(Site="Whole company")
    grand = pd.DataFrame({"Site": ["Total"], "Month": "", "Hours": hours.Hours.sum()})
    return pd.concat([hours, monthly, grand])


@pytest.mark.parametrize(
    "messy",
    [
        with_totals,
        lambda hours: pd.concat([hours, hours.head(3)]),
        lambda hours: hours.replace(
            {"North Yard": "NORTH-YARD ", "Harbour Bridge": "Harbor Bridge"}
        ),
        lambda hours: hours.assign(Month=pd.to_datetime(hours.Month).dt.strftime("%d/%m/%Y")),
        lambda hours: hours.assign(Month=pd.to_datetime(hours.Month).dt.strftime("%b-%y")),
        lambda hours: hours.assign(Hours=hours.Hours.map("{:,.0f}".format), Headcount=40),
        lambda hours: hours.pivot(index="Site", columns="Month", values="Hours").reset_index(),
        lambda hours: hours.set_axis(["Obra", "Mes", "Horas"], axis=1),
        lambda hours: hours.groupby("Month", as_index=False).Hours.sum(),
    ],
)
def test_messy_hours_give_the_same_rates(dataset, messy):
    assert rates(summary(dataset, messy(HOURS))) == pytest.approx(rates(summary(dataset, HOURS)))


def test_records_without_hours_are_in_no_rate_and_the_page_says_so(dataset):
    hours = HOURS[HOURS.Month != "2021-05"].replace({"Mill Road": "Project 77"})
    hours.loc[(hours.Site == "North Yard") & (hours.Month == "2021-01"), "Hours"] = 0
    found = summary(dataset, hours)
    known = ["Harbour Bridge", "East Depot"]
    records = (LOG.Site.isin(known) & LOG.Date.str.startswith("2021-01")).sum()
    worked = HOURS.Hours[HOURS.Site.isin(known) & (HOURS.Month == "2021-01")].sum()
    assert rates(found)[0] == pytest.approx(records / worked * 200_000)
    assert rates(found)[4] is None
    assert sum(each["count"] for each in found["periods"]) == len(LOG)
    assert all(each in said(found) for each in ("“Mill Road”", "“Project 77”", "in no rate"))


@pytest.mark.parametrize(
    ("hours", "cause"),
    [
        (HOURS.assign(Site=HOURS.Site.str[0]), 'No "Site" in'),
        (HOURS.assign(Month=HOURS.Month.str.replace("202", "201")), "no record of the log falls"),
        (HOURS.assign(Hours=HOURS.Hours.where(HOURS.index != 3, -5)), "is not a number of hours"),
        (HOURS[HOURS.Month.str.endswith("01")], "by quarter or year"),
        (HOURS.drop(columns="Month"), "no column of months"),
    ],
)
def test_hours_that_cannot_be_used_are_refused_with_the_cause(dataset, hours, cause):
    with pytest.raises(DataError, match=cause):
        review(dataset, hours)


def test_a_site_with_more_dangerous_work_is_no_outlier_once_hours_show_the_mix():
    rng = np.random.default_rng(0)
    months = pd.period_range("2023-01", periods=18, freq="M").astype(str)
    index = [[f"Site {n}" for n in range(8)], months, ["Roofer", "Painter"]]
    hours = pd.MultiIndex.from_product(index, names=["Site", "Month", "Trade"]).to_frame(False)
    hours["Hours"] = np.where((hours.Site == "Site 0") == (hours.Trade == "Roofer"), 9000, 1000)
    log = hours.loc[
        hours.index.repeat(rng.poisson(hours.Hours * np.where(hours.Trade == "Roofer", 8e-4, 1e-4)))
    ]
    dataset = gated(log.assign(Date=log.Month + "-01")[["Date", "Site", "Trade"]])
    assert summary(dataset, hours.groupby(["Site", "Month"], as_index=False).Hours.sum())["groups"][
        0
    ]["outlier"]
    assert not any(each["outlier"] for each in summary(dataset, hours)["groups"])


@pytest.mark.parametrize("ids", ["kept", "none", "renumbered"])
def test_overlapping_exports_count_each_record_once_with_its_latest_status(dataset, tmp_path, ids):
    older, newer = LOG[LOG.Date <= "2022-06-15"].copy(), LOG[LOG.Date >= "2022-01-01"]
    older.loc[older["Date closed"] > "2022-06-15", ["Status", "Date closed"]] = "Open", ""
    older.loc[older.index[-5], "Kind"] = "Burn"
    for name, export in (("older", older), ("newer", newer)):
        if ids != "kept":
            export = export.drop(columns="Report ID")
        if ids == "renumbered":
            export = export.assign(ID=range(len(export)))
        export.to_csv(tmp_path / f"{name}.csv", index=False)
    found, whole = (
        summary(gated([tmp_path / "newer.csv", tmp_path / "older.csv"])),
        summary(dataset),
    )
    assert [found[key] for key in ("periods", "kinds")] == [
        whole[key] for key in ("periods", "kinds")
    ]
    assert found["backlog"]["open"] == whole["backlog"]["open"]


def test_the_files_of_two_sites_are_added_together(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, rows in zip(paths, (LOG[::2], LOG[1::2]), strict=True):
        rows[["Date", "Kind"]].assign(ID=range(len(rows))).to_csv(path, index=False)
    assert summary(gated(paths))["records"] == len(LOG)


def test_no_person_is_named_and_no_small_group_shown():
    people = ["Maria Lopez", "John Smith", "Wei Zhang"]
    log = LOG.assign(**{"Assigned to": np.resize(people, len(LOG))})
    log.loc[:2, ["Site", "Kind"]] = "Tiny Plot", "Drowning"
    found = review(gated(log), by="Assigned to"), review(gated(log))
    assert len(as_json(found[0], [])["groups"]) == 3
    everything = "".join(render(build(each, [])) + json.dumps(as_json(each, [])) for each in found)
    assert [each for each in (*people, "Tiny Plot", "Drowning") if each in everything] == []


def test_a_last_changed_date_is_no_closing_date_if_every_edit_moves_it():
    edited = pd.to_datetime(LOG.Date) + pd.to_timedelta(np.resize([3, 9, 20], len(LOG)), unit="D")
    dataset = gated(LOG.drop(columns="Date closed").assign(**{"Last modified": edited}))
    assert summary(dataset)["backlog"]["median_days_to_close"] is None
    assert summary(dataset, closed_date="last modified")["backlog"]["median_days_to_close"] == 9


def test_a_list_of_nothing_but_open_items_has_a_backlog():
    log = LOG.assign(Status="Open").drop(columns="Date closed")
    assert summary(gated(log))["backlog"]["open"] == len(LOG)


def test_a_missing_export_is_no_fall():
    found = summary(gated(LOG[~LOG.Date.between("2022-03", "2022-10")]))
    assert [each["complete"] for each in found["periods"]] == [True] * 14 + [False] * 7 + [True] * 3
    assert found["trend"]["low"] < 1 < found["trend"]["high"]


def test_an_ignored_column_is_not_used():
    assert "Site" not in toeboard.monitor(LOG, ignore="Site").to_json()["columns"]["by"]


def test_columns_in_an_unknown_language_can_be_named():
    headers = {"Date": "Pvm", "Status": "Tila", "Date closed": "Valmis", "Due date": "Takaraja"}
    log = LOG.replace({"Status": {"Open": "Auki", "Closed": "Suljettu"}}).rename(columns=headers)
    named = {
        "status": "Tila",
        "closed_as": ["Suljettu"],
        "closed_date": "Valmis",
        "due_date": "Takaraja",
    }
    found = summary(gated(log), date="Pvm", **named)["backlog"]
    assert (found["open"], found["with_due_date"]) == ((LOG.Status == "Open").sum(),) * 2


def test_the_merging_codebook_joins_spellings_and_takes_a_new_kind():
    log = LOG.copy()
    log.loc[log.index[log.Package == "Scaffolding"][:20], "Package"] = "Scafolding"
    first = toeboard.monitor(log, by="Package")
    log.loc[:9, "Kind"] = "Fire"
    second = toeboard.monitor(log, first.merging_codebook, by="Package").to_json()
    assert {
        g["name"]: g["records"] for g in second["groups"]
    } == LOG.Package.value_counts().to_dict()
    assert {"name": "Fire", "count": 10} in second["kinds"]


@pytest.mark.parametrize("rows", [3, 8, 40])
def test_a_tiny_log_claims_nothing(rows):
    found = review(gated(LOG.head(rows)))
    assert as_json(found, [])["trend"]["direction"] is None
    assert "Which way" in render(build(found, []))


def test_a_month_with_full_hours_is_whole_though_its_last_days_are_quiet():
    dataset = gated(LOG[LOG.Date <= "2022-12-25"][::2])
    assert not summary(dataset)["periods"][-1]["complete"]
    found = summary(dataset, HOURS)
    assert found["periods"][-1]["complete"]
    assert all(
        g["rate"] == pytest.approx(g["observed"] / g["hours"] * 2e5) for g in found["groups"]
    )


@pytest.mark.parametrize("header", ["Site", "Assigned to"])
def test_numbered_values_are_explained_and_the_remedy_shows_them(header):
    people = ["Maria Lopez", "John Smith", "Wei Zhang"]
    log = LOG.assign(Status="Open", **{header: np.resize(people, len(LOG))}).drop(
        columns="Date closed"
    )
    dataset = gated(log)
    found = summary(dataset)
    assert not any(each in json.dumps(found) for each in people)
    (caution,) = (each for each in found["cautions"] if f"“{header}” are numbered" in each)
    caution = caution.replace("[its values]", json.dumps(people, separators=(",", ":")))
    keys = tomllib.loads(
        caution.split("that column ")[1].split(" in the codebook")[0].replace(", ", "\n")
    )
    found = summary(
        load(log, dataset.codebook.with_columns({header: keys}), kind="log").for_analysis()
    )
    assert any(each in json.dumps(found) for each in people)
    assert "numbered" not in said(found)
