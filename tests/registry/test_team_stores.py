"""Colleagues on one database, each with their own home."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import Engine, event

from tests.registry.builders import enter, wide_survey
from toeboard_core.errors import ModelError
from toeboard_core.inference.predictor import Predictor
from toeboard_registry import champion, versions
from toeboard_registry.locks import promotion_lock
from toeboard_registry.store import Store


@pytest.fixture
def member(store, tmp_path):
    return lambda name, root=None: Store(tmp_path / name, store.uri, root)


def opened(store, reference):
    return Predictor.open(versions.resolve(store, reference).folder).model.codebook.name


@pytest.mark.parametrize("root", [None, "shared"])
def test_files_go_to_nobodys_home_and_colleagues_open_them(store, member, tmp_path, root):
    folder = tmp_path / root if root else store.artifacts
    folder.mkdir(exist_ok=True)
    folder.chmod(0o777)
    ann, bob = (member(name, root and str(tmp_path / root)) for name in ("ann", "bob"))
    enter(ann, wide_survey(60))
    shutil.rmtree(ann.home)
    enter(bob, wide_survey(60))
    assert not ann.home.exists()
    assert not bob.artifacts.exists()
    assert opened(bob, "site-survey/1") == opened(ann, "site-survey/2") == "site-survey"
    assert (folder / "models").stat().st_mode == folder.stat().st_mode
    graphs = list(folder.rglob("graph.onnx"))
    (plain := tmp_path / "plain").touch()
    assert [graph.stat().st_mode for graph in graphs] == [plain.stat().st_mode] * 4


def test_an_experiment_in_a_home_is_still_read_but_gets_no_more_files(member, tmp_path):
    ann = member("ann", str(tmp_path / "ann" / "artifacts"))
    enter(ann, wide_survey(60))
    before = sorted(ann.home.rglob("*"))
    enter(member("bob"), wide_survey(60))
    assert sorted(ann.home.rglob("*")) == before
    assert opened(member("cat"), "site-survey/1") == "site-survey"
    shutil.rmtree(ann.home)
    with pytest.raises(ModelError, match=r"ann/artifacts/\S+, which cannot be read from here"):
        opened(member("dan"), "site-survey/1")


def test_the_promotion_lock_has_one_holder_at_a_time(store, member):
    enter(store, wide_survey(60))
    start, holders, seen = threading.Barrier(4), [], []

    def hold(name):
        with (own := member(name)).client():
            start.wait()
        with promotion_lock(own, "site-survey"):
            holders.append(name)
            time.sleep(0.1)
            seen.append(len(holders))
            holders.remove(name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, "abcd"))
    assert seen == [1] * 4


def test_an_idle_poll_asks_the_same_however_many_versions_and_sees_every_change(store, member):
    enter(store, wide_survey(60))
    poll = versions.ChampionPoll(member("server"))

    def idle_statements():
        poll.current()
        statements = []

        def record(connection, cursor, statement, parameters, *_):
            statements.append((statement, len(parameters)))

        event.listen(Engine, "before_cursor_execute", record)
        poll.current()
        event.remove(Engine, "before_cursor_execute", record)
        return sorted(statements)

    before = idle_statements()
    for _ in range(2):
        enter(store, wide_survey(60))
    assert idle_statements() == before
    champion.promote(store, "site-survey/3")
    champion.promote(store, "site-survey/1")
    (first,) = poll.current()
    with store.client() as client:
        client.delete_registered_model("site-survey")
    enter(store, wide_survey(60))
    (again,) = poll.current()
    assert (again.number, again.run_id == first.run_id) == (1, False)
    with store.client() as client:
        client.delete_registered_model_alias("site-survey", "champion")
    assert poll.current() == []
