import numpy as np
import pytest

from tests.training.problems import NUMBER, table_of
from toeboard_core.inference.predictor import Predictor
from toeboard_training.data import TrainingData
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.preprocessing.link import InverseLink, choose_transforms, with_transforms


@pytest.mark.parametrize("transform", ["log", "root"])
def test_the_inverse_link_undoes_the_transform_of_positive_amounts(transform):
    size = np.random.default_rng(0).uniform(0, 5, 3000)
    cost = np.exp(size)
    data = TrainingData.from_dataset(table_of({"size": (NUMBER, size)}, {"cost": (NUMBER, cost)}))
    fitted = with_transforms(data, {0: transform}).outcomes[:, 0]
    assert InverseLink.fit(transform, fitted, cost).apply(fitted) == pytest.approx(cost, rel=0.02)


def test_on_many_rows_the_root_is_fitted_and_predicts_the_mean_of_amounts_with_zeros():
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 3, 1500)
    days = rng.gamma(1, (1 + size) ** 2) * (rng.random(1500) < 0.5)
    dataset = table_of({"size": (NUMBER, size)}, {"days": (NUMBER, days)})
    assert choose_transforms(TrainingData.from_dataset(dataset), 0) == {0: "root"}
    model = fit_model(dataset, Options(trials=1, families=["linear"])).model
    sizes = np.array([1.0, 2.0, 2.5])
    predicted = Predictor(model).score(sizes[:, None])["days"][:, 0]
    assert predicted == pytest.approx((1 + sizes) ** 2 / 2, rel=0.15)
