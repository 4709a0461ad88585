from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.weights import MOSTLY_NIGHT, against_population, population, sample
from tests.samples import with_design
from tests.training.problems import LIKERT, NO_YES, NUMBER, every_kind, no_yes, table_of
from toeboard import ToeboardClassifier, ToeboardRegressor
from toeboard.workflows.intake import without_weights
from toeboard_analysis.survey.performance import measure
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.inference.predictor import Predictor
from toeboard_training.data import TrainingData
from toeboard_training.families import FAMILIES
from toeboard_training.fitting import fit_model
from toeboard_training.member import fit_member
from toeboard_training.options import Options
from toeboard_training.preprocessing.prepared import PreparedData
from toeboard_training.strategy import Strategy

QUICK = Options(trials=2, families=("linear", "forest"))
ONE_FIT = {"trials": 1, "families": "linear"}


def opposed(rows=600):
    """Risk rises with x in the heavy third of the rows, and falls with it in the rest."""
    rng = np.random.default_rng(0)
    x, is_heavy = rng.normal(size=rows), np.arange(rows) % 3 == 0
    risk = np.where(is_heavy, 2, -2) * x + rng.normal(size=rows)
    targets = {"hurt": no_yes(risk > 1), "strain": (NUMBER, risk)}
    return with_design(table_of({"x": (NUMBER, x)}, targets), weights=np.where(is_heavy, 20.0, 1))


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "text"])
@pytest.mark.parametrize("switches", [{}, {"pooled": True}, {"smote": True}])
def test_every_family_learns_from_the_heavy_rows(family, switches):
    training = PreparedData(TrainingData.from_dataset(opposed()), 0)
    strategy, grid = Strategy(family, **switches), np.linspace(-1.5, 1.5, 40)
    encoded = training.encoding.apply(grid[:, None])
    predicted = fit_member(training, strategy).deviations(encoded, strategy.full_settings)
    assert (np.corrcoef(grid, predicted[:, 1:].T)[0, 1:] > 0.4).all()


def test_selection_keeps_a_feature_that_matters_only_in_the_population():
    data = TrainingData.from_dataset(opposed())
    rows = np.flatnonzero(np.arange(600) % 3 < 2)
    select = PreparedData(data, 0).preparation.selector
    assert select(data.take(rows), 0).all()
    assert not select(replace(data.take(rows), weights=None), 0).any()


def test_the_weights_unit_equal_weights_and_weightless_rows_change_nothing():
    dataset, weights = every_kind(120), np.random.default_rng(0).lognormal(size=120)

    def result(dataset, weights):
        model = fit_model(with_design(dataset, weights=weights), QUICK).model
        return model.graph, model.manifest.model_dump()

    assert result(dataset, weights) == result(dataset, 12_345.6 * weights)
    assert result(dataset, np.full(120, 3.0)) == result(dataset, None)
    kept = np.arange(120) >= 20
    assert result(dataset, weights * kept) == result(dataset.take(kept), weights[kept])


def test_intervals_widen_as_the_effective_size_falls_until_it_is_refused():
    dataset, logs = every_kind(400), np.random.default_rng(0).normal(size=400)
    widths = []
    for spread in (0, 0.8, 1.4):
        weighted = with_design(dataset, weights=np.exp(spread * logs))
        cards = fit_model(weighted, replace(QUICK, trials=1)).model.manifest.targets
        widths.append([card.high - card.low for card in cards.values()])
    assert (np.diff(widths, axis=0) > 0).all()
    with pytest.raises(DataError, match="so unequal"):
        fit_model(with_design(dataset, weights=np.exp(30 * logs)), QUICK)


def test_a_skewed_amount_gets_the_populations_mean_even_beside_tiny_weights():
    rng = np.random.default_rng(0)
    x, is_heavy = rng.normal(size=600), np.arange(600) % 2 == 0
    cost = np.exp(0.7 * x + 2 * ~is_heavy + rng.normal(0, 0.5, 600))
    dataset = table_of({"x": (NUMBER, x)}, {"cost": (NUMBER, cost)})
    model = fit_model(with_design(dataset, weights=np.where(is_heavy, 1, 1e-30)), QUICK).model
    predicted = Predictor(model).predict(pd.DataFrame({"x": x[is_heavy]}))
    assert predicted["cost"].mean() == pytest.approx(cost[is_heavy].mean(), rel=0.1)
    assert 0.85 < np.mean(cost[is_heavy] <= predicted["cost:high"]) < 0.99


def test_under_informative_sampling_only_the_weighted_model_matches_the_population():
    rng = np.random.default_rng(0)
    everyone, frame = population(rng, 5000, MOSTLY_NIGHT), sample(rng, 1500, MOSTLY_NIGHT)
    weighted, plain = (against_population(frame, each, everyone, QUICK) for each in (True, False))
    level = "Predicted less true share hurt"
    assert abs(weighted[level]) < 0.03 < 0.1 < plain[level]
    for covers in ("AUC interval covers", "R2 interval covers"):
        assert (weighted[covers], plain[covers]) == (True, False)


def test_the_model_cards_figures_are_weighted():
    dataset = opposed()
    truth, chance = dataset.values.hurt.to_numpy(), 0.5 + np.tanh(dataset.values.x.to_numpy()) / 2
    arguments = dataset.codebook.variables["hurt"], 0.5, truth, np.c_[1 - chance, chance]
    weighted = measure(*arguments, dataset.design, [])
    plain = measure(*arguments, replace(dataset.design, weights=None), [])
    assert plain.subgroups[0].estimate.high < 0.5 < 0.8 < weighted.subgroups[0].estimate.low
    counts = weighted.confusion.counts
    right = np.average((chance >= 0.5) == truth, weights=dataset.design.weights)
    assert (counts.sum(), counts.trace()) == pytest.approx((600, 600 * right))


def test_a_study_says_that_it_leaves_the_weights_out():
    plain = without_weights(opposed())
    assert plain.design.weights is None
    assert "describe the sample" in plain.notes[-1]


def test_sample_weight_is_the_codebooks_weight_and_never_a_feature():
    dataset = opposed(150)
    X = pd.DataFrame({"wt": dataset.design.weights, "x": dataset.values.x})
    y, book = (
        dataset.values.strain,
        Codebook(name="a", columns={"wt": {"role": "weight"}, "x": NUMBER}),
    )
    declared = ToeboardRegressor(book, **ONE_FIT).fit(X, y)
    given = ToeboardRegressor(**ONE_FIT).fit(X, y, sample_weight=X.wt.to_numpy())
    apart = ToeboardRegressor(book, **ONE_FIT).fit(X[["x"]], y, sample_weight=list(5 * X.wt))
    for model in (declared, given, apart):
        assert model.model_.manifest.encoding.features == ("x",)
        assert "weighted" in model.notes_[-1]
        np.testing.assert_array_equal(model.predict(X[["x"]]), declared.predict(X))
    with pytest.raises(ValueError, match="negative"):
        apart.fit(X[["x"]], y, sample_weight=-X.wt)


def test_a_background_column_predicts_as_a_feature_does():
    X = np.random.default_rng(0).integers(1, 6, (150, 2))
    y = pd.Series(np.where(X[:, 0] + np.roll(X[:, 0], 1) > 6, "yes", "no"), name="hurt")
    found = []
    for role in ("feature", "background"):
        columns = {
            "age": LIKERT | {"role": role},
            "trust": LIKERT,
            "hurt": NO_YES | {"role": "target"},
        }
        model = ToeboardClassifier(Codebook(name="a", columns=columns), **ONE_FIT).fit(X, y)
        found.append(model.predict_proba(X))
    np.testing.assert_array_equal(*found)
