"""Moving the `champion` alias, and moving it back."""

import json
from datetime import date

from toeboard_core.errors import ModelError
from toeboard_registry import versions
from toeboard_registry.store import Store
from toeboard_registry.versions import CHAMPION, Entry

BY_HAND_TAG = "toeboard.by_hand"
_FORMER_TAG = "toeboard.former_champions"


def promote(store: Store, reference: str) -> Entry:
    """By hand, whatever the comparison said."""
    entry = versions.find(store, reference, or_latest=True)
    if reference == entry.name:
        latest = versions.quoted(versions.find(store, f"{entry.name}@latest"))
        raise ModelError(f"Say which version to promote. The latest is {latest}.")
    if CHAMPION not in entry.aliases:
        with store.lock(CHAMPION):
            _check_and_note(store, entry, "Promoted by hand")
            crown(store, entry.name, entry.number)
    return entry


def rollback(store: Store, name: str | None) -> Entry:
    """To the champion before this one. Repeating it goes further back."""
    current = versions.find(store, name)
    if CHAMPION not in current.aliases:
        raise ModelError(f"To go back to {current}, use `toeboard models promote`.")
    with store.lock(CHAMPION):
        existing = {e.number: e for e in versions.entries(store) if e.name == current.name}
        former = [n for n in _former(store, current.name, current.number) if n in existing]
        if not former:
            raise ModelError(f"{current} had no champion before it to roll back to.")
        entry = existing[former.pop()]
        _check_and_note(store, entry, f"Rolled back to from version {current.number}")
        with store.client() as client:
            client.set_registered_model_alias(entry.name, CHAMPION, str(entry.number))
            client.set_registered_model_tag(entry.name, _FORMER_TAG, json.dumps(former))
    return entry


def crown(store: Store, name: str, number: int) -> None:
    """The caller holds the `CHAMPION` lock."""
    with store.client() as client:
        if current := versions.champion_of(store, name):
            former = [*_former(store, name, current.number), current.number]
            client.set_registered_model_tag(name, _FORMER_TAG, json.dumps(former))
        client.set_registered_model_alias(name, CHAMPION, str(number))


def _former(store: Store, name: str, current: int) -> list[int]:
    """Oldest first. A crash between the two writes of a move leaves the champion itself on top."""
    with store.client() as client:
        former: list[int] = json.loads(
            client.get_registered_model(name).tags.get(_FORMER_TAG, "[]")
        )
    return former[:-1] if former[-1:] == [current] else former


def _check_and_note(store: Store, entry: Entry, note: str) -> None:
    from toeboard_core.stored_model import StoredModel

    StoredModel.open(versions.fetch(store, entry).folder)
    with store.client() as client:
        text = f"{note} on {date.today()}."
        client.set_model_version_tag(entry.name, str(entry.number), BY_HAND_TAG, text)
