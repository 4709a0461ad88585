"""Moving the `champion` alias, and moving it back."""

import json
from datetime import date

from toeboard_core.errors import ModelError
from toeboard_registry import versions
from toeboard_registry.labels import label_runs
from toeboard_registry.locks import promotion_lock
from toeboard_registry.store import Store
from toeboard_registry.versions import BY_HAND_TAG, CHAMPION, Version

_HISTORY_TAG = "toeboard.former_champions"


def promote(store: Store, reference: str) -> Version:
    """By hand, whatever the comparison said."""
    version = versions.find(store, reference, or_latest=True)
    if reference == version.name:
        latest = versions.find(store, f"{version.name}@latest")
        raise ModelError(f"Say which version to promote. The latest is {versions.quoted(latest)}.")
    if CHAMPION not in version.aliases:
        with promotion_lock(store, version.name):
            _check_and_note(store, version, "Promoted by hand")
            set_champion(store, version.name, version.number)
            label_runs(store, version.name)
    return version


def rollback(store: Store, name: str | None) -> Version:
    """To the champion before this one. Repeating it goes further back."""
    current = versions.find(store, name)
    if CHAMPION not in current.aliases:
        raise ModelError(f"To go back to {current}, use `toeboard models promote`.")
    with promotion_lock(store, current.name):
        if not (earlier := former_champions(store, current.name)):
            raise ModelError(f"{current} had no champion before it to roll back to.")
        version = earlier[-1]
        _check_and_note(store, version, f"Restored by rolling back version {current.number}")
        _set_alias(store, version.name, [each.number for each in earlier])
        _note(store, current, f"Rolled back, in favour of version {version.number},")
        label_runs(store, version.name)
    return version


def former_champions(store: Store, name: str) -> list[Version]:
    """Those that still exist. A rollback goes to the last."""
    existing = {v.number: v for v in versions.listed(store) if v.name == name}
    earlier = [existing[number] for number in _history(store, name) if number in existing]
    while earlier and CHAMPION in earlier[-1].aliases:
        earlier.pop()
    return earlier


def set_champion(store: Store, name: str, number: int) -> None:
    """The caller holds the promotion lock."""
    _set_alias(store, name, [*_history(store, name), number])


def _history(store: Store, name: str) -> list[int]:
    """The champions so far, ending with the present one even if MLflow's UI made it so."""
    with store.client() as client:
        model = client.get_registered_model(name)
    numbers: list[int] = json.loads(model.tags.get(_HISTORY_TAG, "[]"))
    if CHAMPION in model.aliases and numbers[-1:] != [int(model.aliases[CHAMPION])]:
        numbers.append(int(model.aliases[CHAMPION]))
    return numbers


def _set_alias(store: Store, name: str, history: list[int]) -> None:
    with store.client() as client:
        client.set_registered_model_alias(name, CHAMPION, str(history[-1]))
        client.set_registered_model_tag(name, _HISTORY_TAG, json.dumps(history))


def _check_and_note(store: Store, version: Version, note: str) -> None:
    from toeboard_core.inference.stored_model import StoredModel

    StoredModel.open(versions.fetch(store, version))
    _note(store, version, note)


def _note(store: Store, version: Version, note: str) -> None:
    with store.client() as client:
        text = f"{note} on {date.today()}."
        client.set_model_version_tag(version.name, str(version.number), BY_HAND_TAG, text)
