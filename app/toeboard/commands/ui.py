"""`toeboard ui`"""

import click

from toeboard.terminal import say


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=5000)
@click.option("--host", default="127.0.0.1", help="The UI has no login.")
def ui(port: int, host: str) -> None:
    """Browse runs, trials and models in MLflow's UI."""
    from toeboard.workflows.models import open_store
    from toeboard_registry.ui import serve_ui
    from toeboard_registry.views import opening_view

    store = open_store()
    if store.is_server:
        say(f"Your MLflow server has its own UI: {str(store).rstrip('/')}/{opening_view(store)}")
        return
    serve_ui(store, host, port, lambda address: say(f"Open {address}\nPress Ctrl-C to stop."))
