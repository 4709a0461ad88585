from hypothesis import given
from hypothesis import strategies as st

from tests.samples import CODEBOOK, survey
from toeboard_training.comparison import tuners
from toeboard_training.data import TrainingData
from toeboard_training.families import FAMILIES
from toeboard_training.strategy import Strategy
from toeboard_validation.dataset import Dataset

DATA = TrainingData.from_dataset(Dataset.from_frame(survey(120), CODEBOOK))


@given(st.sampled_from(["linear", "exact_svm", "forest", "catboost"]), st.integers(5, 200))
def test_a_grid_uses_most_of_its_budget_and_no_more(family, budget):
    points = tuners.grid(FAMILIES[family].space, budget)
    assert budget / 2 < len({tuple(point.values()) for point in points}) == len(points) <= budget


def test_every_tuner_gets_the_same_budget(monkeypatch):
    budgets, best = [], tuners._Judge.best
    monkeypatch.setattr(
        tuners._Judge, "best", lambda judge, tried: budgets.append(len(tried)) or best(judge, tried)
    )
    picks = tuners.tune(DATA, Strategy("knn"), trials=6, seed=0)
    assert tuple(picks) == tuners.TUNERS
    assert budgets == [1, 6, 6, 6, 6, 6]
    assert all(pick.full_settings["neighbours"] > 3 for pick in picks.values())


def test_fixed_settings_stay_and_a_seed_repeats():
    base = Strategy("tree", {"depth": 2})
    picks = tuners.tune(DATA, base, trials=5, seed=1)
    assert {pick.settings["depth"] for pick in picks.values()} == {2}
    assert picks == tuners.tune(DATA, base, trials=5, seed=1)
