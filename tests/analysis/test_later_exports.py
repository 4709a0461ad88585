"""A log's next export: new answers, unreadable ones, and records that it repeats."""

import numpy as np
import pandas as pd
import pytest

import toeboard
from toeboard.workbench import checks, drafts
from toeboard.workbench.projects import Source
from toeboard_core.codebook import Column, load_codebook, parse_codebook
from toeboard_validation.drafting.growth import grown
from toeboard_validation.drafting.tally import Tally
from toeboard_validation.gate.report import Refused


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield tmp_path_factory.mktemp("exports")


@pytest.fixture(scope="module")
def log():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", "2024-10-31")
    return pd.DataFrame(
        {
            "Report ID": 1000 + np.arange(len(days)),
            "Incident date": days.strftime("%Y-%m-%d"),
            "Incident type": rng.choice(["Fall", "Struck by", "Cut", "Burn"], len(days)),
            "Fatality": (np.arange(len(days)) == 40).astype(int),
            "Injury": rng.choice([0, 1, 2], len(days)) * (np.arange(len(days)) != 40),
        }
    )


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def history(log, folder):
    return saved(log[:-31], folder / "history.csv")


@pytest.fixture(scope="module")
def october(log, folder):
    month = log[-31:].reset_index(drop=True)
    month.loc[3, ["Fatality", "Injury"]] = 2, 0
    month.loc[4, "Injury"] = 12
    month.loc[5, ["Incident type", "Fatality"]] = "Crane collapse", 1
    month.loc[6, "Incident type"] = "John Smith"
    return saved(month, folder / "october.csv")


@pytest.fixture(scope="module")
def draft(history, folder):
    toeboard.init(history, folder / "log.toml")
    return load_codebook(folder / "log.toml")


@pytest.fixture(scope="module")
def closed(draft):
    return draft.with_columns({name: {"grows": False} for name in draft.columns})


def test_a_saved_draft_counts_next_months_deaths_and_names_its_new_kind(
    log, history, october, draft
):
    found = toeboard.monitor([history, october], draft)
    assert found.summary["records"] == len(log)
    assert found.findings[0].startswith("2 records in October 2024 involved a death")
    assert "Crane collapse" in found.findings[0]
    assert "Smith" not in found.report.read_text(encoding="utf-8")
    whole = pd.concat(map(pd.read_csv, [history, october]))
    assert found.summary["serious"]["count"] == (whole["Injury"] + whole["Fatality"] > 0).sum()


def test_every_saved_draft_of_a_log_grows(history):
    texts = toeboard.validate(history).report.draft, drafts.first_draft(source(history)).text
    assert all(parse_codebook(text).columns["Fatality"].grows for text in texts)


def source(path):
    return Source(path, None, None)


@pytest.mark.parametrize(
    ("kind", "levels"),
    [
        ("ordinal", ["Minor", "Moderate", "Major"]),
        ("ordinal", ["Low", "Medium", "High"]),
        ("ordinal", [1, 2, 3]),
        ("binary", ["First aid", "Lost time"]),
        ("nominal", ["First aid", "Lost time", "Near miss"]),
    ],
)
def test_a_first_fatal_is_serious(log, draft, kind, levels):
    frame = log[["Incident date"]].assign(Severity=np.resize(np.array(levels, object), len(log)))
    frame.loc[len(log) - 2, "Severity"] = "Fatal"
    columns = {
        "Incident date": draft.columns["Incident date"],
        "Severity": Column(type=kind, levels=levels, grows=True),
    }
    found = toeboard.monitor(frame, draft.from_document({"name": "log", "columns": columns}))
    assert found.findings[0].startswith("1 record in October 2024 involved a death")
    assert found.review.log.severity.flags[-2] == 1


def test_a_binary_target_stays_one_and_a_respelling_is_no_new_level():
    def after(column, *answers):
        return grown("Outcome", column, Tally.of(pd.Categorical(answers)))

    died = after(Column(role="target", type="binary", levels=[0, 1]), "0", "1", "2")
    assert (died.levels, died.cut, died.positive) == ((0, 1, 2), 1, "yes")
    hurt = after(Column(type="binary", levels=["No", "Yes"]), "No", "Y", "Maybe later")
    assert (hurt.levels, hurt.aliases) == (("No", "Yes"), {"Yes": ("Y",)})


def test_a_closed_codebook_keeps_the_record_and_tells_the_harm(log, history, october, closed):
    found = toeboard.monitor([history, october], closed)
    said = " ".join(found.findings)
    assert found.summary["records"] == len(log)
    assert "“Fatality” is “2”" in said
    assert "“Injury” is “12”" in said
    assert "Smith" not in found.report.read_text(encoding="utf-8")


def test_a_month_with_a_row_set_aside_is_never_called_quiet(log, draft):
    assert "Nothing is new" in " ".join(toeboard.monitor(log, draft).findings)
    frame = log.copy()
    frame.loc[len(log) - 5, ["Incident date", "Fatality"]] = "last Tuesday", 1
    findings = toeboard.monitor(frame, draft).findings
    assert "Nothing is new" not in " ".join(findings)
    assert findings[0].startswith("1 row could not be read: “Fatality” is “1”")


def test_a_death_in_a_column_that_the_codebook_sets_aside_is_told(history, october, draft):
    found = toeboard.monitor(
        [history, october], draft.with_columns({"Fatality": {"role": "ignore"}})
    )
    assert any("October 2024 on were not read: “Fatality” is “2”" in one for one in found.findings)


def test_the_limit_holds_for_each_file_and_the_column_screen_agrees(history, october, closed):
    with pytest.raises(Refused, match=r"october\.csv, 4 of 31 rows"):
        toeboard.rules([history, october], closed)
    check = checks.check(source(october), closed)
    assert (check.refused, check.set_aside) == (False, 0)
    assert "the other analyses cannot run" in check.faults[0].remedy


class Checked(Exception):
    pass


@pytest.mark.parametrize("command", ["monitor", "incidents", "rules", "train"])
@pytest.mark.parametrize("dropped", [[], ["Report ID"], ["Incident date"]])
def test_overlapping_exports_count_each_record_once(log, tmp_path, command, dropped):
    def stop(dataset, *_):
        raise Checked(len(dataset), dataset.report.counts)

    frame = log.drop(columns=dropped)
    files = [saved(frame[:200], tmp_path / "a.csv"), saved(frame[100:], tmp_path / "b.csv")]
    target = {"target": "Injury"} if command == "train" else {}
    with pytest.raises(Checked) as checked:
        getattr(toeboard, command)(files, on_checked=stop, **target)
    assert checked.value.args[0] == len(log)
    assert "100 already in another file" in checked.value.args[1]


def test_a_catch_all_kind_that_leads_is_named_first(log):
    frame = log.copy()
    frame.loc[::2, "Incident type"] = "Other"
    assert any(
        one.startswith("Apart from “Other” (153)") for one in toeboard.monitor(frame).findings
    )
