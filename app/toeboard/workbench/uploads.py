"""Receiving a file, within the limit on its size."""

import hashlib
import os
import re
from pathlib import PurePath

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from toeboard.workbench import limits
from toeboard.workbench.projects import Project, Upload, new_id
from toeboard_serving.messages import Refusal

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*]')
_LONGEST_STEM_BYTES, _LONGEST_ENDING = 150, 12


async def receive_file(request: Request, staged: Project) -> Upload:
    name = safe_name(request.query_params.get("name", ""))
    _check_size(name, int(request.headers.get("content-length", 0)))
    upload, digest = Upload(id=new_id(), name=name, size=0, sha256=""), hashlib.sha256()
    staged.path(upload).parent.mkdir(parents=True)
    with staged.path(upload).open("wb") as file:
        async for chunk in request.stream():
            upload.size += len(chunk)
            _check_size(name, upload.size)
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        await run_in_threadpool(os.fsync, file.fileno())
    upload.sha256 = digest.hexdigest()
    return upload


def safe_name(given: str) -> str:
    """The file keeps its name, as pages and messages show it, but never a folder."""
    name = PurePath(_UNSAFE.sub("_", re.split(r"[/\\]", given)[-1]).strip(". ") or "upload")
    stem = name.stem.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    return stem + name.suffix[:_LONGEST_ENDING]


def _check_size(name: str, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise Refusal(
            413,
            f"{name} is over {limits.MAX_FILE_BYTES // 10**6} MB, which is the limit here. Keep "
            "only the rows and columns that you need, or use the command line.",
        )
