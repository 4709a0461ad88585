import numpy as np
import pytest

from tests.training.problems import NUMBER, table_of
from toeboard_training.data import TrainingData
from toeboard_training.preprocessing.link import InverseLink, with_logs


def test_the_inverse_link_undoes_the_logarithm_of_positive_amounts():
    size = np.random.default_rng(0).uniform(0, 5, 3000)
    cost = np.exp(size)
    data = TrainingData.from_dataset(table_of({"size": (NUMBER, size)}, {"cost": (NUMBER, cost)}))
    logs = with_logs(data, [0]).outcomes[:, 0]
    assert InverseLink.fit(logs, cost).apply(logs) == pytest.approx(cost, rel=0.02)
