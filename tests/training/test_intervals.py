import numpy as np
import pandas as pd
import pytest

from toeboard_core.codebook import parse_codebook
from toeboard_core.inference.predictor import Predictor
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_validation.dataset import Dataset

CODEBOOK = parse_codebook(
    'name = "lost-time"\nsimulated = true\n'
    + "".join(f'[columns.{name}]\ntype = "numeric"\n' for name in "abcd")
    + "".join(f'[columns.{name}]\ntype = "numeric"\nrole = "target"\n' for name in ("days", "sum"))
)


def simulated(rows, seed):
    """A skewed count of days lost, and a target that the answers nearly settle."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(-1.5, 1.5, (rows, 4)), columns=list("abcd"))
    frame["days"] = rng.negative_binomial(2, 2 / (2 + np.exp(2 + 0.7 * frame.a + 0.4 * frame.b)))
    frame["sum"] = 3 * frame.a + frame.c + frame.d + rng.normal(0, 0.5, rows)
    return Dataset.from_frame(frame, CODEBOOK)


@pytest.fixture(scope="module")
def predictor():
    return Predictor(fit_model(simulated(600, 0), Options(trials=2, families=["linear"])).model)


def covered(predictor, target, blanked=()):
    fresh = simulated(5000, 1).values.assign(**dict.fromkeys(blanked, np.nan))
    predicted = predictor.predict(fresh)
    inside = fresh[target].between(predicted[f"{target}:low"], predicted[f"{target}:high"])
    return inside, predicted[target]


def test_a_skewed_count_is_covered_at_every_size_of_prediction(predictor):
    inside, predicted = covered(predictor, "days")
    assert inside.groupby(pd.qcut(predicted.rank(method="first"), 10)).mean().min() > 0.8
    assert 0.87 < inside.mean() < 0.95


def test_a_survey_too_small_for_bands_still_widens_with_the_count():
    small = Predictor(fit_model(simulated(150, 0), Options(trials=2, families=["linear"])).model)
    inside, predicted = covered(small, "days")
    assert inside[predicted > predicted.quantile(0.9)].mean() > 0.75


@pytest.mark.parametrize("blanked", ["", "b", "a", "cd", "abcd"])
def test_rows_with_missing_answers_are_covered_too(predictor, blanked):
    assert 0.85 < covered(predictor, "sum", blanked)[0].mean() < 0.98
