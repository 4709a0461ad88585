"""Clients that each send a request as soon as their last one is answered, on loopback."""

import asyncio
import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Traffic:
    port: int
    path: str
    bodies: Sequence[object]
    clients: int = 1


@dataclass(frozen=True)
class Measured:
    seconds: float
    latencies: Sequence[float]
    errors: int

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def milliseconds(self, percentile: float = 50) -> float:
        return 1000 * float(np.percentile(self.latencies, percentile))


def measure(seconds: float, *traffic: Traffic) -> list[Measured]:
    """Runs all the traffic at once."""

    async def together() -> list[Measured]:
        return await asyncio.gather(*(_send(each, seconds) for each in traffic))

    return asyncio.run(together())


async def _send(traffic: Traffic, seconds: float) -> Measured:
    head = f"POST {traffic.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    bodies = [json.dumps(body).encode() for body in traffic.bodies]
    requests = cycle([f"{head}Content-Length: {len(b)}\r\n\r\n".encode() + b for b in bodies])
    latencies: list[float] = []
    errors, started = 0, time.perf_counter()

    async def client() -> None:
        nonlocal errors
        reader, writer = await asyncio.open_connection("127.0.0.1", traffic.port)
        while (sent := time.perf_counter()) < started + seconds:
            writer.write(next(requests))
            reply = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(_LENGTH.findall(reply)[0]))
            latencies.append(time.perf_counter() - sent)
            errors += not reply.startswith(b"HTTP/1.1 200")
        writer.close()

    async with asyncio.timeout(seconds + 60):
        await asyncio.gather(*(client() for _ in range(traffic.clients)))
    return Measured(time.perf_counter() - started, latencies, errors)
