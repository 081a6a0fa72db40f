"""One WebSocket, for the protocols that are carried on one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.status import WS_1000_NORMAL_CLOSURE
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from voxroute_core.serving.idle import IdleWatch
from voxroute_core.settings.server import LimitSettings

# A page can set no header on a WebSocket, so its token goes among the subprotocols.
_TOKEN_PREFIXES = "voxroute.token.", "openai-insecure-api-key."


def authorization_of(websocket: WebSocket) -> str:
    for offered in websocket.scope["subprotocols"]:
        for prefix in _TOKEN_PREFIXES:
            if offered.startswith(prefix):
                return f"Bearer {offered.removeprefix(prefix)}"
    return websocket.headers.get("authorization", "")


class Socket:
    """An accepted one. It is read one frame ahead, and a client that sends more is held back."""

    def __init__(
        self, websocket: WebSocket, subprotocol: str | None, limits: LimitSettings
    ) -> None:
        self.websocket = websocket
        self.subprotocol = subprotocol
        self.limits = limits
        self._frames: asyncio.Queue[str | bytes] = asyncio.Queue(1)
        self._idle = IdleWatch(limits.max_idle_seconds)

    async def receive(self) -> str | bytes:
        return await self._idle.wait_for(self._frames.get())

    async def send(self, frame: str | bytes) -> None:
        """Waits while the client is behind with its reading."""
        self._check_connected()
        field = "text" if isinstance(frame, str) else "bytes"
        await self._idle.wait_for(self.websocket.send({"type": "websocket.send", field: frame}))

    async def close(self, code: int = WS_1000_NORMAL_CLOSURE, reason: str = "") -> None:
        self._check_connected()
        await self.websocket.close(code, reason)

    def _check_connected(self) -> None:
        """Starlette reports a departure to one sender, and takes any later send for a bug."""
        if self.websocket.application_state is WebSocketState.DISCONNECTED:
            raise WebSocketDisconnect

    @asynccontextmanager
    async def while_open(self) -> AsyncIterator[None]:
        """The block is cancelled if the client leaves, or neither sends nor reads for too long."""

        async def read() -> None:
            while (message := await self.websocket.receive())["type"] == "websocket.receive":
                text = message.get("text")
                await self._frames.put(message["bytes"] if text is None else text)
            presence.reschedule(0)

        try:
            async with asyncio.timeout(None) as presence, self._idle.enforced():
                reading = asyncio.create_task(read())
                try:
                    yield
                finally:
                    reading.cancel()
        except TimeoutError:
            raise WebSocketDisconnect from None
