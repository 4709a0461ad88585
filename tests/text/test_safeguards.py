"""Descriptions that would flatter a model, leak into it, or be taken for what they are not."""

import numpy as np
import pandas as pd
import pytest

from tests.text.reports import FILLER, RECURRING, fitted, reports, trained
from toeboard_core.inference.predictor import Predictor
from toeboard_validation.drafting.name_screen import NameScreen
from toeboard_validation.loading import load
from toeboard_validation.quality import assess

TEXT = "what happened"
STOCK = "The annual hearing test showed a shift"


@pytest.mark.parametrize("varied", [False, True], ids=["equal", "nearly equal"])
def test_a_few_reports_copied_many_times_earn_no_score(varied):
    once = reports(120, noise=1)
    frame = pd.concat([once, *[once[:5]] * 30], ignore_index=True)
    if varied:
        frame[TEXT] += " " + np.resize(FILLER.split(), len(frame))
    card = fitted(frame).model.manifest.targets["cause"]
    assert not card.beats_baseline
    assert card.triage.accuracy < 0.35
    assert card.triage.automatic_share == 0


def test_a_stock_sentence_is_reported_and_does_not_raise_the_accuracy():
    ordinary = reports(200, noise=0.5)
    stock = pd.DataFrame({TEXT: [f"{STOCK} ({n})." for n in range(200)], "cause": "shock"})
    frame = pd.concat([ordinary, stock], ignore_index=True)
    dataset = load(frame, targets=["cause"]).for_training()
    assert dataset.report.duplicates == 199
    assert any("filling 200 of 400 rows" in note for note in dataset.notes)
    predictor, new = trained(frame), reports(1000, seed=1, noise=0.5)
    manifest, is_right = predictor.model.manifest, predictor.predict(new).cause == new.cause
    assert manifest.targets["cause"].triage.accuracy == pytest.approx(is_right.mean(), abs=0.08)
    assert "similar descriptions" in manifest.validation
    assert (predictor.predict(stock).cause == "shock").all()


def test_a_number_is_predicted_from_a_description_alone():
    frame = reports(200, noise=0)
    frame["days"] = np.random.default_rng(0).normal(10 * (frame.pop("cause") == "fall")).round(1)
    predicted = trained(frame, targets=["days"]).predict(frame)
    assert frame.days.between(predicted["days:low"], predicted["days:high"]).mean() > 0.8


@pytest.mark.parametrize("classes", [5, 36])
@pytest.mark.parametrize(
    "stray", [f"{RECURRING} slipped on the wet stairs", f"{RECURRING} fell", "John Smith"]
)
def test_a_description_in_the_codes_column_is_no_class_and_its_row_is_named(classes, stray):
    frame = reports(240)
    words = [word for word in dict.fromkeys(FILLER.split()) if len(word) > 3][:classes]
    frame["cause"] = np.resize([f"struck by or against {word}" for word in words], 240)
    frame.loc[7] = frame.cause[7], stray
    dataset = load(frame, targets=["cause"]).for_training()
    report = dataset.report
    assert len(dataset.codebook.targets[0].levels) == classes
    assert [(one.column, one.row is not None) for one in report.problems] == [("cause", True)]
    said = report.draft + report.set_aside.to_csv() + str(report.to_json())
    assert stray.split()[0] not in said


def test_a_row_that_slipped_shows_none_of_its_cells(tmp_path):
    path = tmp_path / "log.csv"
    written = reports(100).assign(crew=np.arange(100) % 30 + 20).to_csv(index=False)
    path.write_text(f"{written}Ann slipped, giraffe, lanterns,fall,33\n", encoding="utf-8")
    report = load(path, targets=["cause"]).for_training().report
    assert report.quarantined == 1
    said = report.set_aside.to_csv() + str(report.to_json())
    assert "giraffe" not in said
    assert "lanterns" not in said


def rare_yes(rows, seed, noise):
    frame = reports(rows, seed, noise)
    return frame.assign(cause=np.where(frame.cause == "fall", "yes", "no"))


def test_a_label_that_is_only_likelier_than_usual_is_never_automatic():
    predictor, new = trained(rare_yes(800, 0, 0.25), precision=0.8), rare_yes(2000, 1, 0.25)
    predicted = predictor.predict(new)
    is_automatic, is_likelier = ~predicted.cause_needs_review, predicted["cause:yes"] > 0.5
    assert ((predicted.cause == "yes") & ~is_likelier).any()
    assert is_automatic.any()
    assert ((predicted.cause == "yes") == is_likelier)[is_automatic].all()
    triage = predictor.model.manifest.targets["cause"].triage
    assert triage.accuracy == pytest.approx((is_likelier == (new.cause == "yes")).mean(), abs=0.03)


def test_nothing_is_automatic_where_guessing_does_as_well():
    frame = reports(300).assign(cause=np.where(np.arange(300) % 25, "no", "yes"))
    predictor = trained(frame)
    assert predictor.predict(frame).cause_needs_review.all()
    assert "beat guessing" in predictor.model.manifest.targets["cause"].triage.advice()


def survey(header, filled):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"question {n}": rng.integers(1, 6, 300) for n in range(5)})
    frame["injured"] = np.where(rng.normal(frame["question 0"]) > 3.5, "yes", "no")
    return frame.assign(**{header: reports(300)[TEXT].where(rng.random(300) < filled, "")})


@pytest.mark.parametrize(("header", "filled"), [("Any other comments?", 1), ("Thoughts", 0.4)])
def test_a_draft_leaves_a_surveys_comments_aside_and_says_how_to_use_them(header, filled):
    dataset = load(survey(header, filled), targets=["injured"]).for_training()
    assert not dataset.codebook.text_features
    assert any('type = "text"' in note and header in note for note in dataset.notes)


def test_a_description_that_adds_little_makes_no_coder():
    frame = survey(TEXT, 1)
    result = fitted(frame, targets=["injured"], trials=2)
    assert "forecasts nothing" not in result.model.manifest.text.caution
    assert "injured_needs_review" not in Predictor(result.model).predict(frame)
    assert not result.cross_fitted


def test_a_script_that_the_log_is_not_written_in_is_removed():
    texts = [f"{text} 阿卜杜拉 бздыкину" for text in reports(50)[TEXT]]
    assert NameScreen(texts).masked(texts[0]).split() == reports(50)[TEXT][0].split()
    bilingual = [*texts, *["工人从脚手架上坠落"] * 10]
    assert "坠落" in NameScreen(bilingual).masked(bilingual[-1])


def test_a_given_name_goes_with_its_compound_surname():
    texts = ["电工欧阳翀麒从脚手架上坠落"] * 10
    assert NameScreen(texts).masked(texts[0]).split() == ["电工", "从脚手架上坠落"]


def test_blank_descriptions_are_counted_and_reports_make_a_log():
    frame = reports(100)
    frame.loc[:29, TEXT] = ""
    dataset = load(frame, targets=["cause"]).for_training()
    assert f'Rows with no description in "{TEXT}": 30 of 100.' in dataset.notes
    assert assess(dataset).is_log


def test_a_sentence_in_every_row_costs_the_other_columns_no_rows():
    frame = survey(TEXT, 1).assign(**{TEXT: [f"{STOCK} on day {n}" for n in range(300)]})
    assert fitted(frame, targets=["injured"], trials=1).model.manifest.rows == 300
