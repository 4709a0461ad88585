"""A project's codebook.toml, which the user may also edit by other means."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import tomlkit

from toeboard_core.codebook import Codebook, load_codebook, parse_codebook
from toeboard_core.errors import CodebookError
from toeboard_serving.messages import Refusal
from toeboard_validation.writing import replacing


@dataclass(frozen=True)
class Revision:
    version: str
    text: str
    codebook: Codebook


def version_of(path: Path) -> str:
    return _digest(path.read_bytes() if path.is_file() else b"")


def read(path: Path) -> Revision:
    try:
        return _parsed(path.read_bytes())
    except (OSError, UnicodeError):
        load_codebook(path)  # It names the cause.
        raise CodebookError(f"{path.name} was being saved. Try again.") from None


def require_version(path: Path, version: str) -> None:
    if version_of(path) != version:
        raise Refusal(
            409,
            "The columns were changed in another tab or outside the workbench, so this change was "
            "not saved. Check what is there now, and make it again.",
        )


def write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode())


def rewritten(before: Revision, after: Codebook) -> str:
    """Only the keys that differ are touched, so comments and layout survive."""
    document: Any = tomlkit.parse(before.text)
    old, new = (each.model_dump(exclude_defaults=True) for each in (before.codebook, after))
    for table in ("columns", "scales"):
        had, has = old.pop(table, {}), new.pop(table, {})
        for name in had.keys() - has.keys():
            del document[table][name]
        for name in (name for name in has if has[name] != had.get(name)):
            if name in had:
                _update(document[table][name], had[name], has[name])
            elif table in document:
                document[table][name] = has[name]
            else:
                document[table] = {name: has[name]}
    _update(document, old, new)
    return tomlkit.dumps(document)


def _update(entry: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del entry[key]
    for key, value in new.items():
        if value == old.get(key):
            continue
        if isinstance(value, dict):
            inline = tomlkit.inline_table()
            inline.update(value)
            entry.pop(key, None)
            entry[key] = inline
        else:
            entry[key] = value


@lru_cache(maxsize=8)
def _parsed(content: bytes) -> Revision:
    text = content.decode("utf-8-sig")
    return Revision(_digest(content), text, parse_codebook(text, "codebook.toml"))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
