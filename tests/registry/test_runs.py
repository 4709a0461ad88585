import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric_name, _validate_param_name

from toeboard_registry import liveness
from toeboard_registry.keys import legal_key
from toeboard_registry.runs import ChildRun
from toeboard_registry.store import Store
from toeboard_registry.views import RUNS_VIEW_TAG, TRIALS_VIEW_TAG, opening_view


def status(store, run_id):
    with store.client() as client:
        return client.get_run(run_id).info.status


@given(st.sets(st.text() | st.text("./ :?a", max_size=4) | st.text(min_size=260), max_size=8))
def test_any_names_become_legal_distinct_keys(names):
    keys = {legal_key(name) for name in names}
    assert len(keys) == len(names)
    for key in keys:
        _validate_metric_name(key)
        _validate_param_name(key)
        assert len(key) <= 250


def test_children_hang_under_their_parent_with_whole_questions_as_keys(store):
    metrics = {"auc.hurt": 0.8, "auc.Hurt?": 0.7, "auc.Hurt!": 0.6, "auc.mean": float("nan")}
    with store.run("survey", "training", {"seed": 1}) as run:
        run.log_children([ChildRun("1010C", {"family": "catboost"}, metrics)])
        run.log_texts({"gate/summary.txt": "Größe"})
    with store.client() as client:
        (child,) = client.search_runs([run.experiment_id], f"tags.mlflow.parentRunId = '{run.id}'")
    assert (child.info.run_name, child.info.status) == ("1010C", "FINISHED")
    assert child.data.metrics["auc.hurt"] == 0.8
    assert sorted(child.data.metrics.values()) == [0.6, 0.7, 0.8]
    assert (store.run_folder(run.id) / "gate/summary.txt").read_text("utf-8") == "Größe"


@pytest.mark.parametrize(
    ("error", "ending"), [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")]
)
def test_a_run_ends_as_its_block_did(store, error, ending):
    with pytest.raises(error), store.run("survey", "training") as run:
        raise error
    assert status(store, run.id) == ending


def test_a_working_run_and_other_peoples_runs_are_not_taken_for_dead(store):
    with store.run("survey", "training") as run:
        with store.client() as client:
            foreign = client.create_run(run.experiment_id).info.run_id
        liveness.close_dead_runs(Store(store.home))
        assert status(store, run.id) == status(store, foreign) == "RUNNING"


def test_a_colleagues_run_is_dead_once_its_heartbeat_stops(store, tmp_path, monkeypatch):
    monkeypatch.setattr(liveness, "_HEARTBEAT_SECONDS", 0.01)
    mine, colleagues = (Store(tmp_path / name, store.uri) for name in ("mine", "colleagues"))
    with colleagues.run("survey", "training") as run, mine.client() as client:
        while liveness.HEARTBEAT_TAG not in client.get_run(run.id).data.tags:
            time.sleep(0.01)
        liveness.close_dead_runs(mine)
        assert status(mine, run.id) == "RUNNING"
        monkeypatch.setattr(liveness, "_SILENCE_SECONDS", -1)
        liveness.close_dead_runs(mine)
        assert status(mine, run.id) == "KILLED"
    assert status(mine, run.id) == "FINISHED"


def test_training_goes_on_in_an_experiment_that_was_deleted_in_the_ui(store):
    with store.run("survey", "first") as first, store.client() as client:
        pass
    client.delete_experiment(first.experiment_id)
    with store.run("survey", "second") as second:
        assert status(store, second.id) == "RUNNING"


def test_the_ui_opens_on_the_latest_experiment_and_has_a_view_of_its_best_trials(store):
    params = {"family": "svm", "settings": "a long line of settings", "smote": True}
    for experiment in ("earlier", "latest"):
        with store.run(experiment, "training") as run:
            run.log_children([ChildRun("0100S", params, {"brier.a": 0.2, "auc.mean": 0.7})])
    assert opening_view(store).startswith(f"#/experiments/{run.experiment_id}/runs?")
    with store.client() as client:
        tags = client.get_experiment(run.experiment_id).tags
        assert RUNS_VIEW_TAG.endswith(opening_view(store).partition("viewStateShareKey=")[2])
        assert json.loads(json.loads(tags[RUNS_VIEW_TAG])["state"])["searchFilter"] == ""
        view = json.loads(json.loads(tags[TRIALS_VIEW_TAG])["state"])
        (shown,) = client.search_runs([run.experiment_id], view["searchFilter"])
    assert shown.info.run_name == "0100S"
    assert (view["orderByKey"], view["orderByAsc"]) == ("metrics.`auc.mean`", False)
    assert view["compareRunCharts"][0]["selectedParams"] == ["family", "smote"]
