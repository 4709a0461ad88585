"""Sending a project's files to the browser."""

from pathlib import Path

from starlette.responses import FileResponse

from toeboard_serving.messages import Refusal
from toeboard_serving.responses import Response

# A report needs no script, so even text that escaped its escaping could do nothing.
_REPORT_POLICY = (
    "sandbox allow-same-origin allow-modals; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_PRIVATE = {name: value for name, value in Response().headers.items() if name != "content-length"}


def download(path: Path, name: str) -> FileResponse:
    _require(path)
    return FileResponse(path, 200, _PRIVATE, "application/octet-stream", filename=name)


def report_page(path: Path) -> FileResponse:
    _require(path)
    headers = {"content-security-policy": _REPORT_POLICY, "referrer-policy": "no-referrer"}
    return FileResponse(path, 200, _PRIVATE | headers, "text/html")


def _require(path: Path) -> None:
    if not path.is_file():
        raise Refusal(404, "There is no such file. It may have been deleted.")
