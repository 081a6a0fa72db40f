"""The Realtime API's socket, and the secrets that let a browser open it."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute
from starlette.status import WS_1012_SERVICE_RESTART
from starlette.websockets import WebSocketDisconnect

from voxroute import VoxrouteError
from voxroute_core.base.errors import field_error, too_large
from voxroute_core.security.tokens import MAX_TTL_SECONDS, Grant, current_grant
from voxroute_router.gateways.exchange import Exchange
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.http_routes import http_routes
from voxroute_router.gateways.openai.voices import VoiceNames
from voxroute_router.gateways.realtime.client_events import read_object
from voxroute_router.gateways.realtime.fields import Fields, Json, new_id
from voxroute_router.gateways.realtime.outbox import Outbox, error_fields
from voxroute_router.gateways.realtime.session import Session
from voxroute_router.gateways.realtime.session_config import SessionConfig
from voxroute_router.gateways.socket_routes import socket_route
from voxroute_router.gateways.sockets import Socket

_MAX_SESSION_BYTES = 5000
"""A secret carries its session in a header, of which common proxies take 8 KB."""


class Expiry(Fields):
    anchor: Literal["created_at"] = "created_at"
    seconds: Annotated[int, Field(ge=10, le=MAX_TTL_SECONDS)] = 600


class SecretRequest(Fields):
    expires_after: Expiry = Expiry()
    session: Json = Field(default_factory=dict)


class Secret(BaseModel):
    value: str
    expires_at: int
    session: Json


class RealtimeApi:
    def __init__(self, gateway: Gateway, voices: VoiceNames) -> None:
        self._gateway = gateway
        self._voices = voices

    def routes(self) -> list[BaseRoute]:
        gateway, endpoints = self._gateway, {"POST /v1/realtime/client_secrets": self._make_secret}
        return [
            socket_route(
                gateway,
                "/v1/realtime",
                self._serve,
                protocol="realtime",
                subprotocols=["realtime"],
                tell=_tell,
            ),
            *http_routes(gateway, endpoints, lambda error, _: {"error": error_fields(error)}),
        ]

    async def _serve(self, socket: Socket) -> None:
        query, grant = socket.websocket.query_params, current_grant()
        for name in ("call_id", "intent"):
            if name in query:
                raise field_error(name, "is not supported")
        granted = SessionConfig.parse((grant and grant.session) or {}, "session")
        config = granted.updated({"model": query.get("model")})
        await Session(self._gateway, self._voices, socket, config).run()
        # The code on which clients reconnect.
        await socket.close(WS_1012_SERVICE_RESTART, "SHUTTING_DOWN")
        raise WebSocketDisconnect(WS_1012_SERVICE_RESTART)

    async def _make_secret(self, exchange: Exchange) -> None:
        request = SecretRequest.parse(read_object(await exchange.body() or b"{}", "body"))
        config = SessionConfig().updated(request.session)
        # A model's name chooses nothing, and leaving it out suits a router that has no keys.
        usual = SessionConfig(model=config.model).model_dump(mode="json")
        carried = {k: v for k, v in config.model_dump(mode="json").items() if v != usual[k]}
        if len(json.dumps(carried)) > _MAX_SESSION_BYTES:
            problem = f"is over the {_MAX_SESSION_BYTES} bytes that a secret can carry"
            raise too_large("session", f"{problem}; send the rest in a session.update")
        value, expires_at = self._gateway.issue_token(
            request.expires_after.seconds, Grant(session=carried or None)
        )
        if carried:
            synthesis = config.synthesis(self._voices.voice_id(config.voice))
            await self._gateway.speech.options(synthesis)
        session = config.reported(new_id("sess"))
        secret = Secret(value=value, expires_at=expires_at, session=session)
        await exchange.respond(JSONResponse(secret.model_dump()))


async def _tell(socket: Socket, error: VoxrouteError) -> None:
    outbox = Outbox(socket.send)
    outbox.put_error(error)
    await outbox.flush()
