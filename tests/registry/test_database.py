import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from mlflow.store.db import utils as schema

from tests.registry.builders import enter, wide_survey
from toeboard_core.errors import ModelError
from toeboard_registry import versions
from toeboard_registry.mlflow_internals import schema_revisions
from toeboard_registry.store import Store


def revision(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT version_num FROM alembic_version").fetchone()[0]


@pytest.fixture
def older(store):
    """A store with a champion, taken back a few steps by MLflow's own migrations."""
    enter(store, wide_survey(60))
    config = schema._get_alembic_config(store.uri)
    command.downgrade(
        config, list(ScriptDirectory.from_config(config).walk_revisions())[4].revision
    )
    return Store(store.home)


def test_an_older_store_is_backed_up_and_then_migrated(older, empty_database):
    before = revision(older.database)
    assert enter(older, wide_survey(60)).version == 2
    (backup,) = (older.home / "backups").iterdir()
    assert revision(backup) == before != revision(older.database) == revision(empty_database)
    assert versions.resolve(older, "site-survey").number == 1


def test_a_migration_that_fails_leaves_the_store_as_it_was(store):
    with closing(sqlite3.connect(store.database)) as db, db:
        # From there MLflow adds what the tables already have.
        db.execute("UPDATE alembic_version SET version_num = ?", schema_revisions()[-1:])
    before = store.database.read_bytes()
    with pytest.raises(ModelError, match=r"which is unchanged.*Error: "), store.client():
        pass
    assert store.database.read_bytes() == before


def test_a_newer_store_is_refused_for_writing_but_still_predicts(store):
    enter(store, wide_survey(60))
    with closing(sqlite3.connect(store.database)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(ModelError, match="newer MLflow"), Store(store.home).client():
        pass
    assert versions.resolve(store, "site-survey").folder.is_dir()


def test_a_file_that_is_no_database_gets_a_message_and_is_kept(tmp_path):
    store = Store(tmp_path)
    store.database.write_text("notes " * 100, encoding="utf-8")
    with pytest.raises(ModelError, match="not a database"):
        versions.champions(store)
    with pytest.raises(ModelError, match="not a database"), store.client():
        pass
    assert store.database.stat().st_size == 600


@pytest.mark.parametrize("name", ["home copy", "Größe 100%25 #1"])
def test_a_copied_home_never_writes_to_the_original(store, tmp_path, name):
    enter(store, wide_survey(60))
    before = sorted(store.home.rglob("*"))
    copy = Store(shutil.copytree(store.home, tmp_path / name))
    enter(copy, wide_survey(60))
    first = versions.resolve(copy, "site-survey")
    copy.add_file(first.run_id, first.folder / "codebook.toml")
    assert sorted(store.home.rglob("*")) == before
    assert (copy.run_folder(first.run_id) / "codebook.toml").exists()
    assert versions.resolve(copy, "site-survey/2").folder.is_dir()
