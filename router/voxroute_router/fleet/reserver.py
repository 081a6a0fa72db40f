"""Keeps a backend told of this router's reservations."""

import asyncio
import math
import time
from contextlib import suppress

import grpc

from voxroute.v1 import backend_pb2, backend_pb2_grpc, reservations_pb2

_INTERVAL_SECONDS, _TIMEOUT_SECONDS = 0.25, 5.0


class Reserver:
    """Each segment carries them too. This covers the calls that end or fade in between."""

    def __init__(
        self,
        stub: "backend_pb2_grpc.BackendServiceAsyncStub",
        metadata: tuple[tuple[str, str], ...],
    ) -> None:
        self._stub = stub
        self._metadata = metadata
        self._sending: asyncio.Task[None] | None = None
        self._sent_at = -math.inf

    def correct(
        self, status: backend_pb2.BackendStatus, own: reservations_pb2.Reservations
    ) -> None:
        reported = next((r for r in status.reservations if r.router_id == own.router_id), None)
        if reported is None or (self._sending and not self._sending.done()):
            return
        if time.monotonic() - self._sent_at >= _INTERVAL_SECONDS and not _agree(reported, own):
            self._sending = asyncio.create_task(self._send(own))

    def close(self) -> None:
        if self._sending:
            self._sending.cancel()

    async def _send(self, own: reservations_pb2.Reservations) -> None:
        self._sent_at, request = time.monotonic(), backend_pb2.ReserveRequest(reservations=own)
        with suppress(grpc.RpcError):  # The next report shows whether it worked.
            await self._stub.Reserve(request, metadata=self._metadata, timeout=_TIMEOUT_SECONDS)


def _agree(one: reservations_pb2.Reservations, other: reservations_pb2.Reservations) -> bool:
    return len(one.speech) == len(other.speech) and all(
        (a.profile, a.calls) == (b.profile, b.calls) and math.isclose(a.mean, b.mean, rel_tol=0.03)
        for a, b in zip(one.speech, other.speech, strict=True)
    )
