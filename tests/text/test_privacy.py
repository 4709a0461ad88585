"""What the holder of a model can and cannot learn."""

import numpy as np
import pandas as pd
import pytest

from tests.text.reports import RARE, RECURRING, reports, trained, with_secrets, write_encoder
from toeboard_core.text import TEXT_FILE
from toeboard_core.text.model import TextModel
from toeboard_core.text.terms import occurrences
from toeboard_training.corpus import Corpus
from toeboard_training.data import TrainingData
from toeboard_training.text.hub import EncoderFiles
from toeboard_validation.loading import load

TEXT = "what happened"


def keys(text):
    return set(occurrences(np.array([[text]], dtype=object))[1].tolist())


def corpus(frame, encoder=None):
    data = TrainingData.from_dataset(load(frame, targets=["cause"]).for_training())
    return Corpus.of(data.texts, data.targets, encoder)


@pytest.mark.parametrize("case", [str, str.lower, str.upper, str.title])
@pytest.mark.parametrize(
    "name", [RECURRING, "John Baker", "Mr Hunter", "王建国", "jo@ex.com 0412345"]
)
def test_a_name_that_recurs_leaves_no_term(name, case):
    plain = reports(150)
    planted = with_secrets(plain, name)
    vocabulary = set(corpus(planted.assign(**{TEXT: planted[TEXT].map(case)})).vocabulary.tolist())
    assert keys("scaffold") <= vocabulary
    assert not (keys(f"{name} {RARE}") - keys(" ".join(plain[TEXT]))) & vocabulary


def test_copies_of_one_report_do_not_make_its_words_common():
    planted = with_secrets(reports(150))
    copied = pd.concat([planted[1:], *[planted[1:2]] * 6], ignore_index=True)
    assert not keys(RARE) & set(corpus(copied).vocabulary.tolist())


def test_guessing_the_name_gives_the_prediction_of_any_other_name():
    guesses = [f"The crew saw {name} nearby" for name in (RECURRING, "Xanthippe Vuorinen")]
    predicted = trained(with_secrets(reports(150))).predict(pd.DataFrame({TEXT: guesses}))
    assert predicted.iloc[0].equals(predicted.iloc[1])


def test_a_name_leaves_no_trace_in_the_words_that_begin_as_it_does():
    def fire(name):
        guess = pd.DataFrame({TEXT: ["The crew saw Windowski nearby"]})
        return trained(with_secrets(reports(150), name)).predict(guess)["cause:fire"][0]

    assert fire("Windowski") == pytest.approx(fire("Xanthippe"), abs=0.01)


def test_an_encoder_learns_from_descriptions_without_their_names(tmp_path):
    encoder = EncoderFiles.fetch(write_encoder(tmp_path / "tiny", {})).encoder
    found, name_axis = corpus(with_secrets(reports(150)), encoder), 6
    assert found.written.embeddings[:, name_axis].any()
    assert not found.masked.embeddings[:, name_axis].any()


def test_a_class_of_one_report_does_not_list_its_words():
    def weights(story):
        frame = reports(150)
        frame.loc[0] = story, "drowning"
        model = trained(frame).model
        text = TextModel.from_bytes(model.files[TEXT_FILE], 1)
        own = text.heads[0].term_weights[..., model.codebook.targets[0].levels.index("drowning")]
        return own[:, np.isin(text.vocabulary, list(keys(story)))]

    assert not weights("The supervisor checked the window after lunch").any()
