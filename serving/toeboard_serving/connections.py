"""Limits on connections, which act before there is a request for any middleware to see.

Uvicorn waits for a request's headers for ever, and accepts connections until it has no file
descriptors left.
"""

import asyncio
import sys
from operator import attrgetter

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from toeboard_serving import limits


class LimitedHTTPProtocol(HttpToolsProtocol):
    _header_timer: asyncio.TimerHandle | None = None
    _header_bytes = 0
    _last_heard = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if len(self.connections) >= _max_connections():
            self._drop_longest_silent()
        super().connection_made(transport)
        # An upgrade would hand the connection to a protocol without these limits.
        self.ws_protocol_class = None
        self._last_heard = self.loop.time()
        self._start_header_timer()

    def data_received(self, data: bytes) -> None:
        self._last_heard = self.loop.time()
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > limits.MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")
        # Between requests, so these bytes are unfinished headers or the rest of a refused body.
        # Either way they have cancelled Uvicorn's keep-alive timer.
        if self.cycle is None or self.cycle.response_complete:
            self._start_header_timer()

    def on_headers_complete(self) -> None:
        self._stop_header_timer()
        self._header_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_header_timer()
        super().connection_lost(exc)

    def _start_header_timer(self) -> None:
        """A running timer is left to run, or a byte now and then would hold the connection."""
        if self._header_timer is None:
            self._header_timer = self.loop.call_later(limits.HEADER_SECONDS, self.transport.close)

    def _stop_header_timer(self) -> None:
        if self._header_timer is not None:
            self._header_timer.cancel()
            self._header_timer = None

    def _drop_longest_silent(self) -> None:
        """Deadlines alone would leave no room for a health check until they had passed."""
        waiting = [
            connection
            for connection in self.connections
            if isinstance(connection, LimitedHTTPProtocol) and connection._waits_for_client()
        ]
        if waiting:
            silent = min(waiting, key=attrgetter("_last_heard"))
            self.connections.discard(silent)
            silent.transport.abort()

    def _waits_for_client(self) -> bool:
        """For headers, for a body or to read a reply: anything but for our own work."""
        cycle = self.cycle
        return cycle is None or cycle.more_body or cycle.response_complete or self.flow.write_paused


def _max_connections() -> int:
    if sys.platform == "win32":
        descriptors = 512  # The most that `select` takes there.
    else:
        import resource

        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if descriptors == resource.RLIM_INFINITY:
            return limits.MAX_CONNECTIONS
    reserved = min(limits.RESERVED_DESCRIPTORS, descriptors // 2)
    return min(limits.MAX_CONNECTIONS, descriptors - reserved)
