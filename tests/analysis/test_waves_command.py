import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tests.registry.builders import WIDE, WIDE_TEXT, enter, wide_survey
from toeboard.commands.compare import compare as command
from toeboard.workflows.waves import compare
from toeboard_analysis.page.text import cell
from toeboard_analysis.waves.checkup import _without_rare_classes, check_up
from toeboard_analysis.waves.report import wave_report
from toeboard_analysis.waves.wording import unscored
from toeboard_core.codebook import Codebook, parse_codebook
from toeboard_core.errors import ToeboardError
from toeboard_registry import versions
from toeboard_registry.store import Store
from toeboard_stats.metrics import auc
from toeboard_validation.loading import load

OLD, NEW = wide_survey(400, seed=1), wide_survey(400, seed=2)
RATING = {"type": "ordinal", "levels": [1, 2, 3, 4, 5]}
LINKED = Codebook(name="ratings", columns={f"q{n}": RATING for n in range(12)})


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("home"))
    enter(store, OLD, low=0.55, estimate=0.6, high=0.65)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(store.home))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield store


@pytest.fixture
def files(tmp_path):
    OLD.to_csv(tmp_path / "old.csv", index=False)
    NEW.assign(q1=NEW.q1.clip(3)).drop(columns="q0").to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "codebook.toml").write_text(WIDE_TEXT, encoding="utf-8")
    return [str(tmp_path / name) for name in ("old.csv", "new.csv", "codebook.toml")]


def checkup(store, frame, codebook=WIDE):
    new, old = load(frame, codebook).for_analysis(), load(OLD, WIDE).for_analysis()
    return check_up(store, versions.find(store, None), new, old)


def test_the_command_reports_changes_a_dropped_question_and_the_champion(store, files, tmp_path):
    page = tmp_path / "waves.html"
    arguments = [*files[:2], "--codebook", files[2], "-o", str(page)]
    result = json.loads(CliRunner().invoke(command, [*arguments, "--json"]).stdout)
    assert [change["name"] for change in result["changes"] if change["changed"]] == ["q1"]
    assert result["dropped"] == ["q0"]
    assert result["champion"]["retrain"]
    assert '"q0"' in result["champion"]["reason"]
    assert "Simulated data" in page.read_text(encoding="utf-8")
    printed = CliRunner().invoke(command, arguments).stdout
    assert printed.index("No outcome changed") < printed.index("1 of 16 other measures changed")


def test_a_class_of_a_few_rows_has_no_share_in_the_champions_new_score():
    values = np.repeat([0.0, 1, 2], [30, 30, 1])
    truth = np.eye(3)[values.astype(int)]
    predicted = truth * [1, 1, -1]
    assert auc(_without_rare_classes(values, truth, np.ones(61)), predicted) == 1


def test_it_needs_no_codebook_and_never_overwrites_an_input(store, files):
    assert {change.name for change in compare(*files[:2]).comparison.findings} == {"q1"}
    with pytest.raises(ToeboardError):
        compare(*files, output=files[0])


def test_a_champion_that_still_holds_is_kept_and_never_scored_on_its_own_rows(store):
    holding = checkup(store, NEW)
    assert holding.retrain is False
    hurt = holding.targets[0]
    assert hurt.now.low < 0.8 < hurt.now.high
    assert checkup(store, OLD).targets == []
    assert checkup(store, NEW[:20]).retrain is None


def test_a_lost_relationship_or_a_new_level_of_risk_calls_for_retraining(store):
    unrelated = checkup(store, NEW.assign(strain=NEW.strain.to_numpy()[::-1]))
    assert unrelated.retrain
    assert [(one.dropped, one.biased) for one in unrelated.targets] == [
        (False, False),
        (True, False),
    ]
    frame = NEW.assign(site=["north", "south"] * 200)
    frame.loc[frame.site == "north", "hurt"] = "no"
    safer = checkup(store, frame, parse_codebook(WIDE_TEXT + '[columns.site]\nrole = "group"'))
    assert safer.retrain
    assert safer.targets[0].biased
    assert safer.targets[0].observed < safer.targets[0].predicted


def test_ids_pair_the_people_who_are_in_both_files(store):
    codebook = parse_codebook(WIDE_TEXT + '[columns.badge]\nrole = "id"')
    old = OLD.assign(badge=[f"w{n}" for n in range(400)])
    new = old[:300].assign(badge=old.badge.str.upper(), q0=NEW.q0, q1=NEW.q1)
    found = compare(old, new[::-1], codebook).comparison
    assert found.paired == 300
    assert not compare(old[:300], new, WIDE).comparison.paired


def test_it_says_that_there_is_no_champion_and_points_a_log_to_monitor(store, tmp_path):
    paths = [str(tmp_path / f"month{month}.csv") for month in (3, 4)]
    for month, path in enumerate(paths, start=3):
        days = [f"2024-0{month}-{1 + row % 28:02}" for row in range(60)]
        pd.DataFrame({"Date": days, "Kind": ["fall", "cut", "burn"] * 20}).to_csv(path, index=False)
    page = tmp_path / "log.html"
    printed = CliRunner().invoke(command, [*paths, "-o", str(page)]).stdout
    for text in (printed, page.read_text(encoding="utf-8")):
        assert "run the monitor" in text
        assert "has no champion" in text


def test_the_champion_is_judged_by_weight_and_its_unscored_rows_are_explained(store):
    codebook = parse_codebook(WIDE_TEXT + '[columns.wt]\nrole = "weight"')
    frame = pd.concat([NEW.assign(wt=1 + 5 * (NEW.hurt == "yes")), OLD[:50].assign(wt=1)])
    frame.iloc[:7, -1] = 0
    found = checkup(store, frame, codebook)
    fresh = frame[:400]
    assert found.left_out == {"seen": 50, "unsure": 0, "unreadable": 0, "zero_weight": 7}
    assert found.targets[0].biased
    assert found.targets[0].observed == pytest.approx(
        fresh.wt[fresh.hurt == "yes"].sum() / fresh.wt.sum()
    )
    assert "57 of 450 rows: 50 that match" in unscored(found)


def test_a_few_copies_take_no_strangers_out_with_them(store, tmp_path):
    rng = np.random.default_rng(6)
    answers = rng.choice([1, 2, 3, 4, 5], (600, 12), p=[0.1, 0.2, 0.35, 0.23, 0.12])
    frame = pd.DataFrame(answers).add_prefix("q")
    frame[:300].to_csv(tmp_path / "a.csv", index=False)
    pd.concat([frame[300:], frame[300:307]]).to_csv(tmp_path / "b.csv", index=False)
    assert load(tmp_path / "b.csv", LINKED).for_analysis().report.duplicates > 7
    found = compare(tmp_path / "a.csv", tmp_path / "b.csv", LINKED).comparison
    assert (found.left_out["new"].total, found.new_rows) == (7, 300)


def test_a_column_of_changes_has_one_number_of_decimals(store, files):
    tables = wave_report(compare(*files).comparison).tables
    for table in (each for each in tables if "Change" in each.frame):
        cells = [cell(value, table.formats["Change"]) for value in table.frame["Change"]]
        assert len({len(text.partition(".")[2]) for text in cells}) == 1
    assert max(len(table.frame) for table in tables) > 10
