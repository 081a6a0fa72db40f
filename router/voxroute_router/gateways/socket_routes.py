"""Takes WebSockets through the gateway to their protocols."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from contextvars import Context

from starlette.responses import PlainTextResponse
from starlette.routing import BaseRoute, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from voxroute import VoxrouteError
from voxroute.tracing import REQUEST_ID_KEY, request_id
from voxroute_core.telemetry.call_record import Protocol
from voxroute_core.telemetry.tracing import server_span
from voxroute_router.gateways.gateway import Gateway, status_of
from voxroute_router.gateways.sockets import Socket, authorization_of

_CLOSE_CODES_FROM = 4000
"""A WebSocket that fails is closed with this plus the HTTP status."""
_FAREWELL_SECONDS = 5.0

Tell = Callable[[Socket, VoxrouteError], Awaitable[None]]


def socket_route(
    gateway: Gateway,
    path: str,
    serve: Callable[[Socket], Awaitable[None]],
    *,
    protocol: Protocol,
    subprotocols: Collection[str],
    tell: Tell,
) -> BaseRoute:
    """`tell` sends the error that ends a call, since a page cannot read a refused handshake."""

    async def call(socket: Socket) -> None:
        websocket = socket.websocket
        with (
            server_span(f"GET {path}", websocket.headers, {}),
            gateway.recorded_call(protocol),
            suppress(WebSocketDisconnect, TimeoutError),
        ):
            try:
                gateway.refuse_other_origins(websocket.headers)
                await websocket.accept(
                    socket.subprotocol, [(REQUEST_ID_KEY.encode(), request_id.get().encode())]
                )
                gateway.admit(authorization_of(websocket))
                async with socket.while_open():
                    await serve(socket)
                await socket.close()
            except WebSocketDisconnect:
                pass
            except Exception as cause:
                await _end_with(socket, gateway.report(cause), tell)

    async def answer(websocket: WebSocket) -> None:
        offered = (name for name in websocket.scope["subprotocols"] if name in subprotocols)
        socket = Socket(websocket, next(offered, None), gateway.limits)
        await asyncio.create_task(call(socket), context=Context())

    gateway.socket_paths.add(path)
    return WebSocketRoute(path, answer)


async def _end_with(socket: Socket, error: VoxrouteError, tell: Tell) -> None:
    websocket, status = socket.websocket, status_of(error)
    if websocket.application_state is WebSocketState.CONNECTING:
        await websocket.send_denial_response(PlainTextResponse(error.message, status))
    elif websocket.application_state is WebSocketState.CONNECTED:
        async with asyncio.timeout(_FAREWELL_SECONDS):
            await tell(socket, error)
            await socket.close(_CLOSE_CODES_FROM + status, error.reason)
