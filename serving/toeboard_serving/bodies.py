"""Reading request bodies within the limits on size and memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from starlette.requests import Request

from toeboard_serving import limits
from toeboard_serving.messages import Refusal

T = TypeVar("T")

# A few rows. These never queue behind large requests, nor are turned away because of them.
_SMALL_BYTES = 64 * 2**10


class BodyReader:
    def __init__(self) -> None:
        self._held_bytes = 0
        # Decoded rows take several times their body's memory, so large requests take turns.
        self._turn = asyncio.Lock()

    async def answer(self, request: Request, work: Callable[[bytes], Awaitable[T]]) -> T:
        _check_size(int(request.headers.get("content-length", 0)))
        chunks, size, held = [], 0, 0
        try:
            async for chunk in request.stream():
                chunks.append(chunk)
                size += len(chunk)
                if size > _SMALL_BYTES:
                    self._held_bytes += size - held
                    held = size
                    _check_size(size)
                    self._check_room()
            body = b"".join(chunks)
            chunks.clear()
            if not held:
                return await work(body)
            async with self._turn:
                return await work(body)
        finally:
            self._held_bytes -= held

    def _check_room(self) -> None:
        if self._held_bytes > limits.MAX_HELD_BYTES:
            message = "Too many large requests are waiting. Try again shortly."
            raise Refusal(429, message, headers={"retry-after": "1"})


def _check_size(size: int) -> None:
    if size > limits.MAX_BODY_BYTES:
        raise Refusal(
            413,
            f"The body is over {limits.MAX_BODY_BYTES // 2**20} MiB. Send the rows in parts, or "
            "use `toeboard predict`, which has no limit.",
        )
