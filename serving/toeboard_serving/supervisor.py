"""What `bentoml serve` must be told before it starts its workers, and they their servers."""

import argparse
import atexit
import json
import os
import shutil
import sys
from pathlib import Path

import bentoml
import uvicorn.config
from bentoml._internal.configuration.containers import BentoMLContainer
from bentoml._internal.utils import deep_merge

from toeboard_serving.connections import LimitedHTTPProtocol

_SERVE_COMMANDS = {"serve", "serve-http", "start-http-server"}
# BentoML accepts these, but applies them only to services written for its versions before 1.2.
_FLAGS = {"--timeout": "BENTOML_TIMEOUT", "--api-workers": "BENTOML_API_WORKERS"}
_OVERRIDES = "BENTOML_CONFIG_OVERRIDES"


def configure_process(service_name: str) -> None:
    if bentoml.server_context.worker_index is not None:
        # The worker makes its own `uvicorn.Config`, and has no option for the protocol.
        protocol = f"{LimitedHTTPProtocol.__module__}:{LimitedHTTPProtocol.__name__}"
        uvicorn.config.HTTP_PROTOCOLS["auto"] = protocol
        return
    _use_own_metrics_folder()
    if _SERVE_COMMANDS.intersection(sys.argv[1:]):
        _apply_flags(service_name)


def _use_own_metrics_folder() -> None:
    """By default all servers with one BENTOML_HOME share a folder, and each start empties it."""
    folder = Path(BentoMLContainer.bentoml_home.get(), "tmp", f"metrics-{os.getpid()}")
    BentoMLContainer.prometheus_multiproc_dir.set(str(folder))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)


def _apply_flags(service_name: str) -> None:
    """As configuration overrides, which BentoML validates and the workers inherit."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag, variable in _FLAGS.items():
        parser.add_argument(flag, type=int, default=os.environ.get(variable) or None)
    given = parser.parse_known_args()[0]
    settings: dict[str, object] = {}
    if given.timeout:
        settings["traffic"] = {"timeout": given.timeout}
    if given.api_workers:
        settings["workers"] = given.api_workers
    if settings:
        overrides = json.loads(os.environ.get(_OVERRIDES) or "{}")
        deep_merge(overrides, {"services": {service_name: settings}})
        os.environ[_OVERRIDES] = json.dumps(overrides)
