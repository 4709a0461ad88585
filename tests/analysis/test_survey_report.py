import json
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import confusion_matrix, r2_score, roc_auc_score

from tests import samples
from toeboard.commands.report import report as command
from toeboard.workflows import intake
from toeboard.workflows.models import open_store
from toeboard.workflows.report import report, report_training
from toeboard_analysis.suppression import POOL
from toeboard_analysis.survey.importance import importance
from toeboard_analysis.survey.performance import measure
from toeboard_core.codebook import Variable
from toeboard_core.errors import DataError
from toeboard_core.inference.predictor import Predictor
from toeboard_registry.promotion import publish
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import factor_from
from toeboard_stats.metrics import auc
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_validation.dataset import Dataset

MODEL = samples.stored_model()
HURT, STRAIN = samples.CODEBOOK.targets


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


def predictions(dataset):
    return Predictor(MODEL).score(dataset.values[list(MODEL.manifest.encoding.features)].to_numpy())


@pytest.fixture(scope="module")
def registered():
    dataset, store = intake.gate(samples.survey(), samples.CODEBOOK).for_training(), open_store()
    with store.run("site-survey", "test") as run:
        publish(store, run, MODEL, dataset, predictions(dataset))
    return dataset


def test_the_command_writes_the_page_and_prints_the_drivers(tmp_path):
    samples.survey().to_csv(tmp_path / "survey.csv", index=False)
    (tmp_path / "book.toml").write_text(samples.CODEBOOK_TEXT, encoding="utf-8")
    arguments = [tmp_path / "survey.csv", "--codebook", tmp_path / "book.toml", "--by", "Trade"]
    arguments = [*map(str, arguments), "-o", str(tmp_path / "out.html")]
    document = json.loads(CliRunner().invoke(command, [*arguments, "--json"]).stdout)
    assert len(document["drivers"]) == 3 * 2
    assert {"target", "column", "chi2", "odds_ratio", "low", "high"} < set(document["drivers"][0])
    assert {priority["column"] for priority in document["priorities"]} == {"trust", "hours"}
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert page.index("Priority 1") < page.index("<svg")
    assert "Scores by trade" in page
    assert "Model card" not in page
    assert "Simulated data" in CliRunner().invoke(command, arguments).stdout


def test_an_unknown_grouping_is_named():
    with pytest.raises(DataError, match=r'"crew".*trade'):
        report(samples.survey(), samples.CODEBOOK, by="crew")


def test_a_training_gets_a_full_model_card(registered):
    fitted = fit_model(registered, Options(trials=1))
    result = report_training(registered, fitted, "site-survey", 1)
    for each in result.findings.card.performances:
        card, everyone = fitted.model.manifest.targets[each.target.name], each.subgroups[0].estimate
        assert astuple(everyone) == (card.estimate, card.low, card.high)
    text = result.page.read_text(encoding="utf-8")
    for part in ("Intended use", "ROC", "Calibration", "Confusion", "Importance", "by subgroup"):
        assert part in text
    assert "comes from &#34;trust&#34;. Without it, AUC is 0." in text


def test_the_card_gives_no_credit_for_following_a_drift():
    rng = np.random.default_rng(0)
    periods = np.arange(2000) // 500 + 1
    truth = (rng.random(2000) < periods / 5) * 1.0
    chances = periods / 5 + rng.normal(0, 0.01, 2000)
    arguments = (
        HURT,
        0.5,
        truth,
        np.column_stack([1 - chances, chances]),
        SamplingDesign.independent(2000),
        [],
    )
    assert measure(*arguments).subgroups[0].estimate.value > 0.7
    assert measure(*arguments, periods).subgroups[0].estimate.value == pytest.approx(0.5, abs=0.04)


def test_a_model_is_never_scored_on_its_own_rows(registered):
    own = report(samples.survey(), model="site-survey/1")
    assert not own.findings.card.performances
    assert "its own rows would flatter" in own.page.read_text(encoding="utf-8")
    pooled = [samples.survey(), samples.survey(150, seed=1)]
    card = report(pd.concat(pooled, ignore_index=True), model="site-survey/1").findings.card
    assert card.performances[0].confusion.counts.sum() == 150


def test_scores_and_confusion_use_only_rows_with_a_held_out_prediction():
    dataset = Dataset.from_frame(samples.survey(400), samples.CODEBOOK)
    held_out, (hurt, strain) = predictions(dataset), dataset.values[["hurt", "strain"]].to_numpy().T
    for scores in held_out.values():
        scores[:100] = np.nan
    sites = factor_from("site", pd.Categorical(np.repeat(["a", "b", "c", "d"], [103, 97, 50, 150])))
    binary = measure(HURT, 0.45, hurt, held_out["hurt"], dataset.design, [sites])
    chances = held_out["hurt"][100:, 1]
    everyone = binary.subgroups[0].estimate
    assert everyone.low < everyone.value < everyone.high
    assert everyone.value == pytest.approx(roc_auc_score(hurt[100:], chances))
    assert np.trapezoid(binary.roc[0].y, binary.roc[0].x) == pytest.approx(everyone.value)
    assert (binary.confusion.counts == confusion_matrix(hurt[100:], chances >= 0.45)).all()
    assert [score.group for score in binary.subgroups] == ["Everyone", "b", "d", POOL]
    numeric = (
        measure(STRAIN, None, strain, held_out["strain"], dataset.design, []).subgroups[0].estimate
    )
    assert numeric.value == pytest.approx(r2_score(strain[100:], held_out["strain"][100:]))


def test_importance_finds_what_the_model_uses():
    shares = importance(MODEL, Dataset.from_frame(samples.survey(), samples.CODEBOOK))
    assert shares.loc["trust", "hurt"] == shares.loc["hours", "strain"] == 1


def test_a_real_survey_puts_lifting_first_and_names_climate_but_not_education(real_data):
    task = real_data / "tasks" / "work-injury"
    result = report(task.with_suffix(".csv"), task.with_suffix(".toml"))
    document, codebook = result.to_json(), result.findings.codebook
    assert len(document["drivers"]) == len(codebook.features) * len(codebook.targets)
    named = [{each["column"], *each["alike"]} for each in document["priorities"]]
    assert named[0] == {"hvylift"}
    assert {"safetywk", "safefrst", "teamsafe", "safehlth"} in named
    assert not {"age", "sex", "degree"} & set().union(*named)
    assert "hvylift (priority 1" in repr(result)


@pytest.mark.parametrize("kind", ["binary", "numeric"])
def test_a_subgroup_score_gains_no_certainty_from_repeated_rows(kind):
    rng = np.random.default_rng(0)
    truth, levels = np.arange(100.0) % 2, ("no", "yes") if kind == "binary" else ()
    guess = 0.4 + 0.2 * truth + rng.normal(0, 0.15, 100)
    guesses = np.column_stack([1 - guess, guess]) if levels else guess[:, None]
    target = Variable("y", kind, "target", "y", ("y",), levels, levels)

    def width(rows):
        score = (
            measure(target, None, truth[rows], guesses[rows], SamplingDesign(rows, rows), [])
            .subgroups[0]
            .estimate
        )
        return score.high - score.low

    assert width(np.arange(100).repeat(9)) == pytest.approx(width(np.arange(100)), rel=0.1)


def test_a_drift_takes_nothing_from_the_cards_score_either():
    rng = np.random.default_rng(0)
    periods, risk = np.arange(2000) // 1000 + 1, rng.normal(size=2000)
    truth = (2 * risk + np.where(periods == 1, 4, -4) + rng.logistic(size=2000) > 0) * 1.0
    predicted = np.column_stack([-risk, risk])
    within = auc(np.column_stack([1 - truth, truth]), predicted, periods)
    found = measure(HURT, 0.5, truth, predicted, SamplingDesign.independent(2000), [], periods)
    assert found.subgroups[0].estimate.value == pytest.approx(within, abs=0.02)
