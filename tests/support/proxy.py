"""A loopback TCP proxy that a test can cut, reset, freeze or slow down."""

import asyncio
from contextlib import suppress


class Proxy:
    @classmethod
    async def to(cls, target):
        proxy = cls()
        proxy._target, proxy._writers, proxy._frozen = target.rsplit(":", 1), [], False
        proxy.delay_seconds = 0.0
        """Of each read, either way."""
        proxy.is_open = asyncio.Event()
        """While it is clear, data waits."""
        proxy.is_open.set()
        proxy._server = await asyncio.start_server(proxy._connect, "127.0.0.1", 0)
        proxy.address = f"127.0.0.1:{proxy._server.sockets[0].getsockname()[1]}"
        return proxy

    def send_new_connections_to(self, target):
        self._target = target.rsplit(":", 1)

    def cut(self):
        self._server.close()
        self.is_open.set()
        self.reset()

    def reset(self):
        """Ends the present connections, but takes new ones."""
        for writer in self._writers:
            writer.transport.abort()

    def freeze(self):
        """From now on, everything is lost without a word."""
        self._frozen = True

    async def _connect(self, reader, writer):
        with suppress(ConnectionError, asyncio.CancelledError):
            target_reader, target_writer = await asyncio.open_connection(*self._target)
            self._writers += [writer, target_writer]
            await asyncio.gather(
                self._copy(reader, target_writer), self._copy(target_reader, writer)
            )

    async def _copy(self, reader, writer):
        while data := await reader.read(65_536):
            if self.delay_seconds:
                await asyncio.sleep(self.delay_seconds)
            await self.is_open.wait()
            if not (self._frozen or writer.is_closing()):
                writer.write(data)
        writer.close()
