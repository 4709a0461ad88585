import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner
from mlxtend.frequent_patterns import apriori, association_rules

import toeboard
from tests.analysis.logs import planted_log, table_of
from toeboard.commands.incidents import incidents
from toeboard.commands.rules import rules
from toeboard.workflows.models import load, open_store
from toeboard_core.errors import DataError


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


def run(command, *arguments):
    words = [*map(os.fspath, arguments), "--json"]
    result = CliRunner().invoke(command, words, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.mark.filterwarnings("ignore::RuntimeWarning:mlxtend")
def test_the_raw_osha_file_gives_a_plain_aprioris_rules_and_no_twin_leads(real_data, tmp_path):
    path = real_data / "raw/osha-accidents.csv"
    frame = pd.read_csv(path, dtype=str, na_values=" ").drop(columns="summary_nr")
    itemsets = apriori(pd.get_dummies(frame, prefix_sep="="), 0.05, True, 3, low_memory=True)
    reference = association_rules(itemsets, min_threshold=0.5 - 1e-9).query("lift > 1.000000001")
    expected = {
        (rule.antecedents, rule.consequents): round(rule.support * len(frame))
        for rule in reference.itertuples()
    }

    found = run(rules, path, "-o", tmp_path / "rules.html")

    listed = {(frozenset(r["if"]), frozenset(r["then"])): r["count"] for r in found["rules"]}
    assert len(listed.items() ^ expected.items()) == 0
    findings = (tmp_path / "rules.html").read_text(encoding="utf-8").partition("The rules")[0]
    assert "Degree of Injury “Fatal”" in findings
    assert len(found["repeated_columns"]) == 10
    assert not any(code in findings for code in found["repeated_columns"])


def test_counts_and_a_look_up_table_come_from_files(tmp_path):
    counts = pd.DataFrame(
        {"kind": ["civil", "housing"] * 15, "UB1": [9, 0] * 15, "UB2": [1, 2] * 15}
    )
    lookup = pd.DataFrame({"Behaviour": ["UB1", "UB2"], "accident": ["fall", "cut"]})
    data, table = saved(counts, tmp_path / "seen.csv"), saved(lookup, tmp_path / "lookup.csv")
    found = run(rules, data, "--counts", "UB*", "--join", table, "--outcome", "accident=fall")
    by_if = {tuple(rule["if"]): rule for rule in found["rules"]}
    assert (found["cases"], by_if["kind=civil",]["confidence"]) == (180, 0.9)
    assert by_if["behaviour=UB1",]["by_definition"]


def test_the_rules_demo_says_it_is_simulated_and_is_logged(tmp_path):
    found = run(rules, "-o", tmp_path / "demo.html", "--z-limit", "3")
    assert found["simulated"]
    assert found["cases"] == 2503 - sum(found["cleaning"]["removed"].values()) < 2503
    logged = open_store().run_folder(found["run_id"]) / "demo.html"
    assert "Simulated data" in logged.read_text(encoding="utf-8")


def test_a_rule_about_few_people_stays_off_the_page_and_text_stays_text(tmp_path):
    path = tmp_path / "kit.csv"
    path.write_text("<b>hat,vest\n" * 20 + "boots\n" * 20 + "crutch,sling\n" * 3, encoding="utf-8")
    found = run(rules, path, "--baskets", "-o", tmp_path / "kit.html")
    page = (tmp_path / "kit.html").read_text(encoding="utf-8")
    assert ["item=crutch"] in [rule["if"] for rule in found["rules"]]
    assert "&lt;b&gt;hat" in page
    assert "<b>hat" not in page
    assert "crutch" not in page


def test_no_support_is_a_usage_error():
    assert CliRunner().invoke(rules, ["--support", "0"]).exit_code == 2


@pytest.mark.parametrize("command", [rules, incidents])
def test_the_report_never_overwrites_the_data(command, tmp_path):
    path = saved(planted_log(100), tmp_path / "log.csv")
    with pytest.raises(DataError, match="also an input"):
        run(command, path, "-o", path)


def test_a_file_with_no_target_reaches_polca_with_default_settings(real_data):
    found = run(incidents, real_data / "reference/values.csv")
    fits = [model["log_likelihood"] for model in found["latent_classes"]]
    assert fits[:3] == pytest.approx([-543.6498, -504.4677, -503.3011], abs=0.01)
    assert (len(fits), found["chosen_k"], found["training"]) == (10, 2, None)


def test_a_dated_log_registers_a_model_validated_in_time_order(tmp_path):
    frame = planted_log(300).assign(date=pd.date_range("2020-01-01", periods=300, freq="3D"))
    frame.loc[frame.index[frame["place"] == "trench"][0], "place"] = "trenhc"
    path = saved(frame, tmp_path / "site-log.csv")
    options = "--target", "outcome", "--ignore", "x1", "--trials", "2", "--max-classes", "2"

    found = run(incidents, path, *options, "-o", tmp_path / "log.html")

    assert "time order" in found["training"]["validation"]
    rows = pd.DataFrame({"x0": "a", "place": "yard", "event": ["fall", "cut"]})
    fall, cut = load("site-log").predict(rows)["outcome:fatal"]
    assert fall > 0.5 > cut
    assert found["findings"][0]["high"][0]["label"] == "fall"
    assert "trenhc" not in (tmp_path / "log.html").read_text(encoding="utf-8")


def test_rules_can_ignore_a_codebooks_target():
    frame = planted_log(200)
    found = toeboard.rules(
        frame, table_of(frame, "outcome").codebook, ignore="Outcome", support=0.1
    )
    assert found.analysis.rules
    assert "outcome" not in [each.name for each in found.analysis.cases.fields]


def test_the_incident_workflow_leaves_the_learners_to_its_workers():
    code = "import sys, toeboard.workflows.incidents; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "toeboard_analysis.logs.incidents.task" in loaded.split()
    assert {"sklearn", "catboost", "optuna"}.isdisjoint(loaded.split())
