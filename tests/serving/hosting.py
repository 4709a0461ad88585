"""The service on a loopback port, in this process, with a listing that tests can change."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import uvicorn

from tests.samples import CODEBOOK_TEXT, stored_model
from tests.serving.processes import client_for, wait_until
from toeboard_core.codebook import parse_codebook
from toeboard_serving.champions import Champions
from toeboard_serving.connections import LimitedHTTPProtocol
from toeboard_serving.listing import LISTING_FILE, ListedModel, write_listing
from toeboard_serving.service import create_service

ROW = {"trust": 2, "trade": "roofer", "hours": 50}
TOKEN = "a-token-made-up-for-tests"


def edited_model(*replacements, **card):
    """The sample model, with text of its codebook replaced and fields of its cards set."""
    text = CODEBOOK_TEXT
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    model = stored_model()
    targets = {name: own.model_copy(update=card) for name, own in model.manifest.targets.items()}
    manifest = model.manifest.model_copy(update={"targets": targets})
    return replace(model, codebook=parse_codebook(text), manifest=manifest)


class Host:
    def __init__(self, folder, token):
        self.listing = folder / LISTING_FILE
        self.champions = Champions(self.listing)
        self.service = create_service(self.champions, token)
        self.app = self.service.to_asgi()
        self._folders = (folder / f"model-{number}" for number in count())

    def save(self, model, version=1):
        listed = ListedModel(model.codebook.name, version, next(self._folders))
        model.save(listed.folder)
        return listed

    def switch_to(self, *listed):
        write_listing(self.listing, listed)
        wait_until(lambda: self._seen() == set(listed))

    def _seen(self):
        refused = {listed.name: listed for listed in self.champions.refused}
        served = {name: champion.listed for name, champion in self.champions.served.items()}
        return set((served | refused).values())


@contextmanager
def hosting(folder, *models, token=None):
    host = Host(folder, token)
    write_listing(host.listing, [host.save(model) for model in models or [stored_model()]])
    server = uvicorn.Server(uvicorn.Config(host.app, http=LimitedHTTPProtocol, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host.port = listener.getsockname()[1]
        host.url = f"http://127.0.0.1:{host.port}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            with client_for(host.url) as host.client:
                yield host
        finally:
            server.should_exit = True
            thread.join()
