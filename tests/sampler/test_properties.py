"""What holds for any space and any objective."""

import math

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from tests.sampler.studies import bowl, floats, run, table
from toeboard_training.sampler import SlimeMouldSampler

lows, counts = st.integers(-(10**6), 10**6), st.integers(0, 40)
distributions = st.one_of(
    st.lists(st.floats(-1.7e308, 1.7e308), min_size=2, max_size=2).map(
        lambda ends: FloatDistribution(*sorted(ends))
    ),
    st.builds(
        lambda a, b: FloatDistribution(10.0**-a, 10.0**b, log=True), st.integers(0, 300), counts
    ),
    st.builds(lambda low, n: FloatDistribution(low, low + n / 4, step=0.25), lows, counts),
    st.builds(lambda low, n: IntDistribution(low, low + 3 * n, step=3), lows, counts),
    st.builds(lambda n: IntDistribution(1, 2**n, log=True), counts),
    st.builds(lambda n: IntDistribution(-(2**n), 2**n), st.integers(40, 62)),
    st.builds(lambda n: CategoricalDistribution([None, *map(str, range(n))]), counts),
)
outcomes = st.one_of(
    st.floats(allow_nan=False), st.sampled_from([0.0, 1.0, math.inf, -math.inf, "PRUNED", "FAIL"])
)


def allowed(distribution, value):
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    on_grid = not distribution.step or (value - distribution.low) % distribution.step == 0
    return on_grid and distribution.low <= value <= distribution.high


@pytest.mark.parametrize("variant", ["screened", "published"])
@pytest.mark.parametrize("objectives", [1, 3])
@given(
    st.lists(distributions, min_size=1, max_size=4), st.lists(outcomes, min_size=12, max_size=12)
)
def test_any_results_give_values_in_bounds_and_on_the_grid(variant, objectives, space, results):
    sampler = SlimeMouldSampler(seed=0, variant=variant, population=3)
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * objectives)
    space = {f"p{i}": distribution for i, distribution in enumerate(space)}
    for result in results:
        trial = study.ask(space)
        assert all(allowed(space[name], value) for name, value in trial.params.items())
        if isinstance(result, str):
            study.tell(trial, state=optuna.trial.TrialState[result])
        else:
            trial.set_constraint("limit", result if trial.number % 3 else -1)
            study.tell(trial, [result, -result, trial.number % 2][:objectives])


@given(st.floats(-1e3, 1e3), st.floats(1e-2, 1e3))
def test_shifting_and_stretching_the_space_changes_nothing(low, width):
    def moved(trial):
        unit = (floats(trial, low=low, high=low + width) - low) / width
        return float(((unit - [0.2, 0.7, 0.35]) ** 2).sum())

    points = (table(run(moved, 16)) - low) / width
    np.testing.assert_allclose(points, table(run(bowl, 16)), atol=1e-6)


@given(st.integers(-200, 200), st.floats(-100, 100))
def test_rescaling_the_objective_changes_nothing(exponent, offset):
    rescaled = run(lambda trial: (bowl(trial) + offset) * 10.0**exponent, 16)
    np.testing.assert_allclose(table(rescaled), table(run(bowl, 16)), atol=1e-6)


def test_each_of_several_objectives_may_have_its_own_scale_and_direction():
    def objective(factor):
        return lambda trial: (bowl(trial) * factor, floats(trial).sum())

    plain = run(objective(1), 30, directions=["minimize", "minimize"])
    turned = run(objective(-1e6), 30, directions=["maximize", "minimize"])
    np.testing.assert_allclose(table(turned), table(plain), atol=1e-6)


@pytest.mark.parametrize("objectives", [1, 3])
@pytest.mark.parametrize("dimensions", [1, 2, 5, 12])
@pytest.mark.parametrize("noise", [0, 1])
def test_noise_or_a_constant_does_not_pile_trials_at_the_bounds(dimensions, objectives, noise):
    rng = np.random.default_rng(0)

    def objective(trial):
        floats(trial, dimensions)
        return list(noise * rng.standard_normal(objectives))

    studies = [run(objective, 40, seed=s, directions=["minimize"] * objectives) for s in range(5)]
    from_bound = 0.5 - np.abs(np.vstack([table(study) for study in studies]) - 0.5)
    # Uniform draws would give 0.10 and 0.02.
    assert (from_bound < 0.05).mean() < 0.2
    assert (from_bound < 0.01).mean() < 0.06
