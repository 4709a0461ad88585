from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tests.analysis.surveys import FLAG, LIKERT, NUMBER, coin, nominal, table_of, target
from toeboard_analysis.page import render
from toeboard_analysis.studies import behaviours, behaviours_page, equations, methods, strategies
from toeboard_analysis.studies.personality import LEAST_SQUARES
from toeboard_analysis.studies.sample import check_sample
from toeboard_training.comparison import (
    ACTIVATIONS,
    FittedStrategy,
    Strategy,
    TrainingData,
    best_round,
    rounds,
)
from toeboard_training.workers import in_this_process

ROWS = 400


def survey():
    """`hurt` is rare, and it and `strain` follow `a` and `b`. Two people are divers."""
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, ROWS))
    trade = np.r_[2, 2, rng.random(ROWS - 2) < 0.3]
    columns = {"a": (NUMBER, 40 + 5 * a), "b": (NUMBER, b), "noise": (NUMBER, noise)}
    columns["trade"] = nominal("mason", "roofer", "diver"), trade
    columns["hurt"] = target(FLAG), coin(rng, 0.8 * a + 0.4 * b - 2.5)
    columns["strain"] = target(NUMBER), 3 + a + b + trade + rng.normal(size=ROWS)
    return table_of(columns)


def test_as_published_smote_finds_the_rare_cases(monkeypatch):
    quick = [each for each in strategies.candidates(ROWS) if each.settings == {"penalty": 1.0}]
    monkeypatch.setattr(behaviours, "candidates", lambda rows: quick)
    with in_this_process() as workers:
        usual, published = (
            behaviours.study(survey(), behaviours.Plan(0, 2, 0, as_published=each), workers)
            for each in (False, True)
        )
    assert published.comparison.mean_f1(smote=True) > usual.comparison.mean_f1(smote=True) + 0.1
    assert published.rounds
    assert not usual.rounds
    assert "The vote, repeated" in render(behaviours_page.build(published, survey().codebook))
    assert "--as-published" in " ".join(behaviours_page.in_brief(usual))
    assert "counted in full" in str(methods.of_behaviours(published))
    assert "weighted back" in str(methods.of_behaviours(usual))


def test_the_vote_is_repeated_until_the_score_falls(monkeypatch):
    data = TrainingData.from_dataset(survey())
    noise = np.random.default_rng(1).normal(size=(ROWS, 60))
    features = [replace(data.features[2], name=f"n{place}") for place in range(60)]
    answers = np.hstack([data.answers[:, :2], noise])
    data = replace(data, features=(*data.features[:2], *features), answers=answers)

    def vote(narrowed, seed):
        return np.arange(len(narrowed.features)) < {62: 2, 2: 1}[len(narrowed.features)]

    monkeypatch.setattr(rounds, "voted_features", vote)
    found = rounds.voting_rounds(data, np.ones(62, dtype=bool), 0)
    assert [each.kept.sum() for each in found] == [62, 2, 1]
    assert best_round(found) is found[1]


def test_alpha_over_all_inputs_and_cochrans_size():
    rng = np.random.default_rng(0)
    items = np.clip(np.round(2 + rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, 4))), 0, 4)
    columns = {f"q{at}": (LIKERT, each) for at, each in enumerate(items.T)}
    columns |= {"q3": (LIKERT, 4 - items[:, 3]), "y": (target(NUMBER), items[:, 0])}
    dataset = table_of(columns, scales={"s": {"items": ["q2", "q3"], "reverse": ["q3"]}})
    found = check_sample(dataset, [each for each in dataset.codebook.features if not each.is_scale])
    assert found.alpha == pytest.approx(4 / 3 * (1 - items.var(axis=0).sum() / items.sum(1).var()))
    assert {level: each.needed for level, each in found.cochran.items()} == {0.9: 271, 0.95: 385}


def test_the_regression_is_statsmodels_and_names_no_rare_level():
    dataset = survey()
    found = equations.regression_equation(TrainingData.from_dataset(dataset), 1, LEAST_SQUARES)
    values = dataset.values
    x = values[["a", "b", "noise"]].assign(**{"trade [roofer]": 1.0 * (values["trade"] == 1)})
    expected = sm.OLS(values["strain"], sm.add_constant(x)).fit()
    document = found.to_json()
    table = pd.DataFrame({"const": document["intercept"], **document["terms"]}).T
    assert list(table.index) == list(expected.params.index)
    assert table["estimate"].to_numpy() == pytest.approx(expected.params.to_numpy())
    assert table["se"].to_numpy() == pytest.approx(expected.bse.to_numpy())


@pytest.mark.parametrize("outcome", [0, 1])
def test_the_written_network_gives_its_predictions(outcome):
    data = TrainingData.from_dataset(survey())
    network = Strategy("network", {"layers": 2, "output": "logsig"})
    fitted = FittedStrategy(data, network, outcome, seed=0)
    signals = fitted.inputs(data.answers)[1]
    for layer in fitted.layers():
        signals = ACTIVATIONS[layer.activation].apply(signals @ layer.weights + layer.biases)
    assert signals == pytest.approx(fitted.predict(data.answers), abs=1e-4)

    written = equations.network_equation(data, outcome, network, seed=0)
    hidden = np.isnan(written.layers[0].weights).all(axis=1)
    assert np.array([each.name for each in written.inputs])[hidden].tolist() == ["trade [diver]"]
