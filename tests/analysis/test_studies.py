import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import docx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tests.analysis.logs import table_of
from tests.samples import stored_model, with_design
from toeboard.commands.study import study
from toeboard.demos.personality import demo
from toeboard.terminal import show_scores
from toeboard.workflows.models import open_store
from toeboard_analysis.page import render
from toeboard_analysis.studies import (
    behaviours,
    behaviours_page,
    inputs,
    personality,
    personality_page,
    records,
    strategies,
    tuning,
    wording,
)
from toeboard_core.codebook import Codebook, parse_codebook
from toeboard_core.errors import ToeboardError
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.estimate import Estimate
from toeboard_training.families import exact_svm
from toeboard_training.preprocessing.prepared import Preparation
from toeboard_training.strategy import Strategy
from toeboard_training.workers import Workers
from toeboard_validation.dataset import Dataset

CODEBOOK = parse_codebook("""
name = "mixed"
[columns]
trust = { type = "ordinal", levels = [1, 2, 3, 4], wording = "<b>Trust</b>" }
trade = { type = "nominal", levels = ["mason", "roofer", "welder"] }
hours = { type = "numeric" }
harm = { role = "target", type = "nominal", levels = ["none", "cut", "fall"] }
strain = { role = "target", type = "numeric" }
""")


def mixed(strength, rows=240):
    """Both targets follow `trust` alone. Answers are missing, and rows come in 24 groups."""
    rng = np.random.default_rng(0)
    trust = rng.integers(1, 5, rows)
    harm, strain = strength * (trust - 2.5) + rng.normal(size=(2, rows))
    frame = pd.DataFrame(
        {
            "trust": trust,
            "trade": rng.choice(["mason", "roofer", "welder"], rows),
            "hours": rng.normal(42, 6, rows),
            "harm": np.array(["none", "cut", "fall"])[np.searchsorted([0, 1], harm)],
            "strain": strain,
        }
    )
    dataset = Dataset.from_frame(frame.mask(rng.random(frame.shape) < 0.05), CODEBOOK)
    return with_design(dataset, clusters=np.arange(rows) % 24)


@pytest.fixture(scope="module")
def workers():
    with ThreadPoolExecutor(1) as executor:
        yield Workers(executor, 1, share_memory=True)


def test_the_behaviours_study_finds_what_was_planted(workers, monkeypatch):
    monkeypatch.setattr(tuning, "TUNED", [Strategy("linear", {"loss": "log"})])
    done = behaviours.study(mixed(1), behaviours.Plan(folds=2, splits=2, trials=5), workers)
    record = records.of_behaviours(done)
    results = json.loads(json.dumps(record.document, allow_nan=False))

    assert results["vote"]["kept"] == results["vote"]["in_common"] == ["trust"]
    assert [each["metric"] for each in results["targets"].values()] == ["auc", "r2"]
    assert all(each["beats_baseline"] for each in results["targets"].values())
    assert results["best"]["naive"] == pytest.approx(max(s["naive"] for s in results["strategies"]))
    assert len({child.name for child in record.children}) == 64
    assert {"auc.harm", "f1.harm", "r2.strain"} <= record.children[0].metrics.keys()
    page = render(behaviours_page.build(done, CODEBOOK))
    assert "is within noise" in page
    assert "&lt;b&gt;Trust" in page
    assert "<b>" not in page


def test_on_noise_no_strategy_beats_the_baseline(workers):
    data = inputs.study_data(mixed(0), 0, scale_scores=False)
    validation = inputs.cross_validation(data, 3, 0, strategies.PREPARATION)
    quick = [each for each in strategies.candidates(240) if each.code[-1] in "LS"]
    comparison = strategies.compare_strategies(validation, quick[::3], workers, 0)
    assert not any(each.beats_baseline for each in comparison.winners)
    assert comparison.corrected < comparison.naive


def test_ranking_well_with_a_worse_squared_error_does_not_beat_the_baseline(workers, monkeypatch):
    monkeypatch.setattr(exact_svm, "_LOG_ODDS_AT_MARGIN", 50.0)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=500)})
    frame["y"] = np.where(frame["x"] + rng.logistic(size=500) > 0, "yes", "no")
    validation = inputs.cross_validation(TrainingData.from_dataset(table_of(frame, "y")), 3, 0)
    comparison = strategies.compare_strategies(validation, [Strategy("exact_svm")], workers, 0)
    (winner,) = comparison.winners
    assert winner.choice.corrected.p_value < 0.001
    assert not winner.beats_baseline
    assert "no closer" in str(wording.score_card(winner.target, winner.choice, False, "SVM"))


def test_the_vote_and_the_tuners_never_see_the_rows_they_are_scored_on(workers, monkeypatch):
    data, seen = inputs.study_data(mixed(1), 0, scale_scores=False), []

    def selector(rows, seed):
        seen.append(set(rows.clusters))
        return np.ones(len(rows.features), dtype=bool)

    validation = inputs.cross_validation(data, 3, 0, Preparation(selector))
    validation.evaluate([Strategy("linear", selection=True)], workers)
    unseen = sorted(sorted(set(range(24)) - clusters) for clusters in seen)
    assert unseen == sorted(sorted(set(data.clusters[f.test])) for f in validation.folds)

    def tune(rows, base, trials, seed):
        seen.append(set(rows.clusters))
        return dict.fromkeys(tuning.TUNERS, Strategy("linear"))

    monkeypatch.setattr(tuning, "tune", tune)
    fold = validation.folds[0]
    tuning._tune_and_test(data, fold, Strategy("linear"), 5, 0)
    assert seen[-1].isdisjoint(data.clusters[fold.test])


@pytest.mark.parametrize("strength", [0, 1])
def test_the_personality_study_on_mixed_targets(workers, strength):
    dataset = mixed(strength)
    done = personality.study(dataset, workers, seed=0, folds=2)
    results = json.loads(json.dumps(records.of_personality(done).document, allow_nan=False))
    assert [each["beats_baseline"] for each in results["targets"].values()] == [bool(strength)] * 2
    if not strength:
        assert all("is not shown to beat" in line for line in personality_page.in_brief(done))
        return
    harm, strain = results["targets"].values()
    for weights in (each[kind] for each in (harm, strain) for kind in ("garson", "permutation")):
        assert max(weights, key=weights.get) == "trust"
    assert strain["coefficients"]["trust"] == pytest.approx(1, abs=0.15)
    assert strain["split"]["linear"]["test"]["mse"] < strain["split"]["baseline"]["test"]["mse"]
    assert harm["families"]["network"]["mape"] is None
    assert "<b>" not in render(personality_page.build(done, dataset))


@pytest.fixture
def small_grid(monkeypatch):
    tried = [Strategy("network"), personality.LEAST_SQUARES, personality.PENALISED]
    monkeypatch.setattr(personality, "candidates", lambda rows: tried)


def rated(frame):
    columns = {name: {"type": "numeric"} for name in frame}
    columns["y"] = {"role": "target", "type": "ordinal", "levels": [2, 4, 6]}
    return Dataset.from_frame(frame, Codebook.from_document({"name": "rated", "columns": columns}))


def test_a_rating_is_a_number_and_overfitted_least_squares_is_no_yardstick(workers, small_grid):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(240, 90))).add_prefix("x")
    frame["y"] = 2 + 2 * np.searchsorted([-1, 1], 3 * frame.x0 + rng.normal(size=240))
    dataset = rated(frame)
    done = personality.study(dataset, workers, seed=0, folds=2)
    found = records.of_personality(done).document["targets"]["y"]
    assert (done.data.outcomes[:, 0] == frame.y).all()
    assert (found["metric"], found["yardstick"]) == ("r2", "penalised")
    assert found["families"]["linear"]["mse"] > found["baseline"]["mse"]
    assert found["families"]["network"]["gain_over_linear"]["low"] > 0
    assert "than penalised regression" in personality_page.in_brief(done)[0]
    page = render(personality_page.build(done, dataset))
    assert "as a number, from 2 to 6" in page
    assert "Predicted against actual, Network" in page


def test_beating_a_regression_that_only_guesses_is_not_the_finding(workers, small_grid):
    x = np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"x": x, "y": 2 + 2 * np.searchsorted([0.5, 1], abs(x))})
    (finding,) = personality_page.in_brief(personality.study(rated(frame), workers, 0, 3))
    assert "Regression does no better than guessing. Better than guessing" in finding


@pytest.mark.parametrize(("low", "is_explained"), [(0.01, True), (-0.01, False)])
def test_a_verdict_stricter_than_its_interval_says_so(low, is_explained, capsys):
    update = {"low": low, "beats_baseline": False}
    show_scores({"strain": stored_model().manifest.targets["strain"].model_copy(update=update)})
    assert ("test at 1%" in capsys.readouterr().out) == is_explained
    choice = SimpleNamespace(corrected=Estimate(0.12, low, 0.23, 0.12, 0.02, None), naive=0.15)
    card = wording.score_card(CODEBOOK.variables["strain"], choice, False, "SVM")
    assert ("test at 1%" in str(card)) == is_explained


def test_a_study_takes_either_the_scales_or_their_items():
    dataset = Dataset.from_frame(*demo())
    assert dataset.codebook.simulated
    scores, items = (inputs.study_data(dataset, 0, scale_scores=each) for each in (True, False))
    assert scores.answers.shape == (268, 4)
    assert all(feature.is_scale for feature in scores.features)
    assert [feature.is_scale for feature in items.features] == [False] * 24


def test_the_command_writes_its_page_and_logs_every_candidate(tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path / "home"))
    page = tmp_path / "study.html"
    outputs = ["-o", str(page), "--word", str(tmp_path / "study.docx")]
    ran = CliRunner().invoke(study, ["personality", "--folds=2", "--json", *outputs])
    assert ran.exit_code == 0, ran.output
    results = json.loads(ran.stdout)
    assert results["simulated"]
    assert results["split"] == {"training": 188, "validation": 40, "test": 40}
    assert "Simulated data" in page.read_text(encoding="utf-8")
    assert "came first" in results["findings"][0]
    assert any("2-fold" in each.text for each in docx.Document(outputs[-1]).paragraphs[3:])
    with open_store().client() as client:
        parent = client.get_run(results["run_id"])
        children = client.search_runs(
            [parent.info.experiment_id], f"tags.`mlflow.parentRunId` = '{results['run_id']}'"
        )
    assert parent.data.metrics["r2.compliance"] == results["targets"]["compliance"]["estimate"]
    assert len(children) == len(personality.candidates(268))


def test_mistakes_get_a_message():
    ran = CliRunner().invoke(study, ["behaviours", "survey.csv"])
    assert (ran.exit_code, "Say what to predict" in ran.stderr) == (2, True)
    with pytest.raises(ToeboardError, match="0 to leave the tuners out"):
        behaviours.Plan(splits=1)


def test_a_target_answered_in_one_group_is_refused_by_name(workers):
    dataset = with_design(mixed(1), clusters=np.arange(240) % 3)
    dataset.values.loc[dataset.design.clusters > 0, "strain"] = np.nan
    with pytest.raises(ToeboardError, match='"strain" is answered in one group'):
        personality.study(dataset, workers, 0, 3)
