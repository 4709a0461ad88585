import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from toeboard_stats.contingency import chi_square, tally
from toeboard_stats.design import SamplingDesign
from toeboard_stats.permutation import stratified_permutation_test


def z_and_p(x, y, clusters):
    scores, design = np.array([[0.0], [1.0]]), SamplingDesign(clusters, np.arange(len(x)))
    test = stratified_permutation_test(tally(x, y, (2, 2)), (scores, scores), (x, y), design)
    return test.z.item(), min(2 * test.tail(np.sign(test.z)).item(), 1)


@pytest.mark.parametrize(
    ("sizes", "likeness", "share"),
    [([1] * 300, 0, 0.03), ([3] * 100, 1, 0.3), ([60] * 5, 0.5, 0.5), (range(1, 40), 0.8, 0.3)],
    ids=["rare", "repeated", "few sites", "unequal sites"],
)
def test_p_values_stay_valid_where_pearsons_do_not(sizes, likeness, share):
    rng, clusters = np.random.default_rng(4), np.repeat(np.arange(len(sizes)), sizes)

    def answers():
        shared, own = rng.normal(size=len(sizes))[clusters], rng.normal(size=len(clusters))
        return (likeness**0.5 * shared + (1 - likeness) ** 0.5 * own < cut).astype(np.intp)

    cut = stats.norm.ppf(share)
    xs, ys = [answers() for _ in range(60)], [answers() for _ in range(15)]
    assert np.mean([z_and_p(x, y, clusters)[1] < 0.01 for x in xs for y in ys]) <= 0.015
    assert np.mean([chi_square(tally(x, y, (2, 2))).p < 0.01 for x in xs for y in ys]) > 0.02


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4))
def test_the_p_value_is_near_or_above_the_exact_mid_p(cells):
    x, y = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], cells, axis=0).T
    a, b, c, _ = cells
    exact = stats.hypergeom(sum(cells), a + b, a + c)
    mid_p = 2 * (min(exact.sf(a), exact.cdf(a - 1)) + exact.pmf(a) / 2)
    assert z_and_p(x, y, np.arange(len(x)))[1] >= 0.95 * mid_p


def test_within_pairs_it_is_mcnemars_test():
    y = np.repeat([[0, 1], [1, 0], [1, 1], [0, 0]], [25, 5, 10, 20], axis=0).ravel()
    z, _ = z_and_p(np.tile([0, 1], 60), y, np.arange(120) // 2)
    assert z == pytest.approx((25 - 5) / np.sqrt(25 + 5))
