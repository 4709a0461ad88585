"""Serving the champions over HTTP, and packaging them as a Bento."""

import logging
import tempfile
import threading
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from toeboard import settings
from toeboard.workflows.models import open_store
from toeboard_core.errors import ModelError, ToeboardError
from toeboard_registry import versions
from toeboard_registry.folders import can_write
from toeboard_registry.store import Store
from toeboard_serving.listing import LISTING_FILE, ListedModel, write_listing

if TYPE_CHECKING:
    from toeboard_serving.bento import Packaged

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.7


def serve(
    host: str = "127.0.0.1",
    port: int = 3000,
    *,
    token: str | None = None,
    on_listening: Callable[[str], None] = lambda url: None,
) -> None:
    """Serves every champion until interrupted, following promotions and rollbacks.

    `token` defaults to TOEBOARD_TOKEN. Any host but loopback needs one.
    """
    store = open_store()
    listed = _required_champions(store)

    from toeboard_serving.guard import token_from_environment
    from toeboard_serving.server import run_server

    with tempfile.TemporaryDirectory(prefix="toeboard-serve-") as folder:
        listing, stopped = Path(folder) / LISTING_FILE, threading.Event()
        write_listing(listing, listed)
        arguments = (store, listing, listed, stopped)
        threading.Thread(target=_follow_registry, args=arguments, daemon=True).start()
        try:
            run_server(listing, host, port, token or token_from_environment(), on_listening)
        finally:
            stopped.set()


def package(
    models: str | Sequence[str] = (), output: str | PathLike[str] | None = None
) -> "Packaged":
    """Builds a Bento of the named models, or of every champion, and exports it to `output`."""
    store = open_store()
    references = [models] if isinstance(models, str) else models
    named = [_listed(versions.resolve(store, reference)) for reference in references]
    listed = named or _required_champions(store)
    if not can_write(settings.bentoml_home()):
        raise ToeboardError(
            f"{settings.bentoml_home()} cannot be written to, and Bentos are built there. "
            "Make it writable, or set BENTOML_HOME to a folder that is."
        )

    from toeboard_serving.bento import build_bento

    return build_bento(listed, None if output is None else Path(output))


def _listed(version: versions.Version) -> ListedModel:
    return ListedModel(version.name, version.number, version.folder)


def _required_champions(store: Store) -> list[ListedModel]:
    listed = [_listed(version) for version in versions.champions(store)]
    if not listed:
        raise ModelError(
            f"There is no champion in {store}. Train one with `toeboard train`, or see "
            "`toeboard models list` for a version to promote."
        )
    return listed


def _follow_registry(
    store: Store, listing: Path, listed: list[ListedModel], stopped: threading.Event
) -> None:
    poll, reachable = versions.ChampionPoll(store), True
    while not stopped.wait(_POLL_SECONDS):
        try:
            current = [_listed(version) for version in poll.current()]
            if current != listed:
                write_listing(listing, current)
            listed, reachable = current, True
        except (ToeboardError, OSError) as error:
            if reachable:
                logger.warning("The models stay as they are for now. %s", error)
            reachable = False
