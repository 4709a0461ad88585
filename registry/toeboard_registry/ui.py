"""MLflow's UI over the embedded store, in this one process."""

import json
import socket
from collections.abc import Callable
from typing import Any

from toeboard_core.errors import ToeboardError
from toeboard_registry.experiments import add_view
from toeboard_registry.labels import label_runs
from toeboard_registry.liveness import close_dead_runs
from toeboard_registry.mlflow_internals import ui_application
from toeboard_registry.store import Store
from toeboard_registry.views import RUNS_VIEW, opening_view

# The browser enforces this, so no later version of the UI can fetch from outside either.
_OWN_ORIGIN_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
# The UI keeps its route after the `#`, out of a server's sight, and would start in its GenAI
# mode with the panel of the absent assistant open. It keeps each experiment's columns in the
# browser, so those that have none yet are given ours. Trials count towards its page of 100
# runs, which would show only five trainings.
_OPENING_SCRIPT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = "true";
localStorage["runs_page.page_size_v0"] ??= "500";
for (const id of {experiments}) {{
  const key = `MLflowLocalStorage-1.1-ExperimentPage-["${{id}}"]-ReactComponentState`;
  localStorage[key] ??= {columns};
}}
if (!location.hash) history.replaceState(null, "", {view});
</script>"""


def serve_ui(store: Store, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Calls `ready` with the address to open, then serves until it is interrupted."""
    import uvicorn

    close_dead_runs(store)
    with store.client() as client:
        for experiment in client.search_experiments():
            add_view(client, experiment)
    label_runs(store)
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise ToeboardError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port."
        ) from error
    with listener:
        config = uvicorn.Config(_application(store), interface="wsgi", log_level="error")
        ready(f"http://{host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _application(store: Store) -> Any:
    from flask import Flask, request

    app: Flask = ui_application(store.uri, store.artifacts.as_uri())

    @app.after_request
    def adapt(response: Any) -> Any:
        response.headers.setdefault("Content-Security-Policy", _OWN_ORIGIN_ONLY)
        if request.path.endswith("/registered-models/alias") and request.method != "GET":
            label_runs(store)
        if request.path == "/" and response.status_code == 200:
            response.direct_passthrough = False
            script = _opening_script(store)
            response.set_data(response.get_data(as_text=True).replace("<head>", f"<head>{script}"))
            response.cache_control.no_store = True
        return response

    return app


def _opening_script(store: Store) -> str:
    with store.client() as client:
        ids = [experiment.experiment_id for experiment in client.search_experiments()]
    values = {"view": opening_view(store), "experiments": ids, "columns": RUNS_VIEW}
    return _OPENING_SCRIPT.format_map({key: json.dumps(value) for key, value in values.items()})
