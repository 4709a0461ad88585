"""A file to be read: one on disk, or an upload, which stays in memory."""

import io
import locale
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pyarrow as pa
from charset_normalizer import from_bytes

from toeboard_core.errors import DataError
from toeboard_core.reading.limits import LIMITS, Limits

SAMPLE_BYTES = 1 << 20

_LONGEST_WORD = 500
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_32"]
_WESTERN = "cp1252"
# Read as Western, another script has four accented letters in a row. Polish has signs inside its
# words, and Turkish has Icelandic letters; one such word could be a unit or a name.
_ANOTHER_SCRIPT = re.compile(r"(?=[¡-ÿ]{0,3}[À-ÿ])([¡-ÿ])(?!\1)[¡-ÿ]{3}")
_MISREAD_LETTER = re.compile(r"[a-z][ŽŸ³¹¿¥¯¾][^\W\d_]|\w?[ýþðÝÞÐ]")


@dataclass(frozen=True)
class File:
    name: str
    content: Path | bytes = field(repr=False)
    limits: Limits = LIMITS
    given_encoding: str | None = None

    @classmethod
    def at(cls, path: Path, encoding: str | None = None) -> Self:
        if not path.is_file():
            raise DataError(f"{path} is {'not a file' if path.exists() else 'not found'}.")
        LIMITS.check(path.name, "bytes", path.stat().st_size, LIMITS.file_bytes)
        return cls(path.name, path, LIMITS, encoding)

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def open(self) -> pa.NativeFile:
        if isinstance(self.content, bytes):
            return pa.BufferReader(self.content)
        return pa.input_stream(self.content, compression=None)

    def open_text(self, encoding: str, newline: str | None = None) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.open(), encoding, newline=newline)

    def pieces(self) -> Iterator[bytes]:
        with self.open() as stream:
            while piece := stream.read(SAMPLE_BYTES):
                for _ in range(_LONGEST_WORD):
                    if not piece[-2:].isascii():  # It might end inside a letter.
                        piece += stream.read(2)
                yield piece

    def encoding(self) -> str:
        """Unicode, or the code page that Excel writes here. Guessing among the rest goes wrong."""
        if self.given_encoding:
            return self.given_encoding
        sample = next((one for one in self.pieces() if b"\0" in one or not one.isascii()), b"")
        local = locale.getencoding()
        code_page = local if local.startswith("cp") and local != "cp65001" else _WESTERN
        match = from_bytes(sample, cp_isolation=[*_UNICODE, code_page], threshold=1).best()
        if match is None or not _is_legible(str(match), match.encoding):
            raise DataError(
                f"{self.name} does not look like text in UTF-8, UTF-16 or this computer's Windows "
                "code page; save it as CSV UTF-8 or as a workbook, or give it the ending of its "
                "real format, such as .xlsx."
            )
        return match.encoding


def _is_legible(text: str, encoding: str) -> bool:
    if "\0" in text or encoding != _WESTERN:
        return "\0" not in text
    return not _ANOTHER_SCRIPT.search(text) and len(set(_MISREAD_LETTER.findall(text))) < 2
