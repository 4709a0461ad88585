"""What a job that fits models does first, before it loads any large library."""

from toeboard.installed_core import prefer_installed_core


def start_workers(scheduler: str | None = None) -> None:
    """Local workers load their libraries while this process loads its own, and from its path."""
    prefer_installed_core()
    if not scheduler:
        from toeboard_training.workers import warm_up

        warm_up()
