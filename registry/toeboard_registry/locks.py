"""One promotion at a time, in a home or across a team.

MLflow cannot move an alias conditionally, but only one caller can create a name. On a shared
store the lock is therefore an empty registered model, which lasts for a few requests.
"""

import platform
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from toeboard_registry.store import Store, unless_beaten_to_it

if TYPE_CHECKING:
    from mlflow import MlflowClient

# No codebook can have this name.
_LOCK = "(toeboard is promoting)"
_ABANDONED_SECONDS, _RETRY_SECONDS = 120, 0.2


@contextmanager
def promotion_lock(store: Store) -> Iterator[None]:
    with store.lock("champion"), store.client() as client:
        if store.is_embedded:
            yield
            return
        home = uuid.uuid5(uuid.NAMESPACE_URL, f"{platform.node()}{store.home}").hex
        _acquire(client, home)
        try:
            yield
        finally:
            with unless_beaten_to_it():
                # After a long stall, another home may have taken it over.
                if client.get_registered_model(_LOCK).description == home:
                    client.delete_registered_model(_LOCK)


def _acquire(client: "MlflowClient", home: str) -> None:
    """The caller holds its home's lock, so a claim by the same home is a dead process's."""
    first_seen: dict[int, float] = {}
    while True:
        with unless_beaten_to_it():
            client.create_registered_model(_LOCK, description=home)
            return
        with unless_beaten_to_it():
            held = client.get_registered_model(_LOCK)
            now = time.monotonic()
            waited = now - first_seen.setdefault(held.creation_timestamp, now)
            if held.description == home or waited > _ABANDONED_SECONDS:
                # Not deleted: of two who find it abandoned, only one can give it this name.
                client.rename_registered_model(_LOCK, f"(abandoned {held.creation_timestamp})")
        time.sleep(_RETRY_SECONDS)
