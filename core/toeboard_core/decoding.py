"""The encoding of a text file, for the readers and for uploads."""

import locale
import re

from charset_normalizer import from_bytes

NOT_TEXT = "is not text in UTF-8, UTF-16 or this computer's Windows code page"

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_32"]
_WESTERN = "cp1252"
# No Western word has four accented letters in a row, but another script read as Western does.
_ANOTHER_SCRIPT = re.compile(r"(?=[\xa1-\xff]{0,3}[\xc0-\xff])([\xa1-\xff])(?!\1)[\xa1-\xff]{3}")


def encoding_of(sample: bytes) -> str | None:
    """Unicode, or the code page that Excel writes here. A guess among the rest is often wrong."""
    local = locale.getencoding()
    code_page = local if local.startswith("cp") and local != "cp65001" else _WESTERN
    match = from_bytes(sample, cp_isolation=[*_UNICODE, code_page], threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        return None
    return None if match.encoding == _WESTERN and _ANOTHER_SCRIPT.search(text) else match.encoding
