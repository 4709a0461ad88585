"""The lock that serialises a model's promotions, in a home or across a team.

MLflow cannot move an alias conditionally, so on a shared store the lock is a lease kept in the
registered model's tags. A process writes a claim and then reads them all, and holds the lock if
its own is the only one: of two at once, at least one sees the other and withdraws. Whoever may
move the alias may also edit the tags, so anyone who waits can remove an expired claim.
"""

import platform
import random
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from toeboard_registry.connection import Connection
from toeboard_registry.failures import ignoring_races

if TYPE_CHECKING:
    from mlflow import MlflowClient

_CLAIM_PREFIX = "toeboard.promotion_lock."
_LEASE_SECONDS, _RETRY_SECONDS = 120, 0.2


@contextmanager
def promotion_lock(store: Connection, name: str) -> Iterator[None]:
    """The registered model must exist."""
    with store.lock("champion"), store.client() as client:
        if store.is_embedded:
            yield
            return
        home = uuid.uuid5(uuid.NAMESPACE_URL, f"{platform.node()}{store.home}").hex
        first_seen: dict[str, float] = {}
        while True:
            _wait_until_free(client, name, home, first_seen)
            with _claimed(client, name, home) as claim:
                if _claims(client, name).keys() == {claim}:
                    yield
                    return
            time.sleep(random.uniform(0, 2 * _RETRY_SECONDS))


def _wait_until_free(
    client: "MlflowClient", name: str, home: str, first_seen: dict[str, float]
) -> None:
    """Leases are timed from when this process first saw them, since clocks may disagree."""
    while claims := _claims(client, name):
        now = time.monotonic()
        for claim, owner in claims.items():
            # The caller holds its home's lock, so a claim by the same home is a dead process's.
            if owner == home or now - first_seen.setdefault(claim, now) > _LEASE_SECONDS:
                _remove(client, name, claim)
        time.sleep(_RETRY_SECONDS)


@contextmanager
def _claimed(client: "MlflowClient", name: str, home: str) -> Iterator[str]:
    claim = f"{_CLAIM_PREFIX}{uuid.uuid4().hex}"
    try:
        client.set_registered_model_tag(name, claim, home)
        yield claim
    finally:
        _remove(client, name, claim)


def _claims(client: "MlflowClient", name: str) -> dict[str, str]:
    tags = client.get_registered_model(name).tags
    return {key: home for key, home in tags.items() if key.startswith(_CLAIM_PREFIX)}


def _remove(client: "MlflowClient", name: str, claim: str) -> None:
    with ignoring_races():
        client.delete_registered_model_tag(name, claim)
