"""What MLflow's UI shows of a training."""

import json

import mlflow
import pandas as pd

from tests.registry.builders import WIDE, enter, wide_survey
from toeboard.workflows.tracking import logged_run
from toeboard.workflows.trial_names import trial_names
from toeboard_registry import champion, versions
from toeboard_registry.labels import as_markdown
from toeboard_registry.views import DESCRIPTION_TAG
from toeboard_validation.loading import load


def runs(store):
    with store.client() as client:
        return [client.get_run(version.run_id) for version in versions.listed(store)]


def champions(store):
    return [run.data.tags["champion"] for run in runs(store)]


def test_runs_follow_the_champion_and_keep_what_a_user_wrote(store):
    for _ in range(2):
        enter(store, wide_survey(60))
    first, second = runs(store)
    assert [run.info.run_name for run in (first, second)] == ["site-survey v1", "site-survey v2"]
    assert champions(store) == ["yes", "no"]
    assert "**Not promoted when trained.** " in second.data.tags[DESCRIPTION_TAG]
    assert "same rows" in second.data.tags[DESCRIPTION_TAG]
    with store.client() as client:
        client.set_tag(first.info.run_id, DESCRIPTION_TAG, "My note")

    champion.promote(store, "site-survey/2")
    assert champions(store) == ["no", "yes"]
    assert runs(store)[0].data.tags[DESCRIPTION_TAG].endswith("2 took its place.\n\nMy note")
    champion.rollback(store, "site-survey")
    assert champions(store) == ["yes", "no"]

    with store.client() as client:
        client.delete_run(first.info.run_id)
    champion.promote(store, "site-survey/2")
    assert champions(store)[1] == "yes"


def test_a_version_is_a_logged_model_that_loads(store, monkeypatch):
    enter(store, wide_survey(60))
    with store.client() as client:
        (logged,) = client.search_logged_models([runs(store)[0].info.experiment_id])
    assert (logged.name, logged.status) == ("site-survey v1", "READY")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    by_id, by_alias = (
        mlflow.pyfunc.load_model(uri).predict(wide_survey(3))
        for uri in (logged.model_uri, "models:/site-survey@champion")
    )
    pd.testing.assert_frame_equal(by_id, by_alias)


def test_a_runs_dataset_has_columns_and_counts_but_no_answers(store):
    dataset = load(wide_survey(60), WIDE).for_training()
    with logged_run("site-survey", "monitor", {}, dataset) as run, store.client() as client:
        (given,) = client.get_run(run.id).inputs.dataset_inputs
    assert given.dataset.name.startswith("Simulated")
    assert dataset.digest.startswith(given.dataset.digest)
    assert json.loads(given.dataset.profile)["num_rows"] == 60
    assert '"trade"' in given.dataset.schema
    assert "roofer" not in repr(given)


def test_trials_that_would_read_alike_are_told_apart_by_their_settings():
    trials = [
        {"family": family, "smote": smote, "settings": json.dumps({"depth": depth, "trees": 50})}
        for family, smote, depth in (("forest", True, 2), ("tree", False, 3), ("tree", False, 4))
    ]
    expected = ["Trial 1: forest, SMOTE", "Trial 2: tree (depth 3)", "Trial 3: tree (depth 4)"]
    assert trial_names(trials) == expected


def test_a_users_text_makes_no_markup_in_a_description():
    assert set(as_markdown("![a](b)\n<img> *c* `d`")).isdisjoint("![]\n<>*`")
