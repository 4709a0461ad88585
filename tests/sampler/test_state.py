"""All state is in the study: seeds, resuming, pickling, warm starts and workers."""

import ast
import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from scipy.spatial.distance import pdist

from tests.sampler.studies import bowl, floats, model_search, params, run, table
from toeboard_training import sampler as package
from toeboard_training.sampler import SlimeMouldSampler

variants = pytest.mark.parametrize("variant", ["screened", "published"])


def journal(path):
    return JournalStorage(JournalFileBackend(str(path), JournalFileOpenLock(str(path))))


def eventful(trial):
    value = model_search(trial)
    trial.set_constraint("cost", value - 1.5)
    if trial.number % 5 == 3:
        trial.report(value, 0)
        raise optuna.TrialPruned
    return value


@variants
def test_the_seed_decides_the_study(variant):
    first, again, other = (params(run(eventful, 20, seed=s, variant=variant)) for s in (1, 1, 2))
    assert first == again != other


def test_no_seed_gives_a_new_study():
    assert params(run(bowl, 2, seed=None)) != params(run(bowl, 2, seed=None))


@variants
@pytest.mark.parametrize("kind", ["journal", "sqlite"])
def test_a_resumed_study_goes_on_as_it_would_have(tmp_path, kind, variant):
    for _ in range(2):
        study = optuna.create_study(
            storage=journal(tmp_path / "s") if kind == "journal" else f"sqlite:///{tmp_path / 's'}",
            study_name="resumed",
            sampler=SlimeMouldSampler(seed=0, variant=variant),
            load_if_exists=True,
        )
        study.optimize(eventful, 13)
    assert params(study) == params(run(eventful, 26, variant=variant))


def test_a_pickled_study_goes_on_as_it_would_have():
    study = pickle.loads(pickle.dumps(run(eventful, 23)))
    study.optimize(eventful, 10)
    assert params(study) == params(run(eventful, 33))


def test_a_sampler_that_the_first_release_pickled_still_samples():
    stored = (
        b"ccopy_reg\n_reconstructor\np0\n(ctoeboard_training.sampler.adapter\nSlimeMouldSampler\n"
        b"p1\nc__builtin__\nobject\np2\nNtp3\nRp4\n(dp5\nV_seed\np6\nI0\nsV_variant\np7\n"
        b"Vscreened\np8\nsV_population\np9\nI6\nsV_n_trials\np10\nI100\nsV_snapshot\np11\nNs"
        b"V_beliefs\np12\ng0\n(ctoeboard_training.sampler.beliefs\nBeliefs\np13\ng2\nNtp14\nRp15\n"
        b"(dp16\nV_fits\np17\n(dp18\nsbsb."
    )
    old, new = (
        optuna.create_study(sampler=sampler)
        for sampler in (pickle.loads(stored), SlimeMouldSampler(seed=0))
    )
    for study in (old, new):
        study.optimize(bowl, 10)
    assert params(old) == params(new)


def test_a_sampler_carries_nothing_into_another_study():
    used = run(lambda trial: (bowl(trial), 1), 15, directions=["minimize"] * 2).sampler
    study = optuna.create_study(sampler=used)
    study.optimize(model_search, 15)
    assert params(study) == params(run(model_search, 15))


def test_a_warm_start_leads_the_search():
    def needle(trial):
        return min(float(((floats(trial, 6) - 0.8) ** 2).sum()), 0.05)

    study = run(needle, 0)
    study.enqueue_trial({f"x{i}": 0.75 for i in range(6)})
    study.optimize(needle, 60)
    assert study.best_value < study.trials[0].value / 2


def test_the_rest_of_a_partly_enqueued_trial_suits_its_fixed_part():
    def objective(trial):
        side = trial.suggest_categorical("side", [0.2, 0.8])
        return side / 10 + (trial.suggest_float("x", 0, 1) - side) ** 2

    study = run(objective, 15, population=12)
    study.enqueue_trial({"side": 0.8})
    study.optimize(objective, 1)
    assert study.trials[-1].params["x"] == pytest.approx(0.8, abs=0.15)


def test_trials_in_flight_keep_apart():
    studies = [run(lambda t: np.sin(9 * floats(t, 2)).sum(), 8, seed=s) for s in range(5)]
    gaps = [pdist([floats(study.ask(), 2) for _ in range(4)]).min() for study in studies]
    assert np.median(gaps) > 0.015


@pytest.mark.filterwarnings("ignore:The value nan")
def test_batches_told_out_of_order_still_optimise():
    study = run(bowl, 0)
    waiting = []
    for number in range(50):
        trial = study.ask()
        waiting.append((trial, bowl(trial)))
        if len(waiting) == 4:
            study.tell(*waiting.pop(number % 4))
    assert study.best_value < 1e-3


def test_threads():
    study = run(bowl, 0)
    study.optimize(bowl, 50, n_jobs=3)
    assert len(np.unique(table(study), axis=0)) == 50
    assert study.best_value < 5e-3


def test_processes_that_share_a_seed(tmp_path):
    sampler = SlimeMouldSampler(seed=0)
    study = optuna.create_study(storage=journal(tmp_path / "s"), sampler=sampler)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(study.optimize, [bowl, bowl], [25, 25]))
    assert len(np.unique(table(study), axis=0)) == 50
    assert study.best_value < 5e-3


@pytest.mark.parametrize(
    "option", [{"variant": "new"}, {"population": 1}, {"n_trials": 0}, {"seed": -1}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        SlimeMouldSampler(**option)


def test_it_needs_only_numpy_and_the_public_optuna():
    imported = set()
    for path in Path(package.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names == {
        "numpy",
        "optuna",
    }
    assert not [name for name in imported if "._" in name]
