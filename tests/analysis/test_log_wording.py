"""What the three log commands say of serious records, on the page and in the terminal."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from toeboard.commands.incidents import incidents
from toeboard.commands.monitor import monitor
from toeboard.commands.rules import rules
from toeboard_analysis.logs.drift import drift_of

AMBER, RED = "Amber - General issue", "Red - Serious issue"


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Good observations are logged in bulk for three months. Scaffolders get amber, never red."""
    rng = np.random.default_rng(0)
    month = np.repeat(np.arange(18), [40] * 12 + [200] * 3 + [40] * 3)
    firms = ["Scaffolding", "Roofing", "Joinery", "Tiling"]
    firm = rng.choice(firms, len(month))
    share = np.where((month >= 12) & (month < 15), 0.1, 0.7) + 0.28 * (firm == "Scaffolding")
    is_red = (rng.random(len(month)) < 0.05) & (firm != "Scaffolding")
    notice = np.where(rng.random(len(month)) < share, np.where(is_red, RED, AMBER), "Green - Good")
    cause = rng.choice(["Lighting", "Access", "Storage"], len(month)).astype(object)
    cause[:30] = ["Housekeeping"] * 27 + ["Housekeping"] * 3
    days = (np.datetime64("2021-01") + month).astype("datetime64[D]")
    frame = pd.DataFrame({"Date": days + rng.integers(28, size=len(days)), "Package": firm})
    path = tmp_path_factory.mktemp("log") / "notices.csv"
    frame.assign(Severity=notice, Cause=cause).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def said(log):
    """By command: the terminal's words, and the page."""
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(log.parent / "home"))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        quick = ["--classes-only", "--max-classes", "1"]
        for command, options in ((rules, []), (monitor, []), (incidents, quick)):
            page = log.with_name(f"{command.name}.html")
            words = [str(log), *options, "-o", str(page)]
            output = CliRunner().invoke(command, words, catch_exceptions=False).output
            found[command.name] = " ".join(output.split()), page.read_text(encoding="utf-8")
    return found


@pytest.mark.parametrize("command", ["rules", "incidents", "monitor"])
def test_a_shift_in_the_serious_share_is_dated_by_its_change_points(log, said, command):
    frame = pd.read_csv(log)
    during = frame["Date"].between("2022-01", "2022-04")
    share = frame["Severity"][during].isin([AMBER, RED]).mean()
    for text in said[command]:
        assert f"to December 2021; {share:.0%} from January 2022 to March 2022; " in text


@pytest.mark.parametrize("command", ["rules", "incidents"])
def test_a_finding_is_also_given_within_each_period(log, said, command):
    frame = pd.read_csv(log).query("'2022-01' < Date < '2022-04' and Package == 'Scaffolding'")
    for text in said[command]:
        assert f"; {(frame['Severity'] == AMBER).mean():.0%} against " in text


def test_a_steady_share_has_no_periods():
    rng = np.random.default_rng(0)
    for rows in np.repeat([10, 60, 300, 3000], 25):
        days = np.datetime64("2020-01-01") + rng.integers(1000, size=rows)
        assert drift_of("", (rng.random(rows) < 0.3) * 1.0, days) is None


def test_headlines_name_the_levels_that_count_as_serious(said):
    for text in said["incidents"]:
        assert f"“Scaffolding”, Severity is “{AMBER}” or “{RED}” in " in text
        assert f"at the gravest level, “{RED}”: none." in text
    for text in said["monitor"]:
        assert f"the share where Severity is “{AMBER}” or “{RED}”" in text
        assert "that is serious" not in text


@pytest.mark.parametrize("command", ["incidents", "monitor"])
def test_a_rare_misspelling_is_quoted_in_the_terminal_alone(said, command):
    terminal, page = said[command]
    assert "Housekeping" in terminal
    assert "Housekeping" not in page
