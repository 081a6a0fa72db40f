"""One client's events, bounded in size and time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event

from voxroute import VoxrouteError
from voxroute_core.base.errors import field_error, too_large
from voxroute_core.serving.idle import idle_too_long
from voxroute_core.settings.server import LimitSettings

MAX_PART_BYTES = 1_000_000
"""Of each of an event's header, data and payload."""


class BoundedReader(asyncio.StreamReader):
    """The package reads as many bytes as an event's header claims."""

    def __init__(self) -> None:
        super().__init__(limit=MAX_PART_BYTES)

    async def readline(self) -> bytes:
        try:
            return await super().readline()
        except ValueError:
            raise _too_large() from None

    async def readexactly(self, n: int) -> bytes:
        if n > MAX_PART_BYTES:
            raise _too_large()
        return await super().readexactly(n)


class Connection:
    """Its methods raise `ConnectionError` once the client has left."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, limits: LimitSettings
    ) -> None:
        self._reader, self._writer = reader, writer
        self._limits = limits
        self._read_limit = "max_first_message_seconds"
        # A write then ends only once the system has all of it, so that closing loses nothing.
        writer.transport.set_write_buffer_limits(0)

    async def read(self) -> Event:
        async with self._within(self._read_limit):
            try:
                event = await async_read_event(self._reader)
            except asyncio.IncompleteReadError:
                raise ConnectionResetError from None
            except (AttributeError, KeyError, RecursionError, TypeError):  # JSON of another shape.
                raise _malformed() from None
        self._read_limit = "max_idle_seconds"
        if event is None and self._reader.at_eof():
            raise ConnectionResetError
        if event is None or not (isinstance(event.type, str) and isinstance(event.data, dict)):
            raise _malformed()
        return event

    async def write(self, message: Eventable) -> None:
        if self._writer.is_closing():  # uvloop would raise RuntimeError.
            raise ConnectionResetError
        async with self._within("max_idle_seconds"):
            await async_write_event(message.event(), self._writer)

    async def end_with(self, error: VoxrouteError) -> None:
        """Home Assistant skips `error` events, and would wait on an open connection for ever."""
        with suppress(OSError, VoxrouteError):
            async with self._within("max_first_message_seconds"):
                await self.write(Error(error.message, error.reason))
                self._writer.write_eof()
                # Closing with input unread would reset the connection, and lose the error.
                while await self._reader.read(MAX_PART_BYTES):
                    pass

    def close(self) -> None:
        self._writer.transport.abort()

    @asynccontextmanager
    async def _within(self, setting: str) -> AsyncIterator[None]:
        seconds = getattr(self._limits, setting)
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise idle_too_long(setting, seconds) from None


def _too_large() -> VoxrouteError:
    return too_large("event", f"has a part that is over the limit of {MAX_PART_BYTES} bytes")


def _malformed() -> VoxrouteError:
    return field_error("event", "is not a Wyoming event: a line of JSON with a type, then its data")
