"""A file to be read: one on disk, or an upload, which stays in memory."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pyarrow as pa

from toeboard_core.errors import DataError
from toeboard_core.reading.limits import LIMITS, Limits

SAMPLE_BYTES = 1 << 20

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1259), 850, 866, 874, 932, 949, 950)),
    *("gb18030", "euc_jp", "iso8859_2", "koi8_r", "mac_roman"),
)
"""What spreadsheets and survey tools write. Any other can be named."""

_LONGEST_WORD = 500


@dataclass(frozen=True)
class File:
    name: str
    content: Path | bytes = field(repr=False)
    limits: Limits = LIMITS
    given_encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.given_encoding or "ascii")
        except (LookupError, ValueError):
            raise DataError(
                f'"{self.given_encoding}" is not an encoding; give one such as utf-8, cp1252 '
                "(Western), cp1250 (Central European), cp1251 (Cyrillic), gbk, big5, cp932 "
                "(Japanese) or cp949 (Korean)."
            ) from None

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
        if self.given_encoding:
            return codecs.lookup(self.given_encoding).name
        sample = next((one for one in self.pieces() if b"\0" in one or not one.isascii()), b"")
        if encoding := detect_encoding(sample):
            return encoding
        raise DataError(
            f"{self.name} does not look like text, a workbook, or an SPSS, Stata or Parquet file. "
            "It may be damaged; export it again."
        )

    def encoding_notes(self, encoding: str) -> tuple[str, ...]:
        if self.given_encoding or encoding.startswith("utf"):
            return ()
        return (
            f"{self.name} is not Unicode, and was read as {encoding}. If its letters look wrong, "
            f"name its encoding with {self._encoding_option}.",
        )

    def undecodable(self) -> DataError:
        if self.given_encoding:
            return DataError(
                f'{self.name} is not in the encoding "{self.given_encoding}". Give another, or '
                f"leave out {self._encoding_option} to have it detected."
            )
        return DataError(
            f"{self.name} mixes encodings, or is in one that was not detected; save it as CSV "
            f"UTF-8, or name its encoding with {self._encoding_option}."
        )

    @property
    def _encoding_option(self) -> str:
        return "?encoding=" if isinstance(self.content, bytes) else "--encoding"


def detect_encoding(sample: bytes) -> str | None:
    """None if it is no text. benchmarks/encodings.py measures the library and its arguments."""
    if not sample:
        return "utf-8"  # Spares a file of plain ASCII the library's start-up.
    import chardet

    # Numbers and repeated answers would drown the few words that tell.
    distinct = b"\n".join(dict.fromkeys(re.split(rb"[\r\n\t,;0-9]", sample)))
    words = sample if b"\0" in sample else distinct
    found = chardet.detect(words, prefer_superset=True, include_encodings=ENCODINGS)["encoding"]
    return found and codecs.lookup(found).name.removesuffix("-sig")
