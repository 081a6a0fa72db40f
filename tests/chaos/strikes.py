"""The faults. Each strikes a backend as its block begins, and is put right as that ends."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from tests.chaos.network import LOSS_PERCENT


class Fault(NamedTuple):
    name: str
    strike: Callable
    percent: int
    """Its share of the mix. A restart takes seconds of the cores that all the hosts share."""
    lasts: bool = True
    """It goes on until it is put right."""


@asynccontextmanager
async def _ended_by(received, cluster, backend):
    backend.server.process.send_signal(received)
    yield
    await asyncio.to_thread(backend.server.process.wait)
    cluster.stack.restart(backend.server)


@asynccontextmanager
async def _frozen(_, backend):
    backend.server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        backend.server.process.send_signal(signal.SIGCONT)


@asynccontextmanager
async def _reset(_, backend):
    await backend.host.reset_connections()
    yield


KILL = Fault("kill", lambda *on: _ended_by(signal.SIGKILL, *on), 2, lasts=False)
GRACEFUL_STOP = Fault("graceful stop", lambda *on: _ended_by(signal.SIGTERM, *on), 1, lasts=False)
RESET = Fault("connection reset", _reset, 25, lasts=False)
FAULTS = (
    KILL,
    GRACEFUL_STOP,
    Fault("freeze", _frozen, 26),
    RESET,
    Fault("all packets dropped", lambda _, backend: backend.host.dropping(), 24),
    Fault("packets from it dropped", lambda _, backend: backend.host.dropping(received=False), 8),
    Fault("packets to it dropped", lambda _, backend: backend.host.dropping(sent=False), 8),
    Fault(f"{LOSS_PERCENT}% of packets dropped", lambda _, backend: backend.host.losing_some(), 6),
)
