"""From a model's name to its folder.

MLflow's registry is the only record. The embedded one is read straight from SQLite, and never
written here, because importing MLflow takes longer than most predictions.
"""

import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard_core.errors import ModelError
from toeboard_registry import database
from toeboard_registry.mlflow_internals import VersionRow, version_rows
from toeboard_registry.store import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

CHAMPION = "champion"
MARK_TAG = "toeboard.model"
"""On every registered model of ours: a team's server holds other people's too."""
BY_HAND_TAG, DECISION_TAG = "toeboard.by_hand", "toeboard.decision"
PYFUNC_FOLDER = "model"
STORED_FOLDER = f"{PYFUNC_FOLDER}/data/stored"

_REFERENCE = re.compile(r"(?P<name>.+?)(?:/v?(?P<number>\d+)|@(?P<alias>[\w-]+))?", re.DOTALL)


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


class ChampionPoll:
    """Reads the champions again and again, each time with one query however many versions exist."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # By the model's name, its creation time (a name can be reused) and the version's number.
        self._known: dict[tuple[str, int, int], VersionRow] = {}

    def current(self) -> list[Version]:
        """One whose files cannot be fetched is listed all the same, and fails when it is opened."""
        store = self._store
        rows = _embedded_rows(store, CHAMPION) if store.is_embedded else self._remote_rows()
        found = _versions(store, rows)
        for version in found:
            with suppress(ModelError):
                fetch(store, version)
        return found

    def _remote_rows(self) -> Iterable[VersionRow]:
        rows = {}
        with self._store.client() as client:
            for model in _our_models(client):
                if number := model.aliases.get(CHAMPION):
                    key = model.name, model.creation_timestamp, int(number)
                    rows[key] = self._known.get(key) or _row(
                        model, client.get_model_version(model.name, number)
                    )
        self._known = rows
        return rows.values()


def champions(store: Store) -> list[Version]:
    return ChampionPoll(store).current()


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
    return _versions(store, _embedded_rows(store) if store.is_embedded else _remote_rows(store))


def _versions(store: Store, rows: Iterable[VersionRow]) -> list[Version]:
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
        for name, number, run_id, milliseconds, description, aliases, tags in sorted(rows)
        # A run's id names a folder here. A version registered by other means may have any, or none.
        if run_id and run_id.isalnum()
    ]


def _embedded_rows(store: Store, alias: str | None = None) -> list[VersionRow]:
    if not store.database.exists():
        return []
    with store.reading(), database.connect(store.database) as db:
        return version_rows(db, MARK_TAG, alias)


def _remote_rows(store: Store) -> list[VersionRow]:
    with store.client() as client:
        return [
            _row(model, version)
            for model in _our_models(client)
            for version in client.search_model_versions(f'name = "{model.name}"')
        ]


def _our_models(client: "MlflowClient") -> list["RegisteredModel"]:
    return client.search_registered_models(f"tags.`{MARK_TAG}` = 'true'", 1000)


def _row(model: "RegisteredModel", version: "ModelVersion") -> VersionRow:
    number = int(version.version)
    return VersionRow(
        version.name,
        number,
        version.run_id,
        version.creation_timestamp,
        version.description,
        [alias for alias, target in model.aliases.items() if int(target) == number],
        version.tags,
    )


def fetch(store: Store, version: Version, path: str = STORED_FOLDER) -> Path:
    """A file or folder of the version's run. From a team's store it is downloaded once, whole."""
    kept = version.run_folder / path
    if not store.is_embedded and not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with store.client() as client, tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            downloaded = _download(client, version, path, scratch)
            with suppress(OSError):  # Another process got there first.
                downloaded.rename(kept)
    return kept


def _download(client: "MlflowClient", version: Version, path: str, folder: str) -> Path:
    from mlflow.exceptions import MlflowException

    location = client.get_run(version.run_id).info.artifact_uri
    try:
        return Path(client.download_artifacts(version.run_id, path, folder))
    except (MlflowException, OSError) as error:
        if not location.startswith(("file:", "/")):
            raise
        raise ModelError(
            f"The files of {version} are in {location}, which cannot be read from here. Use it "
            "where it was trained, make that folder readable here, or train it again."
        ) from error
