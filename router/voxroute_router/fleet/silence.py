"""Notices a backend that has stopped reporting: its process is frozen, or the network is cut."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from voxroute.v1 import backend_pb2

# Backends report every second, and ten times a second while they have streams.
_IDLE_REPORT_SECONDS, _BUSY_REPORT_SECONDS = 1.0, 0.2
QUIET_SECONDS, LOST_SECONDS = 1.5, 5.0
_LAST_WAIT_SECONDS = 0.25


def next_report_seconds(status: backend_pb2.BackendStatus) -> float:
    return _BUSY_REPORT_SECONDS if status.streams else _IDLE_REPORT_SECONDS


@asynccontextmanager
async def timing_silence(on_quiet: Callable[[], None]) -> AsyncIterator[Callable[[], None]]:
    """Gives what to call at each report. Raises `TimeoutError` when the backend is lost."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def after(seconds: float, act: Callable[[], None]) -> None:
        """In two waits, so that a router that was itself held up first reads what has come."""
        nonlocal timer

        def wait_once_more() -> None:
            nonlocal timer
            timer = loop.call_later(_LAST_WAIT_SECONDS, act)

        timer = loop.call_later(seconds - _LAST_WAIT_SECONDS, wait_once_more)

    def quiet() -> None:
        on_quiet()
        after(LOST_SECONDS - QUIET_SECONDS, lambda: lost.reschedule(0))

    def restart() -> None:
        timer.cancel()
        after(QUIET_SECONDS, quiet)

    async with asyncio.timeout(None) as lost:
        after(QUIET_SECONDS, quiet)
        try:
            yield restart
        finally:
            timer.cancel()
