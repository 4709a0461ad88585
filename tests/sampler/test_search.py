"""Each kind of problem is really optimised. Random search misses every one of these bars."""

import math

import numpy as np
import optuna
import pytest

from tests.sampler.studies import bowl, floats, model_search, params, run, table


def median_best(objective, trials, **options):
    return np.median([run(objective, trials, seed=s, **options).best_value for s in range(3)])


def test_minimises_and_maximises():
    assert median_best(bowl, 30) < 1e-3
    assert median_best(lambda trial: -bowl(trial), 30, directions=["maximize"]) > -1e-3


def test_reaches_an_optimum_in_a_corner():
    assert median_best(lambda trial: floats(trial, 5).sum(), 40) < 0.02


def test_finds_the_few_parameters_that_matter_among_many():
    assert median_best(lambda t: ((floats(t, 30)[:3] - [0.2, 0.7, 0.8]) ** 2).sum(), 50) < 3e-3


def test_values_over_many_orders_of_magnitude():
    assert median_best(lambda trial: math.expm1(300 * bowl(trial)), 40) < 0.1


def test_integers_steps_and_log_scales():
    def objective(trial):
        return (
            (trial.suggest_int("a", -50, 50) - 17) ** 2 / 100
            + (math.log2(trial.suggest_int("b", 1, 1024, log=True)) - 3) ** 2
            + (trial.suggest_float("c", 0, 5, step=0.5) - 3.5) ** 2
            + (math.log10(trial.suggest_float("d", 1e-9, 1, log=True)) + 7) ** 2
        )

    assert median_best(objective, 50) < 0.05


def test_categories():
    def objective(trial):
        return sum(trial.suggest_categorical(f"c{i}", "abcd") != c for i, c in enumerate("cadbbd"))

    assert median_best(objective, 50) == 0


def test_parameters_inside_a_branch():
    assert median_best(model_search, 50) < 0.005


def test_a_range_that_depends_on_another_parameter():
    def objective(trial):
        high = trial.suggest_float("high", 1, 10)
        return (high - 8) ** 2 + (trial.suggest_float("x", 0, high) - 6) ** 2

    assert median_best(objective, 40) < 0.01


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e300, "raise", "prune"])
@pytest.mark.filterwarnings("ignore:The value nan")
def test_keeps_away_from_trials_that_go_wrong(bad):
    def objective(trial):
        if floats(trial)[0] < 0.4:
            return bowl(trial)
        if isinstance(bad, str):
            raise ArithmeticError if bad == "raise" else optuna.TrialPruned
        return bad

    study = run(objective, 50)
    assert study.best_value < 2e-3
    assert (table(study)[20:, 0] < 0.4).mean() > 0.7


def test_a_constraint_that_cuts_off_the_optimum():
    def objective(trial):
        trial.set_constraint("floor", 0.6 - floats(trial)[0])
        return bowl(trial)

    assert 0.16 <= median_best(objective, 50) < 0.165


def test_finds_a_small_feasible_region():
    def objective(trial):
        trial.set_constraint("ball", bowl(trial) - 0.002)
        return floats(trial).sum()

    assert run(objective, 40).best_trial.constraints["ball"] <= 0


@pytest.mark.parametrize("pruner", [optuna.pruners.MedianPruner, optuna.pruners.HyperbandPruner])
def test_learns_under_a_pruner(pruner):
    def objective(trial):
        for step in range(4):
            trial.report(bowl(trial) + 1 / (step + 1), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return bowl(trial)

    sampler = run(bowl, 0).sampler
    # Hyperband deals trials to brackets by the study's name.
    study = optuna.create_study(study_name="pruned", sampler=sampler, pruner=pruner())
    study.optimize(objective, 70)
    assert any(trial.state == optuna.trial.TrialState.PRUNED for trial in study.trials)
    assert study.best_value < 2e-3


@pytest.mark.parametrize("objectives", [2, 5])
def test_several_objectives_close_in_on_the_front_and_spread_along_it(objectives):
    def objective(trial):
        x = floats(trial, 4)
        off = ((x[1:] - [0.2, 0.7, 0.35]) ** 2).sum()
        return [(x[0] - place) ** 2 + off for place in np.linspace(0.1, 0.9, objectives)]

    late = table(run(objective, 70, directions=["minimize"] * objectives))[40:]
    near = np.linalg.norm(late[:, 1:] - [0.2, 0.7, 0.35], axis=1) < 0.1
    assert near.mean() > 0.7
    assert np.ptp(late[near, 0]) > 0.6


def test_a_small_space_is_covered_before_any_trial_repeats():
    def objective(trial):
        switches = sum(trial.suggest_categorical(name, [False, True]) for name in "ab")
        if trial.suggest_categorical("family", ["plain", "deep"]) == "plain":
            return switches
        return switches + trial.suggest_int("depth", 1, 9, log=True)

    tried = [tuple(row.items()) for row in params(run(objective, 45))]
    assert len(set(tried[:40])) == 40


def test_a_long_study_keeps_improving():
    def objective(trial):
        return float(np.abs(floats(trial, 6) - 0.3).sum())

    values = [trial.value for trial in run(objective, 400).trials]
    assert min(values) < min(values[:100]) / 2 < 0.004
