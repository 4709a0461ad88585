"""Descriptions through the training path."""

import numpy as np
import pandas as pd
import pytest

from tests.text.reports import CUES, FILLER, fitted, reports, trained, write_encoder
from toeboard_core.codebook import parse_codebook
from toeboard_core.errors import CodebookError, ModelError, ToeboardError
from toeboard_core.inference.predictor import Predictor
from toeboard_training.estimator import ToeboardClassifier, ToeboardRegressor
from toeboard_training.text.hub import EncoderFiles
from toeboard_validation.loading import load

TEXT = "what happened"


def accuracy(predictor, frame):
    return (predictor.predict(frame).cause == frame.cause).mean()


def test_the_card_and_the_review_flag_hold_on_new_rows():
    predictor, new = trained(reports(400), precision=0.7), reports(1000, seed=1)
    triage, predicted = predictor.model.manifest.targets["cause"].triage, predictor.predict(new)
    is_right = predicted.cause == new.cause
    assert triage.guess_accuracy < 0.3 < 0.75 < triage.low < is_right.mean() < triage.high
    assert is_right[~predicted.cause_needs_review].mean() > 0.7
    assert (~predicted.cause_needs_review).mean() == pytest.approx(triage.automatic_share, abs=0.1)
    ranked = predicted.filter(like="cause:").rank(axis=1, ascending=False)
    for place, name in enumerate(("cause", "cause_second", "cause_third"), start=1):
        assert (ranked.eq(place).idxmax(axis=1) == "cause:" + predicted[name]).all()


def test_retold_reports_with_random_codes_earn_no_score_and_no_threshold():
    once = reports(80, noise=1)
    retold = [once.assign(**{TEXT: once[TEXT] + end}) for end in ("", " Again.", " See above.")]
    card = fitted(pd.concat(retold, ignore_index=True)).model.manifest.targets["cause"]
    assert not card.beats_baseline
    assert card.triage.accuracy < 0.35
    assert card.triage.threshold is None
    assert "every prediction needs review" in card.triage.advice()


@pytest.mark.parametrize("start", [0x4E00, 0x0E01, 0x03B1, ord("a")], ids=hex)
@pytest.mark.parametrize("space", [" ", ""], ids=["spaced", "unspaced"])
def test_any_script_is_read_with_or_without_spaces(start, space):
    script = {ord("a") + at: start + at for at in range(26)} | {ord(" "): space}

    def rewritten(frame):
        return frame.assign(**{TEXT: frame[TEXT].str.lower().str.translate(script)})

    predictor = trained(rewritten(reports(200, noise=0)))
    assert accuracy(predictor, rewritten(reports(200, seed=1, noise=0))) > 0.9


def test_hundreds_of_classes_are_learnt():
    def frame(rows, seed):
        rng, words = np.random.default_rng(seed), np.array(FILLER.split())
        codes = rng.permutation(rows) % 200
        texts = [f"{' '.join(rng.choice(words, 6))} part{code}" for code in codes]
        return pd.DataFrame({TEXT: texts, "cause": [f"C{code + 300}" for code in codes]})

    assert accuracy(trained(frame(1400, 0)), frame(200, 1)) > 0.9


def test_a_column_adds_to_the_description_for_classes_and_numbers_alike():
    def frame(rows, seed):
        made, rng = reports(rows, seed, noise=0), np.random.default_rng(seed)
        height = rng.normal(10, 2, rows).round(1)
        risk = 3 * (made.pop("cause") == "fall") + height - 10 + rng.normal(0, 0.5, rows)
        return made.assign(height=height, score=risk.round(2), grave=rng.normal(risk) > 1)

    model = fitted(frame(300, 0), targets=["score", "grave"], trials=3, nested=False).model
    new = frame(500, 1)
    predicted = Predictor(model).predict(new)
    assert (predicted.score - new.score).std() < 0.8
    assert new.score.between(predicted["score:low"], predicted["score:high"]).mean() > 0.85
    assert (predicted.grave == new.grave).mean() > 0.8
    assert "grave_second" not in predicted


def test_the_estimators_take_descriptions_alone():
    old, new = reports(150, noise=0), reports(50, seed=1, noise=0)
    classifier = ToeboardClassifier(nested=True).fit(list(old[TEXT]), old.cause)
    assert classifier.score(list(new[TEXT]), new.cause) > 0.9
    assert not classifier.triage(list(new[TEXT])).cause_needs_review.all()
    assert any("forecasts nothing" in note for note in classifier.notes_)
    cost = np.exp(2 * (old.cause == "fall") + np.random.default_rng(0).normal(0, 0.3, 150))
    weights = np.arange(150) % 3
    regressor = ToeboardRegressor().fit(old[TEXT], cost.rename("cost"), sample_weight=weights)
    assert regressor.score(new[TEXT], np.exp(2 * (new.cause == "fall"))) > 0.7


def test_a_bad_or_empty_description_spoils_only_its_row_and_needs_review():
    good = reports(1)[TEXT][0]
    frame = pd.DataFrame({TEXT: [good, "secret " * 3000, None, "zzz qqq"]})
    predicted = trained(reports(200, noise=0)).predict(frame)
    assert predicted.cause_needs_review.tolist() == [False, True, True, True]
    assert predicted.cause.isna().tolist() == [False, True, False, False]
    assert "20,000 characters" in predicted.problem[1]
    assert "secret" not in predicted.problem[1]
    assert predicted.problem[2:].str.contains("no word that the model knows").all()


def test_an_encoder_brings_words_that_training_never_saw_and_is_pinned(tmp_path):
    folder = write_encoder(tmp_path / "tiny", {"fall": ["tumbled"], "fire": ["blaze"]})
    model = fitted(reports(150, noise=0), encoder=EncoderFiles.fetch(folder)).model
    model.save(tmp_path / "model")
    (folder / "model.onnx").unlink()
    new = pd.DataFrame({TEXT: ["the worker tumbled", "a blaze began"], "cause": ["fall", "fire"]})
    assert accuracy(Predictor.open(tmp_path / "model"), new) == 1
    with (tmp_path / "model" / "encoder.onnx").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(ModelError, match=r"encoder\.onnx does not match its checksum"):
        Predictor.open(tmp_path / "model")


def test_an_encoder_that_cannot_be_used_is_refused(tmp_path):
    encoder = write_encoder(tmp_path / "tiny", {})
    numbers = pd.DataFrame({"x": np.arange(60) % 7 / 2, "cause": list(CUES) * 12})
    with pytest.raises(ToeboardError, match="needs a column of descriptions"):
        fitted(numbers, encoder=EncoderFiles.fetch(encoder))
    (encoder / "model.onnx").write_text("not a graph", encoding="utf-8")
    for source, cause in [(encoder, "does not run"), (tmp_path, "must hold"), ("x y", "neither")]:
        with pytest.raises(ToeboardError, match=cause):
            EncoderFiles.fetch(source)


def test_a_draft_reads_prose_for_training_alone_and_never_names_or_addresses():
    from faker import Faker

    fake, frame = Faker(), reports(100)
    fake.seed_instance(0)
    frame["a"] = [f"{fake.name()}, {fake.name()}" for _ in frame.index]
    frame["b"] = [f"{fake.street_name()}, {fake.city()}" for _ in frame.index]
    accepted = load(frame, targets=["cause"])
    assert accepted.for_training().codebook.text_features == [TEXT]
    assert not accepted.for_analysis().texts
    assert not accepted.for_training(reads_text=False).texts


def test_a_description_cannot_be_a_target():
    with pytest.raises(CodebookError, match="a target cannot be text"):
        parse_codebook('name = "x"\ncolumns.story = { type = "text", role = "target" }')
