import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from stepmix import StepMix

from tests.analysis.logs import fields_of, noise
from toeboard_analysis.logs.incidents import latent
from toeboard_analysis.logs.incidents.latent import choose, classify, fit_latent_models

POLCA = {
    "carcinoma": {2: -317.2568, 3: -293.705, 4: -289.2858},
    "values": {1: -543.6498, 2: -504.4677, 3: -503.3011},
    "gss82": {2: -2783.268, 3: -2754.545, 4: -2746.621},
    "cheating": {2: -440.0271},
}


def three_classes(rows, missing=0.0):
    rng = np.random.default_rng(0)
    classes = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    columns = {}
    for number, levels in enumerate([3, 3, 4, 4, 5, 6]):
        typical = (classes + number) % levels
        answers = np.where(rng.random(rows) < 0.75, typical, rng.integers(levels, size=rows))
        columns[f"x{number}"] = np.where(rng.random(rows) < missing, np.nan, answers)
    return pd.DataFrame(columns), classes


def fit(frame, most, seed=0):
    return list(fit_latent_models(fields_of(frame), most, seed))


@pytest.mark.parametrize("name", POLCA)
@pytest.mark.parametrize("seed", range(3))
def test_the_log_likelihoods_are_those_of_polca(real_data, name, seed):
    frame = pd.read_csv(real_data / f"reference/{name}.csv").drop(columns="GPA", errors="ignore")
    found = {
        m.k: m.log_likelihood for m in fit(frame, max(POLCA[name]), seed) if m.k in POLCA[name]
    }
    assert found == pytest.approx(POLCA[name], abs=0.01)


@pytest.mark.filterwarnings("ignore")
def test_with_missing_answers_the_fit_is_that_of_stepmix():
    frame, _ = three_classes(300, missing=0.2)
    oracle = StepMix(
        3, measurement="categorical_nan", n_init=2, random_state=0, verbose=0, progress_bar=0
    ).fit(frame)

    model = fit(frame, 3)[-1]

    assert model.free_parameters == oracle.n_parameters == 2 + 3 * (2 + 2 + 3 + 3 + 4 + 5)
    ours = model.log_likelihood, model.aic, model.bic, model.caic
    theirs = oracle.score(frame) * 300, oracle.aic(frame), oracle.bic(frame), oracle.caic(frame)
    assert ours == pytest.approx(theirs, abs=0.01)
    doubt = oracle.entropy(frame) / 300 / -(oracle.weights_ @ np.log(oracle.weights_))
    assert model.entropy == pytest.approx(1 - doubt, abs=0.001)


def test_planted_classes_are_recovered():
    frame, classes = three_classes(500, missing=0.1)
    model = choose(fit(frame, 5))
    assert model.k == 3
    assert adjusted_rand_score(classes, classify(fields_of(frame), model).codes) > 0.9


def test_noise_has_one_class():
    assert choose(fit(noise(300, 4, 0), 3)).k == 1


def test_more_classes_than_the_data_holds_are_flagged_and_not_chosen():
    frame = pd.DataFrame({name: ["a"] * 60 + ["b"] * 40 for name in "uvwxyz"})
    models = fit(frame, 5)
    assert [model.flaw is None for model in models] == [True, True, False, False, False]
    assert choose(models).k == 2


def test_a_case_with_no_answer_changes_nothing():
    frame, _ = three_classes(100)
    padded = frame.reindex(range(110))
    model = fit(padded, 2)[-1]
    assert model.bic == pytest.approx(fit(frame, 2)[-1].bic, abs=0.01)
    assert (classify(fields_of(padded), model).codes[100:] == -1).all()


def test_searching_a_sample_of_a_big_log_reaches_the_same_fit(monkeypatch):
    frame, _ = three_classes(1000)
    whole = fit(frame, 3)[-1]
    monkeypatch.setattr(latent, "SEARCH_CASES", 150)
    monkeypatch.setattr(latent, "BLOCK", 200)
    assert fit(frame, 3)[-1].log_likelihood == pytest.approx(whole.log_likelihood, abs=0.01)


def test_softening_frees_the_starts_that_stall_among_rare_levels(monkeypatch):
    frame = noise(200, 4, 0, "abcdefghijklmnop")
    softened = sum(model.log_likelihood for model in fit(frame, 5))
    monkeypatch.setattr(latent, "SOFTENING", 0)
    assert softened > sum(model.log_likelihood for model in fit(frame, 5)) + 1
