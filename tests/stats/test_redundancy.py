import numpy as np
import pytest
from scipy import sparse

from toeboard_stats.redundancy import determines


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_lambda_of_goodman_and_kruskals_eye_and_hair_colours(kind):
    table = kind(np.array([[1768, 807, 189, 47], [946, 1387, 746, 53], [115, 438, 288, 16]]))
    assert determines(table, 0.192)
    assert not determines(table, 0.193)


def test_a_nearly_constant_column_is_not_determined():
    table = np.diag([97, 3])
    assert determines(table, 1)
    assert not determines(table, 1, fewest_errors=10)


def test_a_level_for_every_row_predicts_only_if_its_order_does():
    in_order, alternating = np.eye(2)[np.arange(100) // 50], np.eye(2)[np.arange(100) % 2]
    assert not determines(in_order, 0.9, leave_one_out=True)
    assert determines(in_order, 0.9, leave_one_out=True, is_ordered=True)
    assert not determines(alternating, 0.9, leave_one_out=True, is_ordered=True)
