"""From a model's name to its folder.

MLflow's registry is the only record. The embedded one is read straight from SQLite, and never
written here, because importing MLflow takes longer than most predictions.
"""

import re
import shlex
import sqlite3
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from toeboard_core.errors import ModelError
from toeboard_registry import database
from toeboard_registry.store import Store

CHAMPION = "champion"
MARK_TAG = "toeboard.model"
"""On every registered model of ours: a team's server holds other people's too."""
PYFUNC_FOLDER = "model"
STORED_FOLDER = f"{PYFUNC_FOLDER}/data/stored"

_REFERENCE = re.compile(r"(?P<name>.+?)(?:/v?(?P<number>\d+)|@(?P<alias>[\w-]+))?", re.DOTALL)
_ENTRIES = """
SELECT v.name, v.version, v.run_id, group_concat(a.alias)
FROM model_versions v
JOIN registered_model_tags t ON t.name = v.name AND t.key = ?
LEFT JOIN registered_model_aliases a ON a.name = v.name AND a.version = v.version
WHERE v.current_stage != 'Deleted_Internal'
GROUP BY v.name, v.version
"""


@dataclass(frozen=True)
class Entry:
    """A line of the registry."""

    name: str
    number: int
    run_id: str
    aliases: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


@dataclass(frozen=True)
class Version(Entry):
    folder: Path
    """On this machine, for `Predictor.open`."""


def resolve(store: Store, reference: str | None) -> Version:
    """`NAME` (its champion), `NAME/3` or `NAME@alias`; `None` stands for the only model."""
    return fetch(store, find(store, reference))


def champions(store: Store) -> list[Version]:
    """One whose files cannot be fetched is listed all the same, and fails when it is opened."""
    found = [locate(store, entry) for entry in entries(store) if CHAMPION in entry.aliases]
    for version in found:
        with suppress(ModelError):
            fetch(store, version)
    return found


def champion_of(store: Store, name: str) -> Entry | None:
    return next((e for e in entries(store) if e.name == name and CHAMPION in e.aliases), None)


def find(store: Store, reference: str | None, *, or_latest: bool = False) -> Entry:
    """With `or_latest`, a model that has no champion is found at its latest version."""
    listed = entries(store)
    names = list(dict.fromkeys(entry.name for entry in listed))
    if not names:
        raise ModelError(f"There is no model in {store}. Train one with `toeboard train`.")
    if not reference and len(names) > 1:
        raise ModelError(f"There are several models; name one of {', '.join(names)}.")
    reference = (reference or names[0]).removeprefix("models:/")
    parts = None if reference in names else _REFERENCE.fullmatch(reference)
    name, number, alias = parts.groups() if parts else (reference, None, None)
    own = [entry for entry in listed if entry.name == name]
    if not own:
        raise ModelError(f'There is no model "{name}". The models are {", ".join(names)}.')
    has_champion = any(CHAMPION in entry.aliases for entry in own)
    alias = alias or ("latest" if or_latest and not has_champion else CHAMPION)
    for entry in reversed(own):
        if entry.number == int(number) if number else alias in (*entry.aliases, "latest"):
            return entry
    if not number and alias == CHAMPION:
        raise ModelError(
            f'"{name}" has no champion. `toeboard models show {quoted(own[-1])}` says why; '
            f"to use that version all the same, name it as {quoted(own[-1])}."
        )
    wanted = f"version {number}" if number else f'alias "{alias}"'
    raise ModelError(f'"{name}" has no {wanted}. `toeboard models list` shows what it has.')


def quoted(reference: object) -> str:
    """As it is typed in a command."""
    return shlex.quote(str(reference))


def entries(store: Store) -> list[Entry]:
    """Every version, by name and number."""
    found = _embedded_entries(store) if store.is_embedded else _remote_entries(store)
    # A run's id names a folder here. A version registered by other means may have any, or none.
    ours = [entry for entry in found if (entry.run_id or "").isalnum()]
    return sorted(ours, key=lambda entry: (entry.name, entry.number))


def _embedded_entries(store: Store) -> list[Entry]:
    if not store.database.exists():
        return []
    try:
        with database.connect(store.database) as db:
            rows = db.execute(_ENTRIES, (MARK_TAG,)).fetchall()
    except sqlite3.Error as error:
        raise store.failure(error) from error
    return [
        Entry(name, number, run_id, tuple(sorted(aliases.split(","))) if aliases else ())
        for name, number, run_id, aliases in rows
    ]


def _remote_entries(store: Store) -> list[Entry]:
    found = []
    with store.client() as client:
        for model in client.search_registered_models(f"tags.`{MARK_TAG}` = 'true'", 1000):
            aliases = sorted(model.aliases.items())
            for version in client.search_model_versions(f'name = "{model.name}"'):
                own = tuple(alias for alias, to in aliases if int(to) == int(version.version))
                found.append(Entry(model.name, int(version.version), version.run_id or "", own))
    return found


def locate(store: Store, entry: Entry) -> Version:
    """With the folder that it has, or will have once it is fetched."""
    folder = _local_folder(store, entry) / STORED_FOLDER
    return Version(entry.name, entry.number, entry.run_id, entry.aliases, folder)


def fetch(store: Store, entry: Entry) -> Version:
    artifact(store, entry, STORED_FOLDER)
    return locate(store, entry)


def artifact(store: Store, entry: Entry, path: str) -> Path:
    """A file or folder of the version's run. From a server it is downloaded once, whole."""
    kept = _local_folder(store, entry) / path
    if not store.is_embedded and not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with store.client() as client, tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            downloaded = Path(client.download_artifacts(entry.run_id, path, scratch))
            with suppress(OSError):  # Another process got there first.
                downloaded.rename(kept)
    return kept


def _local_folder(store: Store, entry: Entry) -> Path:
    if store.is_embedded:
        return store.run_folder(entry.run_id)
    return store.home / "downloads" / entry.run_id
