"""Which format a file is in. Its first bytes decide, as exports are often misnamed."""

import re
from typing import Literal

from toeboard_core.errors import DataError
from toeboard_core.reading.file import File

Format = Literal["text", "markup", "json", "workbook", "parquet", "spss", "stata"]

_JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
ENDINGS = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls"),
    *(".sav", ".zsav", ".dta", ".parquet", ".pq", *_JSON_ENDINGS),
)

_SIGNATURES: dict[Format, bytes] = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "spss": rb"\$FL[23]",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_TEXT_SIGNATURES: dict[Format, bytes] = {
    "markup": rb"(?i)<(?:[?!]|(?:html|head|meta|body|style|table|div|workbook|h\d|p)[\s>])",
    "json": rb'(?:\[\s*)?\{\s*"',
}
_UNREAD = {
    rb"%PDF-": "a PDF; export the table itself, as CSV or a workbook",
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a": "a compressed archive; unpack it first",
    rb"MIME-Version:": "a web archive; open it in Excel and save it as .xlsx",
    rb"SQLite format 3": "a database; export the table as CSV",
}
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"


def file_format(file: File) -> Format:
    with file.open() as stream:
        start = stream.read(1024)
    for signature, what in _UNREAD.items():
        if re.match(signature, start):
            raise DataError(f"{file.name} is really {what}.")
    text = start.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS).lstrip()
    found = [one for one, signature in _SIGNATURES.items() if re.match(signature, start)]
    found += [one for one, signature in _TEXT_SIGNATURES.items() if re.match(signature, text)]
    if found:
        return found[0]
    return "json" if file.suffix in _JSON_ENDINGS and text.startswith((b"[", b"{")) else "text"
