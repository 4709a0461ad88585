"""From a model's name to its folder.

MLflow's registry is the only record. The embedded one is read straight from SQLite, and never
written here, because importing MLflow takes longer than most predictions.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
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
_VERSIONS = """
SELECT name, version, run_id, creation_time, description,
    (SELECT json_group_array(alias) FROM registered_model_aliases a
     WHERE a.name = v.name AND a.version = v.version),
    (SELECT json_group_object(key, value) FROM model_version_tags t
     WHERE t.name = v.name AND t.version = v.version)
FROM model_versions v
WHERE current_stage != 'Deleted_Internal'
AND name IN (SELECT name FROM registered_model_tags WHERE key = ?)
"""
_Row = tuple[str, int, str | None, int, str | None, list[str], dict[str, str]]


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    run_id: str
    created: datetime
    description: str
    aliases: tuple[str, ...]
    tags: dict[str, str]
    run_folder: Path
    """On this machine. A server's files are there only once they are fetched."""

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"

    @property
    def folder(self) -> Path:
        """For `Predictor.open`."""
        return self.run_folder / STORED_FOLDER


def resolve(store: Store, reference: str | None) -> Version:
    """`NAME` (its champion), `NAME/3` or `NAME@alias`, fetched. `None` means the only model."""
    version = find(store, reference)
    fetch(store, version)
    return version


def champions(store: Store) -> list[Version]:
    """One whose files cannot be fetched is listed all the same, and fails when it is opened."""
    found = [version for version in listed(store) if CHAMPION in version.aliases]
    for version in found:
        with suppress(ModelError):
            fetch(store, version)
    return found


def champion_of(store: Store, name: str) -> Version | None:
    return next((v for v in listed(store) if v.name == name and CHAMPION in v.aliases), None)


def find(store: Store, reference: str | None, *, or_latest: bool = False) -> Version:
    """With `or_latest`, a model that has no champion is found at its latest version."""
    everything = listed(store)
    names = list(dict.fromkeys(version.name for version in everything))
    if not names:
        raise ModelError(f"There is no model in {store}. Train one with `toeboard train`.")
    if not reference and len(names) > 1:
        raise ModelError(f"There are several models; name one of {', '.join(names)}.")
    reference = (reference or names[0]).removeprefix("models:/")
    parts = _REFERENCE.fullmatch(reference)
    name, number, alias = parts.groups() if parts else (reference, None, None)
    own = [version for version in everything if version.name == name]
    if not own:
        raise ModelError(f'There is no model "{name}". The models are {", ".join(names)}.')
    has_champion = any(CHAMPION in version.aliases for version in own)
    alias = alias or ("latest" if or_latest and not has_champion else CHAMPION)
    for version in reversed(own):
        if version.number == int(number) if number else alias in (*version.aliases, "latest"):
            return version
    if not number and alias == CHAMPION:
        raise ModelError(
            f'"{name}" has no champion. `toeboard models show {quoted(own[-1])}` says why; '
            f"to use that version all the same, name it as {quoted(own[-1])}."
        )
    wanted = f"version {number}" if number else f'alias "{alias}"'
    raise ModelError(f'"{name}" has no {wanted}. `toeboard models list` shows what it has.')


def quoted(reference: object) -> str:
    """As it is typed in a command. Only double quotes work in every shell."""
    return f'"{reference}"' if " " in str(reference) else str(reference)


def listed(store: Store) -> list[Version]:
    """Every version, by name and number."""
    rows = sorted(_embedded_rows(store) if store.is_embedded else _remote_rows(store))
    return [
        Version(
            name,
            number,
            run_id,
            datetime.fromtimestamp(milliseconds / 1000).astimezone(),
            description or "",
            tuple(sorted(aliases)),
            tags,
            store.run_folder(run_id),
        )
        for name, number, run_id, milliseconds, description, aliases, tags in rows
        # A run's id names a folder here. A version registered by other means may have any, or none.
        if run_id and run_id.isalnum()
    ]


def _embedded_rows(store: Store) -> list[_Row]:
    if not store.database.exists():
        return []
    with store.reading(), database.connect(store.database) as db:
        rows = db.execute(_VERSIONS, (MARK_TAG,)).fetchall()
    return [(*row[:5], json.loads(row[5]), json.loads(row[6])) for row in rows]


def _remote_rows(store: Store) -> Iterator[_Row]:
    with store.client() as client:
        for model in client.search_registered_models(f"tags.`{MARK_TAG}` = 'true'", 1000):
            for v in client.search_model_versions(f'name = "{model.name}"'):
                number = int(v.version)
                aliases = [alias for alias, to in model.aliases.items() if int(to) == number]
                yield v.name, number, v.run_id, v.creation_timestamp, v.description, aliases, v.tags


def fetch(store: Store, version: Version, path: str = STORED_FOLDER) -> Path:
    """A file or folder of the version's run. From a server it is downloaded once, whole."""
    kept = version.run_folder / path
    if not store.is_embedded and not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with store.client() as client, tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            downloaded = Path(client.download_artifacts(version.run_id, path, scratch))
            with suppress(OSError):  # Another process got there first.
                downloaded.rename(kept)
    return kept
