import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner
from mlflow import MlflowClient

from tests.registry.builders import WIDE, enter, wide_survey
from toeboard.commands.models import models
from toeboard.workflows import models as api
from toeboard_core.errors import ModelError
from toeboard_registry import versions
from toeboard_registry.store import Store


@pytest.fixture
def three(store):
    """Three versions, of which the first is the champion."""
    for _ in range(3):
        enter(store, wide_survey(60))
    return store


def run(*arguments):
    return CliRunner().invoke(models, arguments, catch_exceptions=False).stdout


def test_every_way_of_naming_a_version_agrees_with_mlflow(three, tmp_path):
    with three.client() as client:
        client.set_registered_model_alias("site-survey", "trial", "2")
        client.create_registered_model("someone-elses")
        client.create_model_version("someone-elses", "elsewhere", "abc")
        client.delete_model_version("site-survey", "3")
    numbers = {None: 1, "site-survey": 1, "site-survey/2": 2, "site-survey@trial": 2}
    numbers |= {"models:/site-survey@champion": 1, "site-survey@latest": 2}
    through_mlflow = Store(tmp_path / "other", three.uri)
    theirs, ours = (
        [replace(version, run_folder=None) for version in versions.listed(store)]
        for store in (through_mlflow, three)
    )
    assert theirs == ours
    for reference, number in numbers.items():
        assert versions.resolve(three, reference).number == number
    assert (versions.champions(through_mlflow)[0].folder / "graph.onnx").exists()
    for reference, message in {
        "site": "The models are site-survey",
        "site-survey/3": "no version 3",
        "site-survey/0": "no version 0",
        "site-survey@best": 'no alias "best"',
    }.items():
        with pytest.raises(ModelError, match=message):
            versions.resolve(three, reference)


def test_looking_in_an_empty_home_creates_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path / "home"))
    assert api.list_models() == versions.champions(api.open_store()) == []
    for call in (api.load, api.promote, api.rollback, api.show_model):
        with pytest.raises(ModelError, match="toeboard train"):
            call("site-survey")
    assert not (tmp_path / "home").exists()


def test_the_homes_own_database_as_the_tracking_uri_is_still_embedded(store):
    assert Store(store.home, f"sqlite:///{store.home}/mlflow.db").is_embedded
    awkward = store.home / "100% Größe"
    assert Store(awkward, Store(awkward).uri).is_embedded


def test_loading_or_listing_models_does_not_import_mlflow(store):
    enter(store, wide_survey(60))
    code = "import sys, toeboard; toeboard.load(); toeboard.list_models(); toeboard.show_model()\n"
    code += "assert 'mlflow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_rollback_retraces_promotions_one_by_one(three):
    with pytest.raises(ModelError, match="The latest is site-survey/3"):
        api.promote("site-survey")
    run("promote", "site-survey/3")
    run("promote", "site-survey", "2")
    run("promote", "site-survey/2")
    assert "Promoted by hand" in run("show")
    assert [json.loads(run("rollback", "--json"))["version"] for _ in range(2)] == [3, 1]
    assert api.show_model("site-survey/3").by_hand.startswith("Rolled back, in favour of version 1")
    with pytest.raises(ModelError, match="no champion before it"):
        api.rollback("site-survey")
    assert versions.resolve(three, "site-survey").number == 1


def test_rollback_undoes_a_move_made_in_mlflow(three):
    api.promote("site-survey/2")
    with three.client() as client:
        client.set_registered_model_alias("site-survey", "champion", "3")
    assert [api.rollback().number for _ in range(2)] == [2, 1]


def test_listing_mends_the_paths_of_a_moved_home(three, tmp_path, monkeypatch):
    moved = shutil.copytree(three.home, tmp_path / "moved")
    monkeypatch.setenv("TOEBOARD_HOME", str(moved))
    run_id = api.list_models()[0].version.run_id
    direct = MlflowClient(Store(moved).uri)
    assert direct.get_run(run_id).info.artifact_uri.startswith(moved.as_uri())


def test_a_model_may_share_the_name_of_mlflows_own_experiment(store):
    enter(store, wide_survey(60), codebook=WIDE.model_copy(update={"name": "Default"}))
    assert api.show_model("Default").problem is None


def test_a_damaged_version_is_listed_but_cannot_be_promoted(three):
    (versions.resolve(three, "site-survey/2").folder / "graph.onnx").unlink()
    assert "cannot be opened" in run("list")
    with pytest.raises(ModelError, match="damaged"):
        api.promote("site-survey/2")
    assert versions.resolve(three, "site-survey").number == 1


def test_a_version_leads_to_its_run_data_codebook_seed_and_libraries(store):
    enter(store, wide_survey(60), beats_baseline=False)
    with pytest.raises(ModelError, match="has no champion"):
        api.load("site-survey")
    shown = json.loads(run("show", "site-survey", "--json"))
    with store.client() as client:
        assert client.get_run(shown["run_id"]).info.status == "FINISHED"
    assert (shown["seed"], len(shown["data_digest"])) == (0, 64)
    assert shown["codebook"].endswith("codebook.toml")
    assert {"python", "scikit-learn", "catboost"} <= set(shown["libraries"])
    assert shown["decision"]["reason"] == "No target beats the baseline."
