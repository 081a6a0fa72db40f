"""Lets a server's open calls end before it stops."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import grpc

from voxroute import VoxrouteError

_POLL_SECONDS = 0.02
_CUT_OFF_SECONDS = 1.0

logger = logging.getLogger(__name__)


class Drain:
    def __init__(self, grace_seconds: float) -> None:
        self.begun = asyncio.Event()
        self._grace_seconds = grace_seconds
        self._ends_at = 0.0
        self._calls: set[asyncio.Timeout] = set()

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._ends_at - time.monotonic())

    def refuse_if_begun(self) -> None:
        if self.begun.is_set():
            raise _draining("this server is shutting down; call another")

    @asynccontextmanager
    async def waiting_for_call(self) -> AsyncIterator[None]:
        """The drain waits for the block, and fails it if it outlasts the grace period."""
        try:
            async with asyncio.timeout(None) as limit:
                self._calls.add(limit)
                try:
                    yield
                finally:
                    self._calls.discard(limit)
        except TimeoutError:
            if not limit.expired():
                raise
            raise _draining("this server shut down before the speech was complete") from None

    async def until_no_call(self, seconds: float) -> None:
        """Waits for at most that long."""
        await _wait_until(lambda: not self._calls, seconds)

    async def run(self, is_idle: Callable[[], bool] = lambda: True) -> None:
        """Returns once no call is open and `is_idle`, or at the end of the grace period."""
        if not self._grace_seconds:
            return
        self._ends_at = time.monotonic() + self._grace_seconds
        self.begun.set()
        if self._calls:
            logger.info("draining %d calls, for up to %g s", len(self._calls), self._grace_seconds)
        try:
            await _wait_until(lambda: not self._calls and is_idle(), self._grace_seconds)
        finally:
            if self._calls:
                logger.warning("cutting off %d calls that are still open", len(self._calls))
            for limit in self._calls:
                limit.reschedule(0)
        # They report why they ended before their ports close.
        await self.until_no_call(_CUT_OFF_SECONDS)


async def _wait_until(is_done: Callable[[], bool], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not is_done():  # noqa: ASYNC110  # Idleness comes with time.
                await asyncio.sleep(_POLL_SECONDS)


def _draining(message: str) -> VoxrouteError:
    return VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "DRAINING")
