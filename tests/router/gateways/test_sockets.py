"""A socket whose client has gone."""

import pytest
from starlette.websockets import WebSocket, WebSocketDisconnect

from voxroute_core.settings.server import LimitSettings
from voxroute_router.gateways.sockets import Socket


async def test_every_sender_learns_that_the_client_has_left():
    async def receive():
        return {"type": "websocket.connect"}

    async def send(message):
        if message["type"] != "websocket.accept":
            raise OSError  # As ASGI has a server say it.

    websocket = WebSocket({"type": "websocket"}, receive, send)
    await websocket.accept()
    socket = Socket(websocket, None, LimitSettings())
    for frame in ("first", "second"):
        with pytest.raises(WebSocketDisconnect):
            await socket.send(frame)
    with pytest.raises(WebSocketDisconnect):
        await socket.close()
