"""What a project leaves under the home folder's reports, outside its own folder."""

import re
import shutil
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path

from toeboard import settings

_AFTER_THE_NAME = r"-(\d+|(survey|monitor|waves|rules|incidents)\.html|merged-[0-9a-f]{8}\.toml)"


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """One that no model or page has, so that all which later bear it are the project's own."""
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    folded = {name.casefold() for name in taken}
    return next(name for name in names if name.casefold() not in folded and not _pages(name))


def remove_pages(name: str) -> None:
    for path in _pages(name):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def remove_gate_folders(names: Iterable[str]) -> None:
    for folder in {_reports() / "gate" / Path(name).name for name in names if name}:
        if folder.is_dir():
            shutil.rmtree(folder)


def _pages(name: str) -> list[Path]:
    is_own = re.compile(re.escape(name) + _AFTER_THE_NAME).fullmatch
    return [path for path in _reports().glob("*") if is_own(path.name)]


def _reports() -> Path:
    return settings.home_for_reading() / "reports"
