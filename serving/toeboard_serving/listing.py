"""The listing: a small file that names the models to serve. Replace it to change them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

LISTING_FILE = "champions.json"


@dataclass(frozen=True)
class ListedModel:
    name: str
    version: int
    folder: Path
    """Absolute, or relative to the listing."""


_LISTING = TypeAdapter(list[ListedModel])


def write_listing(path: Path, models: Sequence[ListedModel]) -> None:
    """A reader sees the old listing or the new one, never a part."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(_LISTING.dump_json(list(models), indent=2))
    partial.replace(path)


def read_listing(path: Path) -> list[ListedModel]:
    return _LISTING.validate_json(path.read_bytes())
