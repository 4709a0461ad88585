import logging

import click

from toeboard.terminal import say


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=3000)
@click.option(
    "--host",
    default="127.0.0.1",
    help="Any address but loopback needs a secret in TOEBOARD_TOKEN.",
)
def serve(port: int, host: str) -> None:
    """Serve every champion over HTTP.

    There is a page for people at / and POST /predict for programs. Promotions and rollbacks take
    effect while it runs.
    """
    from toeboard.workflows import serving

    for name in ("toeboard", "toeboard_serving"):
        logger = logging.getLogger(name)
        logger.addHandler(_Say())
        logger.setLevel(logging.INFO)
        logger.propagate = False
    serving.serve(
        host,
        port,
        on_listening=lambda url: say(f"Open {url} or POST to {url}/predict. Ctrl-C stops."),
    )
