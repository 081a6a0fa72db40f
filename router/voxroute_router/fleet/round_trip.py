"""Measures how far away a backend is."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import grpc
from grpc_health.v1 import health_pb2

_INTERVAL_SECONDS = 5.0
_TRIES, _BETWEEN_TRIES_SECONDS = 3, 0.2
_AS_BEFORE_FACTOR, _AS_BEFORE_MS = 1.2, 2.0


class RoundTrip:
    """Times health checks, which wait for no engine. It outlasts a connection."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.ms = 0.0
        self._on_change = on_change
        self._measuring: asyncio.Task[None] | None = None

    def measure_on(self, channel: grpc.aio.Channel) -> None:
        """Until `stop`. It does nothing if it has begun."""
        self._measuring = self._measuring or asyncio.create_task(self._keep_measuring(channel))

    def stop(self) -> None:
        if self._measuring:
            self._measuring.cancel()
            self._measuring = None

    async def _keep_measuring(self, channel: grpc.aio.Channel) -> None:
        check = channel.unary_unary(
            "/grpc.health.v1.Health/Check",
            health_pb2.HealthCheckRequest.SerializeToString,
            health_pb2.HealthCheckResponse.FromString,
        )
        while True:
            with suppress(grpc.RpcError):  # The watch finds out what is wrong.
                self.ms = await self._least_of_a_few(lambda: check(health_pb2.HealthCheckRequest()))
                self._on_change()
            await asyncio.sleep(_INTERVAL_SECONDS)

    async def _least_of_a_few(self, ask: Callable[[], Awaitable[object]]) -> float:
        """Either side may have been held up, as at its start, so a longer time has to last."""
        timings = []
        for _ in range(_TRIES):
            began = time.monotonic()
            await ask()
            timings.append(1000 * (time.monotonic() - began))
            if timings[-1] <= _AS_BEFORE_FACTOR * self.ms + _AS_BEFORE_MS:
                return min(self.ms, timings[-1])
            await asyncio.sleep(_BETWEEN_TRIES_SECONDS)
        return min(timings)
