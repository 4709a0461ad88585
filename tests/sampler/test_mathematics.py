"""The NumPy parts, against slow and plain versions of the same ideas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from tests.sampler.studies import floats, run, table
from toeboard_training.sampler.conditions import learn_conditions, mask_unused
from toeboard_training.sampler.distributions import to_cube
from toeboard_training.sampler.history import History
from toeboard_training.sampler.pareto import ARCHIVE, best_first, crowding, fronts
from toeboard_training.sampler.published import published_move, weights
from toeboard_training.sampler.surrogate import Inputs, Kernel, Surrogate, fit_kernel
from toeboard_training.sampler.warping import POWERS, WARPS, lift, warp

losses = arrays(float, st.tuples(st.integers(1, 20), st.integers(1, 4)), elements=st.integers(0, 5))


def history(points, values, pruned_at=np.nan):
    points, values = np.array(points, dtype=float), np.array(values, dtype=float)[:, None]
    cube = to_cube({str(i): FloatDistribution(-2, 8) for i in range(points.shape[1])})
    rows = np.arange(len(points))
    return History(cube, rows, points, values, rows * 0 + pruned_at, np.empty((len(rows), 0)))


@given(losses)
def test_a_row_is_one_front_behind_the_last_row_that_dominates_it(losses):
    front = fronts(losses)
    for row, loss in enumerate(losses):
        dominating = (losses <= loss).all(axis=1) & (losses < loss).any(axis=1)
        assert front[row] == front[dominating].max(initial=-1) + 1


def test_crowding_is_the_gap_between_neighbours():
    front = np.array([[0.0, 10], [1, 6], [3, 5], [4, 0]])
    distance = crowding(front, np.zeros(4, dtype=int))
    assert distance == pytest.approx([np.inf, 3 / 4 + 5 / 10, 3 / 4 + 6 / 10, np.inf])


def test_the_archive_keeps_the_front_of_a_long_study():
    values = np.random.default_rng(0).random((3 * ARCHIVE + 7, 2))
    order, front = best_first(values), np.flatnonzero(fronts(values) == 0)
    assert sorted(order) == list(range(len(values)))
    assert set(order[: len(front)]) == set(front)


def test_pruned_trials_rank_by_step_then_report_and_failures_last():
    values = [np.nan, 0.1, 0.3, 0.2, 5, 6]
    seen = history(np.zeros((6, 1)), values, np.array([np.nan, 1, 2, 2, np.nan, np.nan]))
    assert seen.ranking.tolist() == [4, 5, 3, 2, 1, 0]


@given(arrays(float, (12, 1), elements=st.floats(-1e300, 1e300)), st.sampled_from(WARPS))
def test_warping_keeps_the_order(values, choice):
    warped = warp(lift(np.sort(values, axis=0)), np.array([choice]))[0]
    assert (np.diff(warped, axis=0) >= 0).all()


def test_the_surrogate_is_the_textbook_posterior():
    rng = np.random.default_rng(0)
    x, new, y = rng.random((70, 3)) - 0.5, rng.random((5, 3)) - 0.5, rng.normal(size=(70, 2))
    kernel = Kernel(np.array([1.0, 4, 2]), noise=0.1, slope=2, bowl=3, curvature=0.5, additive=4)
    a, b = Inputs(x), Inputs(new)
    k, cross = kernel.between(a, a) + 0.1 * np.eye(70), kernel.between(b, a)
    variance = np.diag(kernel.between(b, b) - cross @ np.linalg.solve(k, cross.T))
    signal = (y * np.linalg.solve(k, y)).mean(axis=0)
    mean, sd = Surrogate(kernel, x, y).predict(new)
    np.testing.assert_allclose(mean, cross @ np.linalg.solve(k, y), rtol=1e-5)
    np.testing.assert_allclose(sd**2, np.outer(variance, signal), rtol=1e-5)


def test_fitting_finds_the_live_axis_and_the_warp():
    x = np.random.default_rng(0).random((50, 4)) - 0.5
    versions, log_slopes = warp(np.exp(3 + 3 * np.sin(9 * x[:, 2]))[:, None, None], WARPS)
    kernel, choice = fit_kernel(x, np.arange(4), versions, log_slopes)
    assert kernel.scales[2] > 3 * np.delete(kernel.scales, 2).max()
    assert POWERS[choice] == pytest.approx(0, abs=0.01)


def test_nested_joint_and_threshold_conditions_are_learnt():
    space = {"family": CategoricalDistribution("abc"), "on": CategoricalDistribution([0, 1])}
    space |= {"layers": IntDistribution(1, 4), **dict.fromkeys("xy", FloatDistribution(0, 1))}
    cube = to_cube(space)
    points = cube.snap(np.random.default_rng(0).random((300, 5)))
    family, on, layers = cube.to_values(points).T[:3]
    used = points.copy()
    used[family == 0, 2] = np.nan
    used[(family == 0) | (layers < 3), 3] = np.nan
    used[(family != 1) | (on == 0), 4] = np.nan
    conditions = learn_conditions(cube, used[:100])
    np.testing.assert_array_equal(mask_unused(conditions, points[100:]), used[100:])


def test_published_weights():
    w = weights(np.array([0, 0.25, 1]), np.array([True, True, False]), np.array([1, 0.5, 1]))
    assert w == pytest.approx([1, 1 + 0.5 * np.log10(1.25), 1 - np.log10(2)])


def test_the_published_best_agent_contracts_towards_zero_by_the_schedule():
    # Agent 0 is the best, so p = 0 and x <- vc x, with x = 2 and |vc| <= b = 1 - 1/4.
    seen = history([[0.4] * 500, [0.9] * 500], [1, 2])
    x = seen.cube.to_values(published_move(seen, 2, 2, 8, np.random.default_rng(0)))
    assert (x.min(), x.max()) == pytest.approx((-1.5, 1.5), abs=0.05)


def test_a_published_agent_far_behind_goes_to_the_leader():
    # p = 1, so x <- 3 + vb (W x_A - x_B), with |vb| <= artanh(1/4) and W between 0.7 and 1.
    seen = history([[0.5] * 500, [0.5] * 500], [1, 100])
    x = seen.cube.to_values(published_move(seen, 7, 2, 8, np.random.default_rng(0)))
    assert 0.8 < np.abs(x - 3).max() / (np.arctanh(0.25) * 3 * np.log10(2)) <= 1


def test_published_mosma_closes_in_on_a_front_through_zero():
    def objective(trial):
        x = floats(trial, 4, -5, 5)
        return [(x[0] - place) ** 2 + x[1:] @ x[1:] for place in (-1, 1)]

    study = run(objective, 100, directions=["minimize"] * 2, variant="published", population=10)
    distances = np.linalg.norm(table(study)[:, 1:], axis=1)
    assert np.median(distances[-20:]) < np.median(distances[:10]) / 10
