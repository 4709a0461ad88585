import numpy as np
import pytest
from scipy.stats import norm

from toeboard_stats.score_intervals import auc_estimate


@pytest.mark.parametrize(("cases", "others", "auc"), [(10, 90, 0.7), (30, 30, 0.9), (50, 250, 0.5)])
def test_an_aucs_interval_covers_the_truth(cases, others, auc):
    rng, truth = np.random.default_rng(0), np.repeat([1.0, 0.0], [cases, others])
    covered = []
    for _ in range(300):
        scores = rng.normal(truth * norm.ppf(auc) * np.sqrt(2))
        found = auc_estimate(truth, np.column_stack([-scores, scores]), np.arange(len(truth)), 5)
        covered.append(found.low < auc < found.high)
    assert 0.92 < np.mean(covered) < 1


def test_a_perfect_ranking_of_a_few_cases_is_not_certain():
    truth = np.repeat([0.0, 1.0], [25, 5])
    found = auc_estimate(truth, np.eye(2)[truth.astype(int)], np.arange(30), 5)
    assert found.low < 0.85 < found.value == found.high == 1
