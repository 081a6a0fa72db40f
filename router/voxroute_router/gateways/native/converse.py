"""`Converse` over a WebSocket, with one message in each frame."""

import asyncio
import json
from collections.abc import AsyncIterator
from functools import partial

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from starlette.routing import BaseRoute

from voxroute import VoxrouteError
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse
from voxroute_core.base.errors import field_error
from voxroute_core.serving.idle import idle_too_long
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.native.messages import from_json
from voxroute_router.gateways.socket_routes import socket_route
from voxroute_router.gateways.sockets import Socket

JSON, PROTO = "voxroute.v1.json", "voxroute.v1.proto"


def converse_route(gateway: Gateway) -> BaseRoute:
    async def serve(socket: Socket) -> None:
        await gateway.converse(_requests(socket), partial(_write, socket))

    return socket_route(
        gateway, "/v1/converse", serve, protocol="websocket", subprotocols=(JSON, PROTO), tell=_tell
    )


async def _requests(socket: Socket) -> AsyncIterator[ConverseRequest]:
    """An empty frame stands for gRPC's half-close."""
    seconds = socket.limits.max_first_message_seconds
    try:
        async with asyncio.timeout(seconds):
            frame = await socket.receive()
    except TimeoutError:
        raise idle_too_long("max_first_message_seconds", seconds) from None
    while frame:
        yield _parse(frame, is_binary=socket.subprotocol == PROTO)
        frame = await socket.receive()


def _parse(frame: str | bytes, *, is_binary: bool) -> ConverseRequest:
    if isinstance(frame, bytes) != is_binary:
        raise field_error("frame", f"must be binary with the subprotocol {PROTO}, and else text")
    if isinstance(frame, str):
        return from_json(frame, ConverseRequest(), "frame")
    try:
        return ConverseRequest.FromString(frame)
    except DecodeError:
        raise field_error("frame", "is not a ConverseRequest") from None


async def _write(socket: Socket, response: ConverseResponse) -> None:
    if socket.subprotocol == PROTO:
        await socket.send(response.SerializeToString())
    else:
        await socket.send(json.dumps(MessageToDict(response), separators=(",", ":")))


async def _tell(socket: Socket, error: VoxrouteError) -> None:
    await _write(socket, ConverseResponse(failure=error.to_failure()))
