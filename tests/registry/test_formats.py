"""Models that earlier releases stored, trained on simulated data. Add to them; never remake one."""

from pathlib import Path

import pandas as pd
import pytest

from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import MODEL_FORMAT


@pytest.mark.parametrize("name", [*map(str, range(1, MODEL_FORMAT + 1)), "2-text"])
def test_a_model_of_every_format_still_predicts_as_it_did(name):
    folder = Path(__file__).parent / "formats" / name
    rows = pd.read_csv(folder / "rows.csv", dtype=str, keep_default_na=False)
    expected = pd.read_csv(folder / "predictions.csv")
    predicted = Predictor.open(folder / "model").predict(rows)
    pd.testing.assert_frame_equal(predicted[list(expected)], expected, check_dtype=False, atol=1e-5)


def test_a_model_of_format_1_questions_far_answers_too():
    folder = Path(__file__).parent / "formats" / "1"
    predictor = Predictor.open(folder / "model")
    rows = pd.read_csv(folder / "rows.csv").dropna().head(1)
    name = next(one.name for one in predictor.model.codebook.features if not one.is_categorical)
    assert "far outside" in predictor.predict(rows.assign(**{name: 999}))["problem"].iloc[0]
