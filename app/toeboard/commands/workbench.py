"""`toeboard workbench`."""

import threading

import click

from toeboard.terminal import say


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8600)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def workbench(port: int, no_browser: bool) -> None:
    """Do the whole job in a browser: from an export to reports and models.

    It answers this machine alone, and only with the token in the address that it prints.
    """
    import webbrowser

    from toeboard.workbench.server import run_workbench

    def on_listening(url: str) -> None:
        say(f"Open {url}\nPress Ctrl-C to stop.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    run_workbench(port, on_listening)
